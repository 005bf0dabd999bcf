# MOVED
# ruff: noqa
from capdrill.matrix.store import add as add
from capdrill.matrix.store import read_addition as read_addition

__all__ = ["add", "read_addition"]
