# MOVED
# ruff: noqa
from capdrill.truth.rows import HEADLINE as HEADLINE
from capdrill.truth.rows import ROWS as ROWS

__all__ = ["HEADLINE", "ROWS"]
