"""The shapes in which ACP agents put the model's question to the client."""

import pytest

from capdrill.surfaces.acp.questions import answer_as_permission, filled_form

TITLED = [{"const": "0", "title": "red"}, {"const": "1", "title": "blue"}]


@pytest.mark.parametrize(
    ("properties", "content"),
    [
        ({"q": {"type": "string", "enum": ["red", "blue"]}}, {"q": "blue"}),
        ({"other": {"type": "string"}, "q": {"type": "string", "oneOf": TITLED}}, {"q": "1"}),
        ({"q": {"type": "array", "items": {"anyOf": TITLED}}}, {"q": ["1"]}),
        ({"sure": {"type": "boolean"}, "q": {"type": "string"}}, {"q": "blue"}),
    ],
)
def test_a_form_gets_the_label(properties, content):
    assert filled_form({"properties": properties}, "blue") == content


def test_a_permission_whose_options_are_the_answers():
    options = [{"optionId": "a", "name": "red"}, {"optionId": "b", "name": "blue"}]
    assert answer_as_permission({"options": options}, "blue")["outcome"]["optionId"] == "b"


def test_a_permission_that_carries_the_question():
    request = {"toolCall": {"rawInput": {"options": ["red", "blue"]}}, "options": []}
    assert answer_as_permission(request, "blue") == {"answers": {"0": "blue"}}


@pytest.mark.parametrize("label", ["", "blue"])
def test_any_other_permission_gains_nothing(label):
    assert answer_as_permission({"toolCall": {"title": "ls"}, "options": []}, label) == {}
