"""An unscoped child runs in a fresh, neutral folder, and includeDirs does not select it."""

from pathlib import PurePosixPath

from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case
from capdrill.gateway.providers import GEMINI


@case()
def test_no_directory(trial):
    first = _neutral(trial, trial.fresh(workingDir=None))
    if _neutral(trial, trial.fresh(workingDir=None)) == first:
        raise Violation(f"two unscoped children both ran in {first}")


@case([GEMINI])
def test_include_dirs(trial):
    if _neutral(trial, trial.fresh(workingDir=None, includeDirs=[trial.directory])) == (
        trial.directory
    ):
        raise Violation("the child ran in the folder that includeDirs names")


def _neutral(trial, call):
    cwd = judges.worked(call).cwd
    places = {"own directory": trial.bench.gateway_cwd, "workspace": trial.bench.workspace}
    for name, place in places.items():
        if PurePosixPath(cwd).is_relative_to(place):
            raise Violation(f"an unscoped child ran in the gateway's {name}")
    return cwd
