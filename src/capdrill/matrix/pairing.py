# MOVED
# ruff: noqa
from capdrill.matrix.diff import Pair as Pair

__all__ = ["Pair"]
