# MOVED
# ruff: noqa
# Not for the import script: `patterns_of(claim)` is now `claim.patterns`.
from capdrill.claims.claim import Claim


def patterns_of(claim: Claim) -> list[str]:
    return claim.patterns
