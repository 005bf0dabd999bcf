# MOVED
# ruff: noqa
from capdrill.reports.phrases import counted as counted
from capdrill.reports.phrases import named as named
from capdrill.reports.phrases import setting as setting
from capdrill.reports.phrases import title as title
from capdrill.reports.phrases import caveats as caveats
from capdrill.reports.phrases import claim_text as claim_text
from capdrill.reports.phrases import value_text as value_text
from capdrill.reports.phrases import tried_in as tried_in
from capdrill.reports.phrases import rows_of as rows_of
from capdrill.reports.phrases import why_unknown as why_unknown

__all__ = [
    "counted",
    "named",
    "setting",
    "title",
    "caveats",
    "claim_text",
    "value_text",
    "tried_in",
    "rows_of",
    "why_unknown",
]
