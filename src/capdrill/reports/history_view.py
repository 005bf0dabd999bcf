# MOVED
# ruff: noqa
from capdrill.reports.history import ChosenHistory as Shown
from capdrill.reports.history import history_json as history_json
from capdrill.reports.history import history_summary as history_summary

__all__ = ["Shown", "history_json", "history_summary"]
