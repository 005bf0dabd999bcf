import pytest

from capdrill.surfaces.kit.usage_error import usage_complaint

HELP = "agent run [message..]\n\nOptions:\n  -h, --help  show help"


@pytest.mark.parametrize(
    "said",
    [
        "error: unexpected argument '--json' found",
        "error: unrecognized subcommand 'resume'",
        "error: the argument '--last' cannot be used with '[SESSION_ID]'",
        "error: unknown option '--fork-session'",
        "Unknown arguments: skip-trust, skipTrust",
        "agent: error: unrecognized arguments: --resume gw-123",
        "agent: error: argument command: invalid choice: 'resume'",
        "Error: No such option: --resume",
        "Error: Got unexpected extra argument (gw-123)",
        "Error: unknown shorthand flag: 'r' in -r",
        "flag provided but not defined: -resume",
    ],
)
def test_a_parsers_complaint_is_found(said):
    assert usage_complaint(f"warning: old config\n{said}\n\n{HELP}", "gw-123") == said


def test_help_alone_is_a_complaint():
    assert usage_complaint(HELP, "gw-123") == "it printed its help"


@pytest.mark.parametrize(
    "said",
    [
        "No conversation found with session ID: gw-123",
        "Error: unknown session gw-123",
        "error: invalid value 'gw-123' for '--resume <UUID>'",
        f"{HELP}\nSession gw-123 not found",
        '{"error": {"code": 400, "status": "INVALID_ARGUMENT"}}',
        "Noted: reply-0123456789\nls: unrecognized option '--x'",
    ],
)
def test_an_answer_about_the_session_or_the_turn_is_none(said):
    assert usage_complaint(said, "gw-123") is None
