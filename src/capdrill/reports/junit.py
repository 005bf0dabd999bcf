# MOVED
# ruff: noqa
from capdrill.reports.cases import junit_xml as junit_xml

__all__ = ["junit_xml"]
