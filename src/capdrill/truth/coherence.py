# MOVED
# ruff: noqa
from capdrill.truth.folding import contradicted_rows
from capdrill.truth.folding import without_contradictions
from capdrill.truth.reasons import RESUMES_AT_TIMES

__all__ = ["contradicted_rows", "without_contradictions", "RESUMES_AT_TIMES"]
