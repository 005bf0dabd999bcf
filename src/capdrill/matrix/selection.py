"""Which results a name stands for: a target, with a version, a range or a tag."""

from capdrill.core.names import Selector
from capdrill.truth.records import TargetResult
from capdrill.truth.vocabulary import DEFAULT_PROFILE


def selects(selector: Selector, target: TargetResult) -> bool:
    """A name means what it means to `run`: `codex` is not codex/cli. Any version will do."""
    setup = selector.surface or "acp", selector.profile or DEFAULT_PROFILE
    return selector.matches(target) and (target.surface, target.profile) == setup
