# MOVED
# ruff: noqa
from capdrill.reports.phrases import counted as counted

__all__ = ["counted"]
