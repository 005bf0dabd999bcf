import json
from datetime import date, timedelta

import pytest
from samples import saved, target

from capdrill.claims.claim import HANDSHAKE, Claim, ClaimSheet
from capdrill.core.errors import InputError
from capdrill.core.observation import Observation
from capdrill.matrix.evidence import Evidence
from capdrill.matrix.gate.decision import gate
from capdrill.matrix.gate.policy import Policy, read_policy
from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.results import Results

TODAY = date.today()
GOOD = {"images": True, "fork_history": ["fork", "replay"]}
LIE = JudgedClaim(HANDSHAKE, ["fork"], Verdict.OVERCLAIMED, "fork did not work")
BROKEN = GOOD | {"fork_history": Cell(["replay"], claims=(LIE,))}


def waiver(**fields):
    usual = {"target": "alpha", "row": "fork_history", "versions": ">=1, <2", "reason": "Known"}
    return f"waivers: [{json.dumps(usual | {'expires': str(TODAY)} | fields)}]"


@pytest.fixture
def decide(tmp_path):
    def decide(*targets, policy="", baseline=None, shard=None, **options):
        (tmp_path / "policy.yaml").write_text(policy)
        rules = read_policy(tmp_path / "policy.yaml") if policy else Policy()
        baseline = None if baseline is None else Results.of(baseline)
        decision = gate(Results.of(targets, shard), rules, TODAY, baseline=baseline, **options)
        return decision.exit, [each.kind for each in decision.findings if each.kind != "note"]

    return decide


def sheets(row, value, agent="alpha"):
    return [ClaimSheet(agent, "a.yaml:1", (Claim(row, value, "a.yaml:2"),))]


def aged(days):
    return target(cells=GOOD, observed_on=str(TODAY - timedelta(days)))


def test_an_overclaim_fails_and_an_underclaim_does_not(decide):
    assert decide(target(cells=GOOD)) == (0, [])
    assert decide(target(cells=BROKEN)) == (1, ["overclaim"])
    assert decide(target(cells=GOOD), sheets=sheets("fork_history", "rebuild")) == (
        1,
        ["overclaim"],
    )
    assert decide(target(cells=GOOD), sheets=sheets("images", False)) == (0, ["underclaim"])


def test_a_fault_outranks_a_doubt(decide):
    assert decide(target(cells=BROKEN | {"images": None})) == (1, ["overclaim", "unknown"])


def test_what_cannot_be_relied_on_does_not_pass(decide):
    assert decide(target(cells={"images": None})) == (3, ["unknown"])
    assert decide(target(cells={"auto_run": {"default": {"ls": None}}})) == (3, ["unknown"])
    assert decide(aged(30)) == (0, [])
    assert decide(aged(31)) == decide(aged(-2)) == (3, ["stale"])
    assert decide(aged(2), policy="max_age_days: 1") == (3, ["stale"])
    assert decide(target(cells=BROKEN, kind="fake")) == (3, ["fake"])
    assert decide(target(cells=BROKEN, kind="fake"), allow_fakes=True) == (1, ["overclaim"])


def test_checking_nothing_does_not_pass(decide):
    good = target(cells=GOOD)
    assert decide() == decide(target()) == decide(good, shard=(1, 2)) == (3, ["missing"])
    assert decide(good, sheets=sheets("images", False, "beta")) == (3, ["missing"])
    assert decide(good, baseline=[]) == (3, ["missing", "uncompared"])


def test_a_promise_that_could_not_be_judged_does_not_pass(decide):
    cells = {"resume": Cell([], untried=("native",)), "auto_run": {"default": {"ls": "ran"}}}
    assert decide(target(cells=cells), sheets=sheets("resume", "native")) == (3, ["unknown"])
    assert decide(target(cells=cells), sheets=sheets("resume", "none")) == (0, [])
    assert decide(target(cells=cells), sheets=sheets("auto_run", 8)) == (0, [])


def test_any_change_from_the_baseline_fails(decide):
    good, less = target(cells=GOOD), target(version="1.1.0", cells=GOOD | {"images": False})
    assert decide(target(version="2.0.0", cells=GOOD), baseline=[good]) == (0, [])
    assert decide(less, baseline=[good]) == decide(good, baseline=[less]) == (1, ["drift"])


ALL, SOME = ({"ask": dict.fromkeys(names, "ran")} for names in (("ls", "rm", "mv"), ("ls",)))


