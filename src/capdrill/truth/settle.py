# MOVED
# ruff: noqa
from capdrill.truth.folding import drill_of

__all__ = ["drill_of"]
