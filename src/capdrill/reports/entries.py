# MOVED
# ruff: noqa
from capdrill.reports.summary import SummaryEntry as Entry
from capdrill.reports.summary import Summary as Summary
from capdrill.reports.phrases import as_argument as as_argument
from capdrill.reports.phrases import repeat_options as repeat_options
from capdrill.reports.phrases import run_command as run_command

__all__ = ["Entry", "Summary", "as_argument", "repeat_options", "run_command"]
