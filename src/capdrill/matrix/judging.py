# MOVED
# ruff: noqa
from capdrill.matrix.judged_claims import with_claims as with_claims
from capdrill.matrix.judged_claims import surfaces_of as surfaces_of
from capdrill.matrix.judged_claims import is_about as is_about
from capdrill.matrix.judged_claims import rejudged as rejudged

__all__ = ["with_claims", "surfaces_of", "is_about", "rejudged"]
