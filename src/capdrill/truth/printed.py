# MOVED
# ruff: noqa
from capdrill.truth.lineage import with_engine

__all__ = ["with_engine"]
