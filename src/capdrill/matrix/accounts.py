# MOVED
# ruff: noqa
from capdrill.matrix.gate.findings import ClaimOutcome as Account
from capdrill.matrix.gate.findings import NotJudged as Gap
from capdrill.matrix.gate.claims import claim_outcomes as accounts

__all__ = ["Account", "Gap", "accounts"]
