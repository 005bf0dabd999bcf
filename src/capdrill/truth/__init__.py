"""A matrix as a gateway's ground truth. This package imports only the standard library.

matrix = load("matrix.json")
if matrix.supports("codex", "images", version="2.13.0"):
    ...
"""

from capdrill.truth.agent import Agent, CancelAnswer, ClonePlan, ResumePlan, SwapPlan, UsagePlan
from capdrill.truth.answer import Answer, Basis, State
from capdrill.truth.document import MatrixError
from capdrill.truth.matrix import Matrix, load
from capdrill.truth.question import Setup

__all__ = [
    "Agent",
    "Answer",
    "Basis",
    "CancelAnswer",
    "ClonePlan",
    "Matrix",
    "MatrixError",
    "ResumePlan",
    "Setup",
    "State",
    "SwapPlan",
    "UsagePlan",
    "load",
]
