# MOVED
# ruff: noqa
from capdrill.runner.reuse import evidence_digest

__all__ = ["evidence_digest"]
