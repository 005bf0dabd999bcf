"""Says what was seen when an agent cannot complete a plain turn, and what to try."""

import re
from collections.abc import Sequence

from capdrill.core.history import NONCE, UUID
from capdrill.core.turn import Ending, Turn

LOGIN = re.compile(
    r"auth(entication|orization)?[ _-]?(is )?(required|failed|error)|unauthori[sz]ed|authenticate"
    r"|\blog ?in\b|logged in|\bsign[ -]?in\b"
    r"|(missing|invalid|no|set|provide) [\w ]{0,20}(api[ _-]?key|credentials)"
    r"|(api[ _-]?key|credentials)[\w ]{0,20} (missing|required|not set|not found|invalid)",
    re.IGNORECASE,
)
_VARYING = re.compile(
    rf"{NONCE.pattern}|{UUID.pattern}|\bses_\w+|\b[\da-f]{{8,}}\b"
    r"|\d{4}-\d\d-\d\d[T _][\d:.,_-]+Z?|\b\d\d:\d\d:\d\d[\d.]*|(?<=127\.0\.0\.1:)\d+"
    r"|(?<=-[\da-f]{8})_\w{8}(?=/)"  # the folder of an install in the cache
)


def why_it_failed(
    turn: Turn, unknown_paths: Sequence[str], last_words: str, *, worked_before: bool
) -> str:
    if turn.ending is Ending.NOT_UNDERSTOOD:
        return (
            f"the CLI rejected its command line: {turn.error}. "
            "Compare the flags in the target file with this version's --help"
        )
    carried = any(sent.request.has(turn.prompt) for sent in turn.sent)
    if turn.answer:
        seen, advice = "the reply reached the client, but the turn did not end normally", ""
    elif carried:
        seen = "the model answered, but its reply did not reach the client"
        advice = "Check that the agent prints the reply, and parses the dialect that it asked in"
    elif turn.sent:
        seen, advice = "the model was called, but never with the prompt", ""
    elif worked_before:
        # The setup is right then, and unknown paths are only the agent's probes.
        seen, advice = "no request arrived at the model, unlike in an earlier turn", ""
    elif unknown_paths:
        paths = ", ".join(sorted(set(unknown_paths))[:3])
        seen = f"the agent called an unknown path ({paths})"
        advice = (
            "Have it use Anthropic Messages, OpenAI Responses, Chat Completions or Gemini, "
            "and check whether its base URL needs /v1"
        )
    else:
        seen = "no request arrived at the model"
        advice = "Point its base URL at ${model_url} with `env:` or `files:` in the target file"
    how = {
        Ending.SILENT: f"then it hung, silent past the deadline ({last_words})",
        Ending.CRASHED: f"it crashed: {last_words}",
        Ending.COMPLETED: f"the turn ended normally ({last_words})",
    }.get(turn.ending, turn.error)
    return with_login_advice(f"a turn failed: {seen}; {how}", advice)


def with_login_advice(seen: str, otherwise: str = "") -> str:
    if LOGIN.search(seen):
        otherwise = (
            "It demands a login: give it a dummy key with `env:` or `files:`, "
            "or use --live if it works only with an account"
        )
    return f"{seen}. {otherwise}" if otherwise else seen


def without_what_varies(reason: str) -> str:
    """A reason goes into the matrix, which must come out the same on every run."""
    return _VARYING.sub("…", reason)
