# MOVED
# ruff: noqa
from capdrill.reports.show import matrix_lines as matrix_lines
from capdrill.reports.show import table_lines as table_lines

__all__ = ["matrix_lines", "table_lines"]
