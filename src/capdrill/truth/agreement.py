# MOVED
# ruff: noqa
from capdrill.truth.folding import agree
from capdrill.truth.folding import merged_cell
from capdrill.truth.reasons import OBSERVED_AND_ABSENT

__all__ = ["agree", "merged_cell", "OBSERVED_AND_ABSENT"]
