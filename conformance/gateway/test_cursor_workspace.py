"""Cursor refuses a workspace path that differs from workingDir."""

from capdrill.gateway import judges
from capdrill.gateway.cases import case
from capdrill.gateway.providers import CURSOR


@case([CURSOR])
def test_two_different_paths(trial):
    judges.refuses(trial.fresh(workspace=trial.bench.directory()), "a request with two paths")
    judges.worked(trial.fresh(workspace=trial.directory))
