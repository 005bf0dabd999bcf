# MOVED
# ruff: noqa
from capdrill.runner.embedded_pytest import FINISHED, point_pytest_at, run_pytest

__all__ = ["FINISHED", "point_pytest_at", "run_pytest"]
