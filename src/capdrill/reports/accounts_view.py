# MOVED
# ruff: noqa
from capdrill.reports.gate import coverage as coverage

__all__ = ["coverage"]
