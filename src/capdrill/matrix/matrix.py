# MOVED
# ruff: noqa
from capdrill.truth.results import Results as Matrix


__all__ = ["Matrix"]
