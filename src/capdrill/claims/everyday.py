# MOVED
# ruff: noqa
from capdrill.claims.claim import Column as Column

__all__ = ["Column"]
