# MOVED
# ruff: noqa
from capdrill.reports.cases import write_allure as write_allure

__all__ = ["write_allure"]
