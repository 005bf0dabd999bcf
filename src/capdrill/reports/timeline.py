# MOVED
# ruff: noqa
from capdrill.reports.events import CHATTY_LENGTH as CHATTY_LENGTH
from capdrill.reports.events import Moment as Moment
from capdrill.reports.events import moment_of as moment_of
from capdrill.reports.events import timeline as timeline

__all__ = ["CHATTY_LENGTH", "Moment", "moment_of", "timeline"]
