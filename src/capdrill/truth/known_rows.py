# MOVED
# ruff: noqa
from capdrill.truth.rows.described import KnownRows as KnownRows

__all__ = ["KnownRows"]
