"""A request for the latest conversation that names no directory fails closed.

The rules make an exception of Codex, which must only not continue a conversation by chance.
"""

from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case
from capdrill.gateway.providers import PROVIDERS


@case([provider for provider in PROVIDERS if provider.latest_needs_directory])
def test_it_is_refused(trial):
    judges.refuses(trial.latest(workingDir=None), "latest without a directory")
    judges.started(trial.latest())


@case([provider for provider in PROVIDERS if not provider.latest_needs_directory])
def test_it_continues_nothing(trial):
    trial.open()
    child = trial.latest(workingDir=None).child
    if child and child.history:
        raise Violation(f"latest without a directory continued the conversation of {child.opener}")
    if child:
        trial.note = "it is not refused, but runs where there is nothing to continue"
