# MOVED
# ruff: noqa
from capdrill.matrix.gate.waivers import Waiver as Waiver
from capdrill.matrix.gate.waivers import read_waivers as read_waivers
from capdrill.matrix.gate.waivers import waiver_for as waiver_for

__all__ = ["Waiver", "read_waivers", "waiver_for"]
