# MOVED
# ruff: noqa
from capdrill.matrix.diff import drill_mark as drill_mark
from capdrill.matrix.diff import other_drill as other_drill
from capdrill.truth.folding import other_recipe as other_recipe

__all__ = ["drill_mark", "other_drill", "other_recipe"]
