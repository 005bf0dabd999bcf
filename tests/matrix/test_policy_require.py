from datetime import date

import pytest
from stores import run_of

from capdrill.core.errors import InputError
from capdrill.matrix.gate.decision import gate
from capdrill.matrix.gate.policy import read_policy
from capdrill.truth.records import Cell
from capdrill.truth.results import Results

TODAY = date.today()
CELLS = {
    "images": True,
    "leaves_processes": True,
    "resources": None,
    "restore.mode": "reset",
    "second_prompt": "queued",
    "initial_mode": "Agent",
    "fork_history": ["rebuild", "replay"],
    "resume": Cell(["load"], untried=("native",)),
    "prompt.intact": ["large"],
    "resume.state_in": ["home"],
    "auto_run": {"agent": {"ls": "ran", "rm x": "asked"}},
}
CODEX = run_of("1.0.0", CELLS, observed_on=str(TODAY), not_applicable={"fork.mode": "no fork"})


@pytest.fixture
def decide(tmp_path):
    def decide(text, *others):
        (tmp_path / "p.yaml").write_text(text)
        return gate(Results.of([CODEX, *others]), read_policy(tmp_path / "p.yaml"), TODAY).exit

    return decide


@pytest.mark.parametrize(
    ("code", "demands"),
    [
        (0, "{images: true, fork_history: [replay, rebuild], Restore.Mode: RESET}"),
        (0, "[images, second_prompt, fork_history, {initial_mode: Agent}]"),
        (0, "{second_prompt: [refused, queued], resume.state_in: [home, workspace], resume: yes}"),
        (0, "{auto_run: {agent: {rm x: [asked, blocked]}}}"),
        *((1, each) for each in ("{images: no}", "[leaves_processes]", "{restore.mode: good}")),
        *((1, each) for each in ("{fork_history: [fork, replay]}", "{fork_history: none}")),
        *((1, each) for each in ("[prompt.intact]", "{resume.state_in: workspace}")),
        *((1, each) for each in ("{resume: [resume, native]}", "{auto_run: {agent: {ls: asked}}}")),
        *((3, each) for each in ("[resources]", "[interrupt]", "[fork.mode]", "{resume: native}")),
        *((3, f"{{auto_run: {each}}}") for each in ("{plan: {ls: ran}}", "{agent: {cp: ran}}")),
    ],
)
def test_a_required_value(decide, code, demands):
    assert decide(f"require: {demands}") == code


def test_a_target_has_its_own_values_in_place_of_the_policys(decide):
    pi = run_of("1.0.0", {"restore.mode": "kept", "images": True}, id="pi", observed_on=str(TODAY))
    top = "require: [restore.mode, images]\ntargets: "
    assert decide(top + "[pi]", pi) == 0
    assert decide(top + "[pi, codex]", pi) == 1
    assert decide(top + "[pi, {target: codex, require: {restore.mode: any}}]", pi) == 0
    assert decide(top + "[{target: pi, require: {images: false}}]", pi) == 1


@pytest.mark.parametrize(("row", "code"), [("restore.mode", 0), ("fork.mode", 3)])
def test_a_waiver_forgives_a_wrong_value_but_no_doubt(decide, row, code):
    waiver = f"{{target: codex, row: {row}, versions: '*', expires: {TODAY}, reason: Known}}"
    assert decide(f"require: [{row}]\nwaivers: [{waiver}]") == code


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("require: {imges: true}", "unknown row 'imges'. Did you mean 'images'"),
        ("require: {restore.mode: keep}", "unknown value of restore.mode 'keep'.*kept"),
        ("require: {restore.mode: []}", "needs at least one value"),
        ("require: {images: kept}", "expected true or false"),
        ("require: {images: }", "images needs a value"),
        ("require: [images, images]", "given twice"),
        ("require: [resume.cwd]", "Name those that you accept: session, caller"),
        ("require: {auto_run: asked}", "MODE: {COMMAND: OUTCOME"),
        ("infer: [betwen]", "Did you mean 'between'"),
    ],
)
def test_a_wrong_policy_is_refused(decide, text, said):
    with pytest.raises(InputError, match=f"p.yaml:1: .*{said}"):
        decide(text)
