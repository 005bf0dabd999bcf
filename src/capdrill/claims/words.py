# MOVED
# ruff: noqa
from capdrill.claims.claim import NONE as NONE

__all__ = ["NONE"]
