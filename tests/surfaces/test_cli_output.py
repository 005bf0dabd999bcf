import pytest

from capdrill.surfaces.cli.output import failure_in, says_cancelled, stray_lines

REPLY = '{"text": "reply-0123456789"}'


@pytest.mark.parametrize(
    ("printed", "stray"),
    [
        ('{"a": 1}\n\n[{"b": 2}]', []),
        ('{\n  "a": [\n    1\n  ]\n}', []),
        ('{"a": 1}\n    at main (x.js:1)', ["    at main (x.js:1)"]),
        ('[info] ready\n{"a": 1} done\n{broken', ["[info] ready", '{"a": 1} done', "{broken"]),
        ("Hello\n  world", None),
        ("[1] Hello", None),
    ],
)
def test_only_whole_json_is_protocol(printed, stray):
    found = stray_lines(list(enumerate(printed.split("\n"))))
    assert (found and [line for _, line in found]) == stray


@pytest.mark.parametrize(
    ("printed", "failed"),
    [
        ('{"type": "error"}\n{"type": "done"}', True),
        ('{\n "error": {"message": "no"}\n}', True),
        ('{"success": false}', True),
        (f'{{"type": "error"}}\n{REPLY}', False),
        ('{"error": null}', False),
    ],
)
def test_a_failure_is_read_in_any_usual_form(printed, failed):
    assert bool(failure_in(printed.split("\n"))) == failed


@pytest.mark.parametrize(
    ("printed", "cancelled"),
    [
        ('{"id": 3, "result": {"stopReason": "cancelled"}}\nBye', True),
        ('{"status": "cancelled"}\n{"status": "completed"}', False),
        ('{"text": "It was not cancelled"}', False),
        ("cancelled", False),
    ],
)
def test_only_a_field_of_the_last_json_says_that_a_turn_was_cancelled(printed, cancelled):
    assert says_cancelled(printed.split("\n")) is cancelled
