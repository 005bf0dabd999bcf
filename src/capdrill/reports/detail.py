# MOVED
# ruff: noqa
from capdrill.reports.show import target_lines as target_lines
from capdrill.reports.explain import explanation_lines as explanation_lines
from capdrill.reports.explain import explanation_json as explanation_json

__all__ = ["target_lines", "explanation_lines", "explanation_json"]
