# MOVED
# ruff: noqa
from capdrill.matrix.store import Recipe as Recipe
from capdrill.matrix.store import make_way as make_way

__all__ = ["Recipe", "make_way"]
