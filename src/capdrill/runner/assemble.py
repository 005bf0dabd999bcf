# MOVED
# ruff: noqa
from capdrill.runner.results import mark_of

__all__ = ["mark_of"]