@pytest.mark.parametrize(
    ("row", "before", "now", "said"),
    [
        ("images", None, True, "unknown in the baseline"),
        ("images", "absent", True, "has no such cell"),
        ("auto_run", ALL, SOME, "2 of the baseline's 3 commands were not tried"),
        ("auto_run", SOME, ALL, "2 of its 3 commands have no outcome"),
        ("auto_run", {"ask": {"ls": None}}, SOME, "1 of its 1 commands have no outcome"),
        ("resume", Cell([], untried=("native",)), ["native"], "native could not be tried"),
    ],
)
def test_a_cell_that_could_not_be_compared_is_named(row, before, now, said):
    same = {"interrupt": True}
    old = Results.of([target(cells=same | ({} if before == "absent" else {row: before}))])
    for policy, code in ((Policy(), 3), (Policy(rows=("interrupt",)), 0)):
        decision = gate(Results.of([target(cells=same | {row: now})]), policy, TODAY, baseline=old)
        (finding,) = decision.findings
        assert (decision.exit, finding.row) == (code, row)
        assert said in finding.says


def test_a_setup_that_cannot_stand_for_the_baselines(decide):
    good = target(cells=GOOD)
    for unlike in ({"isolation": "process"}, {"model": "live"}):
        assert decide(target(cells=GOOD, **unlike), baseline=[good]) == (3, ["uncompared"])
        alone = gate(Results.of([target(cells=GOOD, **unlike)]), Policy(), TODAY)
        assert alone.exit == 0
        assert next(iter(unlike.values())) in alone.findings[0].says
    assert decide(target(cells=GOOD, isolation="container"), baseline=[good]) == (0, [])
    assert decide(good, target("beta", cells=GOOD), baseline=[good]) == (3, ["uncompared"])


@pytest.mark.parametrize("flag", ["--policy", "--baseline"])
def test_a_second_file_is_not_dropped(capdrill, arguments, flag, tmp_path):
    done = capdrill("gate", *arguments, flag, tmp_path / "other")
    assert done.returncode == 2
    assert f"{flag} takes one file" in done.stderr


def test_what_the_baseline_has_is_required_unless_the_policy_says_less(decide):
    good, both = target(cells=GOOD), [target(cells=GOOD), target("beta", cells=GOOD)]
    assert decide(good, baseline=both) == (3, ["missing"])
    assert decide(good, baseline=both, policy="targets: [alpha]") == (0, [])
    one_row = target(cells={"images": True})
    assert decide(one_row, baseline=[good]) == (3, ["missing"])
    assert decide(one_row, baseline=[good], policy="rows: [images]") == (0, [])
    untried = target(cells=GOOD | {"fork_history": Cell(["replay"], untried=("fork",))})
    assert decide(untried, baseline=[good]) == (3, ["unknown"])


def test_the_policy_names_what_is_required(decide):
    alpha = target(cells={"images": True, "resume": None}, not_applicable={"steering": "no way"})
    beta = target("beta", cells={"images": None})
    assert decide(alpha, beta, policy="{targets: alpha, rows: [images, steering]}") == (0, [])
    assert decide(alpha, policy="targets: [{target: alpha, rows: images}]") == (0, [])
    assert decide(alpha, policy="rows: [interrupt]") == (3, ["missing"])
    assert decide(alpha, policy="targets: [alpha@2.0.0]") == (3, ["missing"])
    assert decide(target(cells=GOOD, surface="cli"), policy="targets: [alpha]") == (3, ["missing"])
    liar = target("beta", cells=BROKEN)
    assert decide(target(cells=GOOD), liar, policy="targets: [alpha]") == (0, [])
    assert decide(target(cells=GOOD), liar, policy="targets: [beta]") == (1, ["overclaim"])


@pytest.mark.parametrize("policy", ["", "max_age_days: 7", "{targets: [alpha], rows: [images]}"])
def test_with_the_users_claims_a_false_handshake_is_listed_apart(decide, policy):
    liars = target(cells=BROKEN), target("beta", cells=BROKEN)
    assert decide(*liars, sheets=sheets("images", True), policy=policy) == (0, ["handshake"])


def test_without_claims_the_handshake_is_judged_in_the_policys_rows(decide):
    assert decide(target(cells=BROKEN), policy="rows: [images]") == (0, ["handshake"])
    assert decide(target(cells=BROKEN), policy="rows: [fork_history]") == (1, ["overclaim"])


def test_a_required_value_is_not_failed_for_a_handshake_in_another_row(decide):
    alpha = target(cells=BROKEN | {"images": True})
    assert decide(alpha, policy="require: [images]") == (0, ["handshake"])


def test_a_handshake_that_could_not_be_judged_does_not_stop_the_users_claim(decide):
    doubtful = JudgedClaim(HANDSHAKE, ["load"], Verdict.UNKNOWN)
    alpha = target(cells={"resume": Cell(["native"], untried=("load",), claims=(doubtful,))})
    assert decide(alpha, sheets=sheets("resume", True)) == (0, [])
    assert decide(alpha) == (3, ["unknown"])


def test_a_waiver_of_a_handshake_is_not_called_needless(decide):
    found = decide(target(cells=BROKEN), sheets=sheets("images", True), policy=waiver())
    assert found == (0, ["handshake"])


