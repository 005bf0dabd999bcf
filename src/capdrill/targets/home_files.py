"""Where the `files` of a target go. Every one stays inside the throwaway home."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from capdrill.targets.spec import Config
from capdrill.targets.template import fill


def values_for(config: Config, places: Mapping[str, str]) -> dict[str, str]:
    return {**places, **{name: fill(text, places) for name, text in config.vars.items()}}


def under_home(name: str, values: Mapping[str, str]) -> PurePosixPath | None:
    """A name with its variables filled in, relative to the home. None if it leads elsewhere."""
    text = fill(name, values).removeprefix("~/")
    path = PurePosixPath(text)
    if path.is_relative_to(values["home"]):
        path = path.relative_to(values["home"])
    outside = path.is_absolute() or ".." in path.parts or not path.parts
    return None if outside else path
