# MOVED
# ruff: noqa
from capdrill.reports.gate import pin_entries as pin_entries
from capdrill.reports.gate import pin_json as pin_json

__all__ = ["pin_entries", "pin_json"]
