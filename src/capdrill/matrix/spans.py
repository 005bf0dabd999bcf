# MOVED
# ruff: noqa
from capdrill.matrix.history import REPEATS as REPEATS
from capdrill.matrix.history import Shift as Shift
from capdrill.matrix.history import Span as Span
from capdrill.matrix.history import Timeline as Timeline
from pathlib import Path
from capdrill.matrix.history import tracked
from capdrill.matrix.store import open_store

__all__ = ["REPEATS", "Shift", "Span", "Timeline"]


def load_timelines(path: Path, agent: str | None = None) -> list[Timeline]:
    return tracked(open_store(path), agent)
