# MOVED
# ruff: noqa
from capdrill.reports.diff import diff_json as diff_json
from capdrill.reports.diff import diff_summary as diff_summary

__all__ = ["diff_json", "diff_summary"]
