# MOVED
# ruff: noqa
from capdrill.reports.history import track_json as track_json
from capdrill.reports.history import track_summary as track_summary

__all__ = ["track_json", "track_summary"]
