# MOVED
# ruff: noqa
from capdrill.matrix.proof import fitted as fitted
from capdrill.matrix.proof import small_request as small_request

__all__ = ["fitted", "small_request"]
