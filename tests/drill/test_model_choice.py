"""Whether a request names the model that was chosen. Aliases must never give a wrong "ignored"."""

import runpy
from types import SimpleNamespace

import pytest

from capdrill.core.places import CONFORMANCE

judge = runpy.run_path(str(CONFORMANCE / "test_model_choice.py"))["judge"]


def word(chosen, called, before=None, configured=(), offered=()):
    def turn(model):
        return SimpleNamespace(
            request=SimpleNamespace(model=model), answer=SimpleNamespace(event=1)
        )

    rig = SimpleNamespace(is_configured=configured.__contains__)
    return judge(rig, chosen, turn(called), before and turn(before), offered)[0]


@pytest.mark.parametrize(
    ("chosen", "called", "expected"),
    [
        ("gpt-5.5[low]", "gpt-5.5", "honoured"),
        ("gpt-5.5/high", "gpt-5.5", "honoured"),
        ("openai.gpt-4.1", "gpt-4.1", "honoured"),
        ("mock/other-model", "other-model", "honoured"),
        ("haiku", "claude-haiku-4-5-20251001", "honoured"),
        ("sonnet-4.5", "claude-sonnet-4-5-20250929", "honoured"),
        ("gemini-2.5-flash", "gemini-3.5-flash", "ignored"),
        ("gpt-5.4-mini", "gpt-4.1", "ignored"),
        ("gpt-5-high", "gpt-5", None),
        ("preset-2", "claude-sonnet-4-5", None),
        ("gemini-3-pro", "gemini-3-pro-preview", None),
        ("auto-gemini-3", "gemini-2.5-flash", None),
        ("fast", "gpt-4o-mini", None),
    ],
)
def test_by_the_names_alone(chosen, called, expected):
    assert word(chosen, called) == expected


def test_an_alias_that_the_target_file_defines():
    names = ("quick", "slow", "gpt-4o", "gpt-4.1")
    assert word("quick", "gpt-4o", configured=names) is None
    assert word("slow", "gpt-4.1", before="gpt-4o", configured=names) == "honoured"
    assert word("slow", "gpt-4o", before="gpt-4o", configured=names) == "ignored"


def test_a_model_that_was_offered_under_another_name():
    assert word("quick", "small", offered=["small", "large"]) is None
    assert word("small", "large", before="large", offered=["small", "large"]) == "ignored"
    assert word("gpt-5-mini", "gpt-5", before="gpt-5", offered=["gpt-5-mini", "gpt-5"]) == "ignored"
    names = ("one", "two", "three")
    assert word("two", "three", before="one", configured=names, offered=names) == "ignored"
