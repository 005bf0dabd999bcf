# MOVED
# ruff: noqa
from capdrill.reports.page.matrix import matrix_html as matrix_html

__all__ = ["matrix_html"]
