# MOVED
# ruff: noqa
from capdrill.claims.allowlists import suggested_by as suggested_by

__all__ = ["suggested_by"]
