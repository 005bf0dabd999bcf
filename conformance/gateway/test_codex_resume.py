"""A Codex resume drops sandboxMode and fullAuto, and passes configOverrides."""

from capdrill.core.errors import Inconclusive
from capdrill.gateway import judges
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case
from capdrill.gateway.providers import CODEX

POSTURES = ("--sandbox", "-s", "--full-auto", "workspace-write")


@case([CODEX])
def test_a_posture_and_an_override(trial):
    posture = {"sandboxMode": "workspace-write", "fullAuto": True}
    overrides = {"model_reasoning_effort": "low"}
    child = judges.started(trial.resume(trial.open(), configOverrides=overrides, **posture))
    if given := [word for word in child.argv if word in POSTURES or "sandbox_mode" in word]:
        raise Violation(f"the resume was given {' '.join(given)}")
    if not any(word.startswith("model_reasoning_effort=") for word in child.argv):
        raise Violation("the resume was not given configOverrides")
    if not judges.worked(trial.fresh(sandboxMode="workspace-write")).was_given("workspace-write"):
        raise Inconclusive("a new conversation is not given sandboxMode either")
