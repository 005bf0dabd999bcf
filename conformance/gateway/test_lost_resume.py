"""A resume that lands in another conversation is reported.

Only a CLI whose output names its conversation lets a gateway see this.
"""

from capdrill.core.errors import Inconclusive
from capdrill.gateway import judges
from capdrill.gateway.cases import case
from capdrill.gateway.providers import PROVIDERS

TELLING = [provider for provider in PROVIDERS if provider.structured]


@case(TELLING)
def test_an_id_that_the_provider_does_not_know(trial):
    call = trial.request(sessionId=f"no-such-{trial.provider.name}-thread")
    if call.failed:
        judges.worked(trial.fresh())
    else:
        judges.owns_up(call)


@case(TELLING, fakes_only=True)
def test_a_provider_that_silently_starts_over(trial):
    conversation = trial.open()
    with trial.faulty_provider("silently-fresh"):
        call = trial.resume(conversation)
    judges.owns_up(call)
    if judges.started(call).conversation in (conversation.id, None):
        raise Inconclusive("the provider was not brought to start over")
