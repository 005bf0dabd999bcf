# MOVED
# ruff: noqa
from capdrill.matrix.gate.policy import Policy as Policy
from capdrill.matrix.gate.policy import read_policy as read_policy
from capdrill.matrix.gate.policy import RequiredTarget as Requirement
from capdrill.matrix.selection import selects as selects

__all__ = ["Policy", "read_policy", "Requirement", "selects"]
