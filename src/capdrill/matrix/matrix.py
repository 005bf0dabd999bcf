# MOVED
# ruff: noqa
from capdrill.truth.results import Results as Matrix

from capdrill.truth.rows import HEADLINE

FEW_ROWS = 2 * len(HEADLINE)
__all__ = ["Matrix"]
