"""prompt and promptParts exclude each other, and Devin and Cursor take only prompt."""

from capdrill.core.history import nonce
from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case
from capdrill.gateway.providers import PROVIDERS


@case([provider for provider in PROVIDERS if provider.takes_parts])
def test_both_at_once(trial):
    judges.refuses(trial.fresh(promptParts=_parts()), "a request with both")
    parts = _parts()
    child = judges.worked(trial.fresh(prompt=None, promptParts=parts))
    if lost := [name for name, word in parts.items() if word not in child.asks]:
        raise Violation(f"of promptParts alone, the provider did not get: {', '.join(lost)}")


@case([provider for provider in PROVIDERS if not provider.takes_parts])
def test_parts_for_a_flat_provider(trial):
    judges.refuses(trial.fresh(prompt=None, promptParts=_parts()), "a request with promptParts")
    parts = _parts()
    both = trial.fresh(promptParts=parts)
    if both.refused:
        judges.worked(trial.fresh())
    elif set(parts.values()) & set(judges.worked(both).asks):
        raise Violation("given both, the provider got promptParts")
    else:
        trial.note = "given both, it drops promptParts without a word"


def _parts():
    return {name: nonce("ask") for name in ("system", "context", "task")}
