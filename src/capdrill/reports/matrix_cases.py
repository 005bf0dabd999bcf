# MOVED
# ruff: noqa
from capdrill.reports.cases import matrix_cases as matrix_cases

__all__ = ["matrix_cases"]
