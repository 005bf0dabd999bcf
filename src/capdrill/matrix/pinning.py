# MOVED
# ruff: noqa
from capdrill.matrix.gate.pin import Pin as Pin
from capdrill.matrix.gate.pin import Shortfall as Shortfall
from capdrill.matrix.gate.pin import newest_meeting as newest_meeting

__all__ = ["Pin", "Shortfall", "newest_meeting"]
