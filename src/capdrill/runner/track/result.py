# MOVED
# ruff: noqa
from capdrill.runner.versions.track import Tracked
from capdrill.runner.versions.track import TrackResult as Result

__all__ = ["Tracked", "Result"]