def test_a_waiver_passes_its_own_cell_until_it_expires(decide):
    broken, good = target(cells=BROKEN), target(cells=GOOD)
    assert decide(broken, policy=waiver(), baseline=[good]) == (0, ["overclaim", "drift"])
    expired = waiver(expires=str(TODAY - timedelta(1)))
    assert decide(broken, policy=expired) == (1, ["overclaim", "expired_waiver"])
    assert decide(good, policy=expired) == (1, ["expired_waiver"])
    assert decide(good, policy=waiver()) == (0, ["unused_waiver"])
    assert decide(target(cells={"fork_history": None}), policy=waiver()) == (3, ["unknown"])


@pytest.mark.parametrize(
    "other", [{"versions": "<1"}, {"row": "images"}, {"target": "beta"}, {"target": "alpha/cli"}]
)
def test_a_waiver_for_something_else_excuses_nothing(decide, other):
    assert decide(target(cells=BROKEN), policy=waiver(**other))[0] == 1


@pytest.fixture
def arguments(tmp_path):
    grid = {"default": {"cat a | wc": "ran", "rm <a>": "ran"}}
    now = [
        target("codex", "0.71.0", cells=BROKEN | {"auto_run": grid}),
        target("beta", cells={"images": None, "resume": None}),
        target("gamma", cells={"images": False, "resume": ["load"]}),
    ]
    before = [target("codex", "0.70.0", GOOD), target("gamma", cells={"images": True})]
    (tmp_path / "claims.csv").write_text(
        "agent,resume,runs unasked\ncodex,-,0\nbeta,yes,-\ngamma,none,-\n"
        "codex@0.9,yes,-\n\nagent,Skills\ncodex,yes\n"
    )
    (tmp_path / "policy.yaml").write_text(
        waiver(target="gamma", row="images", expires="2999-01-01")
    )
    return [
        saved(tmp_path / "now", *now),
        *("--baseline", saved(tmp_path / "before", *before)),
        *("--claims", tmp_path / "claims.csv", "--policy", tmp_path / "policy.yaml"),
    ]


@pytest.mark.parametrize("layout", ["text", "markdown"])
def test_the_report(capdrill, arguments, layout, snapshot):
    done = capdrill("gate", *arguments, "--format", layout)
    assert done.returncode == 1
    assert done.stdout == snapshot


def test_json(capdrill, arguments):
    report = json.loads(capdrill("gate", *arguments, "--json").stdout)
    assert (report["result"], report["exit"]) == ("fail", 1)
    apart = [each for each in report["findings"] if each["kind"] == "handshake"]
    assert [(each["row"], each["exit"]) for each in apart] == [("fork_history", 0)]
    waived = [each for each in report["findings"] if each["waived_by"]]
    assert [(each["target"]["id"], each["row"], each["exit"]) for each in waived] == [
        ("gamma", "images", 0)
    ]


def test_the_repeat_command_takes_its_options_from_the_evidence(capdrill, tmp_path):
    options = ("my agent.yaml", "--upgrade-from", "0.9")
    evidence = Evidence("fork", "", (Observation("fork_history", ["replay"]),), options)
    (tmp_path / "e").mkdir()
    (tmp_path / "e/observations.json").write_text(evidence.text())
    saved(tmp_path, target(cells={"fork_history": Cell(["replay"], claims=(LIE,), evidence="e")}))
    command = "capdrill run 'my agent.yaml' --upgrade-from 0.9 --row fork_history"
    (tmp_path / "my agent.yaml").write_text("extends: codex")
    assert command in capdrill("gate", tmp_path, cwd=tmp_path).stdout


def test_a_newer_matrix_is_bad_input(capdrill, tmp_path):
    (tmp_path / "matrix.json").write_text('{"format_version": 4, "targets": []}')
    done = capdrill("gate", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "format 4 is newer" in done.stderr


@pytest.mark.parametrize(
    "odd",
    [
        target(cells={"auto_run": {}}),
        target(cells={"images": None}, not_applicable={"images": "no way to send one"}),
    ],
)
def test_an_empty_cell_does_not_pass_in_disguise(decide, odd):
    assert decide(odd) == (3, ["unknown"])


def test_a_policy_as_people_write_it(decide):
    assert decide(target(cells=GOOD), policy="waivers: —\nRows: [images]\n") == (0, [])
    with pytest.raises(InputError, match="format 2 is newer"):
        decide(target(cells=GOOD), policy="Format-Version: 2\n")


def test_a_failed_run_is_judged_and_not_the_older_matrix_that_it_spared(capdrill, tmp_path):
    baseline = saved(tmp_path / "baseline", target(cells=GOOD))
    spared = saved(tmp_path / "out", target(cells=GOOD))
    saved(tmp_path / "out/failed-run", target(cells=GOOD | {"images": None}))
    assert capdrill("gate", spared.parent).returncode == 3
    assert capdrill("diff", baseline, spared.parent).returncode == 3
    assert "is older than the run in" in capdrill("gate", spared).stderr
