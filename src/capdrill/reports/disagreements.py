# MOVED
# ruff: noqa
from capdrill.reports.findings import disagreements as disagreements
from capdrill.reports.findings import disagreements_of as disagreements_of

__all__ = ["disagreements", "disagreements_of"]
