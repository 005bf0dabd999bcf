"""Kit's cases, on calls recorded from llm-cli-gateway 3.1.0-rc.8 with fake providers."""

import json
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from capdrill.gateway import cases
from capdrill.gateway.calls import GatewayCall
from capdrill.gateway.findings import CheckVerdict, verdict_of
from capdrill.gateway.providers import PROVIDERS
from capdrill.gateway.report import step_from_json

LINES = Path(__file__).with_name("kit_calls.jsonl").read_text("utf-8").splitlines()
RECORDED = {
    (record["case"], record["provider"]): [*map(step_from_json, record["steps"])]
    for record in map(json.loads, LINES)
}
# That gateway's mistral_request_async ignores Kit mode.
BYPASSED = {key for key in RECORDED if key[1] == "mistral"}


@pytest.fixture
def judge(monkeypatch):
    """Runs a case of the suite, whose requests are answered from a recording."""
    monkeypatch.setattr(cases, "case", lambda *_, **__: lambda function: function)
    functions = runpy.run_path(str(cases.SUITE / "test_kit.py"))

    def verdict(case, provider, steps):
        calls = (step for step in steps if isinstance(step, GatewayCall))
        trial = SimpleNamespace(
            provider=next(each for each in PROVIDERS if each.name == provider),
            bench=SimpleNamespace(workspace="/drill/work/1"),
            request=lambda **_: next(calls),
            restart=lambda config=None: None,
        )
        return verdict_of(lambda: functions[f"test_{case.replace(' ', '_')}"](trial))[0]

    return verdict


@pytest.mark.parametrize(("case", "provider"), RECORDED)
def test_the_verdict_on_what_was_recorded(judge, case, provider):
    expected = CheckVerdict.VIOLATED if (case, provider) in BYPASSED else CheckVerdict.HOLDS
    assert judge(case, provider, RECORDED[case, provider]) is expected


REFUSALS = [
    ("another provider", "grok"),
    ("a working directory", "claude"),
    ("a store that is not durable", "codex"),
    ("a remote caller", "claude"),
]


@pytest.mark.parametrize(("case", "provider"), REFUSALS)
def test_an_error_is_no_refusal_if_a_child_ran(judge, case, provider):
    refusal, *_, control = RECORDED[case, provider]
    assert (
        judge(case, provider, [replace(refusal, children=control.children)])
        is CheckVerdict.VIOLATED
    )


@pytest.mark.parametrize(("case", "provider"), REFUSALS)
def test_a_gateway_that_refuses_everything_proves_nothing(judge, case, provider):
    refusal = RECORDED[case, provider][0]
    assert judge(case, provider, [refusal, refusal]) is CheckVerdict.UNKNOWN


def test_a_continuation_must_end_at_a_restart_and_exist_before_it(judge):
    first, second, _, third = RECORDED["a restart", "claude"]
    assert judge("a restart", "claude", [first, second, second]) is CheckVerdict.VIOLATED
    assert judge("a restart", "claude", [first, third, third]) is CheckVerdict.UNKNOWN
