# MOVED
# ruff: noqa
from capdrill.matrix.gate.findings import Decision as Decision
from capdrill.matrix.gate.findings import GateFinding as Finding
from capdrill.matrix.gate.findings import InferredCell as Inferred
from capdrill.matrix.gate.findings import FindingKind as Kind

__all__ = ["Decision", "Finding", "Inferred", "Kind"]
