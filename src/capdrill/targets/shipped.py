"""The agents that capdrill ships, as far as a reader of claims needs to know them.

It looks only at the top of their files, so that the gate loads no driver and no installer.
"""

from functools import cache
from pathlib import Path

from capdrill.core.files.yamldoc import Doc, read_yaml
from capdrill.truth.vocabulary import SURFACES

BUILT_IN = Path(__file__).with_name("agents")


@cache
def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def aliases_of(agent: str) -> tuple[str, ...]:
    """What people call a built-in agent in tables."""
    top = _top_of(agent)
    return top["aliases"].texts() if "aliases" in top else ()


def surfaces_of(agent: str) -> list[str]:
    """A built-in agent's surfaces, its default first. Any other agent has none."""
    return [surface for surface in SURFACES if surface in _top_of(agent)]


@cache
def _top_of(agent: str) -> dict[str, Doc]:
    return read_yaml(BUILT_IN / f"{agent}.yaml").entries() if agent in built_in_names() else {}
