# MOVED
# ruff: noqa
from capdrill.reports.explain import ExplainedCell as ExplainedCell
from capdrill.reports.explain import explained_cells as explained_cells
from capdrill.reports.explain import read_drilled as read_drilled

__all__ = ["ExplainedCell", "explained_cells", "read_drilled"]
