# MOVED
# ruff: noqa
from capdrill.reports.gate import gate_json as gate_json
from capdrill.reports.gate import gate_summary as gate_summary

__all__ = ["gate_json", "gate_summary"]
