"""Each defect of the reference gateway fails exactly its own checks."""

import runpy
from pathlib import Path

import pytest

from capdrill import truth
from capdrill.gateway.bench import Bench, Options
from capdrill.gateway.cases import all_checks
from capdrill.gateway.findings import CheckVerdict
from capdrill.gateway.launch import find_launch
from capdrill.gateway.providers import CLAUDE, CODEX, CURSOR, DEVIN, GEMINI, GROK, MISTRAL
from capdrill.gateway.walk import Invariant

pytestmark = pytest.mark.wide

MACHINE = "state-machine"

# Defect -> where it is tried, the check that it fails, and the steps of the shortest story.
EXPECTED = {
    "continues-the-active-id": (CLAUDE, "sync", "named-conversation", 3),
    "dedupes": (GROK, "async", "every-turn", 3),
    "forwards-record-ids": (DEVIN, "sync", "gateway-ids", 2),
    "forwards-gw-ids": (MISTRAL, "async", "gateway-ids", 1),
    "trusts-a-resume": (CODEX, "async", "lost-resume", 1),
    "trusts-exit-0": (CLAUDE, "async", "provider-failure", 2),
    "ignores-exit-1": (DEVIN, "sync", "provider-failure", 2),
    "merges-parts": (MISTRAL, "sync", "prompt-parts", 1),
    "latest-anywhere": (GROK, "sync", "latest-unscoped", 1),
    "approves-continuation": (CLAUDE, "sync", "managed-continuation", 1),
    "resumes-the-active-record": (DEVIN, "sync", "resume-flags", 2),
    "resumes-with-a-sandbox": (CODEX, "sync", "codex-resume", 2),
    "manages-anyone": (GROK, "sync", "managed-providers", 1),
    "ranks-workspace": (CURSOR, "sync", "cursor-workspace", 1),
    "shares-its-directory": (GEMINI, "sync", "neutral-folder", 1),
    "deletes-conversations": (GROK, "sync", "delete-record", 4),
    "caches-prompts": (DEVIN, "sync", "cache-state", 4),
    "forgets-jobs": (GEMINI, "async", "durable-jobs", 3),
    "jobs-without-a-store": (DEVIN, "sync", "durable-jobs", 1),
    "overclaims": (GROK, "sync", "capabilities", 1),
    "drops-images": (CODEX, "sync", "images", 1),
}


def findings(command, checks, provider, mode, **options):
    options = Options(find_launch(command), (provider,), (mode,), **options)
    cases = [(check.name, case) for check in checks for case in check.cases]
    with Bench(options) as bench:
        return [
            (name, finding)
            for name, case in sorted(cases, key=lambda each: each[1].place)
            if case.applies(options)
            for finding in case.findings(bench)
        ]


def test_every_defect_is_tried_and_every_check_can_fail():
    defects = runpy.run_path(str(Path(__file__).with_name("reference_turns.py")))["DEFECTS"]
    assert EXPECTED.keys() == defects.keys()
    failed = {check for _, _, check, _ in EXPECTED.values()}
    # The machine's turn is below, and Kit's is in test_kit.py.
    assert failed | {MACHINE, "kit"} == {check.name for check in all_checks()}


@pytest.mark.parametrize("defect", EXPECTED)
def test_a_defect_fails_exactly_its_own_check(defect, reference, matrix):
    provider, mode, own, steps = EXPECTED[defect]
    checks = [check for check in all_checks() if check.name not in (MACHINE, "kit")]
    found = findings(reference(defect), checks, provider, mode, matrix=truth.load(matrix))
    faults = [(name, each) for name, each in found if each.verdict is not CheckVerdict.HOLDS]
    assert {(name, each.verdict) for name, each in faults} == {(own, CheckVerdict.VIOLATED)}, faults
    assert min(len(each.steps) for _, each in faults) == steps


def machine_faults(command, provider, seed=0):
    machine = [check for check in all_checks() if check.name == MACHINE]
    found = findings(command, machine, provider, "sync", seed=seed)
    assert {each.verdict for _, each in found} <= {CheckVerdict.HOLDS, CheckVerdict.VIOLATED}, found
    return {each.case: each.steps for _, each in found if each.verdict is CheckVerdict.VIOLATED}


def test_the_machine_finds_a_b_a_by_itself(reference):
    # Another version of Hypothesis walks other ways, and one seed in five misses the fault.
    runs = (machine_faults(reference("continues-the-active-id"), CLAUDE, seed) for seed in range(5))
    faults = next(filter(None, runs))
    assert faults.keys() == {Invariant.CONVERSATION}
    a, b, again = (step for step in faults[Invariant.CONVERSATION] if "request" in step.tool)
    assert again.arguments["sessionId"] == a.child.conversation != b.child.conversation
    assert again.child.history == b.child.asks


@pytest.mark.thorough
def test_one_fault_does_not_hide_another_from_the_machine(reference):
    faults = machine_faults(reference("dedupes", "forwards-record-ids"), GROK)
    tools = {case: [step.tool for step in steps] for case, steps in faults.items()}
    assert tools == {
        Invariant.ONCE: ["grok_request"] * 3,
        Invariant.IDS: ["session_create", "grok_request"],
    }
