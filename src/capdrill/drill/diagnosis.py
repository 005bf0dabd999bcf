"""Says what was seen when an agent cannot complete a plain turn."""

import re
from typing import TYPE_CHECKING

from capdrill.core.history import NONCE, UUID
from capdrill.core.turn import Ending, Turn
from capdrill.core.untrusted import one_line
from capdrill.drill.advice import with_advice
from capdrill.install.agents import Installed

if TYPE_CHECKING:
    from capdrill.model.server import ModelServer

_NO_NETWORK = re.compile(
    r"ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|fetch failed|connect(ion)? ?(error|refused)"
    r"|name resolution|not known|unreachable|base.?url",
    re.IGNORECASE,
)
_A_BUG = re.compile(r"Traceback|(Type|Reference|Attribute|Name|Key|Index|Syntax)Error|panic")
_VARYING = re.compile(
    rf"{NONCE.pattern}|{UUID.pattern}|\bses_\w+|\b[\da-f]{{8,63}}\b"
    r"|\d{4}-\d\d-\d\d[T _][\d:.,_-]+Z?|\b\d\d:\d\d:\d\d[\d.]*|(?<=127\.0\.0\.1:)\d+"
    r"|(?<=-[\da-f]{8})_\w{8}(?=/)"  # the folder of an install in the cache
)


def why_it_failed(
    turn: Turn, model: "ModelServer", last_words: str, installed: Installed, *, worked_before: bool
) -> str:
    if turn.ending is Ending.NOT_UNDERSTOOD:
        return (
            f"the CLI rejected its command line: {turn.error}. "
            "Compare the flags in the target file with this version's --help"
            if turn.exit_status is not None
            else f"a protocol error: {turn.error}"
        )
    advice = ""
    if turn.answer:
        seen = "the reply reached the client, but the turn did not end normally"
    elif turn.reached_model:
        seen = "the model answered, but its reply did not reach the client"
        advice = "Check that the agent prints the reply, and parses the dialect that it asked in"
    elif model.refusals:
        seen = f"the scripted provider refused a request ({one_line(model.refusals[-1])})"
    elif turn.sent:
        seen = "the model was called, but never with the prompt"
        if unread := {name for sent in turn.sent for name in sent.request.unread}:
            names = one_line(", ".join(sorted(unread)))
            seen += f", unless in parts that capdrill cannot interpret: {names}"
    elif worked_before:
        # The setup is right then, and unknown paths are only the agent's probes.
        seen = "no request arrived at the model, unlike in an earlier turn"
    elif model.unknown_paths:
        paths = ", ".join(sorted(set(model.unknown_paths))[:3])
        seen = f"the agent called an unknown path ({paths})"
        advice = (
            "Have it use Anthropic Messages, OpenAI Responses, Chat Completions or Gemini, "
            "and check whether its base URL needs /v1"
        )
    else:
        seen = "no request arrived at the model"
        failed_by_itself = turn.ending is Ending.CRASHED or _A_BUG.search(turn.error)
        if _NO_NETWORK.search(turn.error + last_words) or not failed_by_itself:
            advice = "Point its base URL at ${model_url} with `env:` or `files:` in the target file"
    how = {
        Ending.SILENT: f"then it hung, silent past the deadline ({last_words})",
        Ending.CRASHED: f"it crashed: {last_words}",
        Ending.COMPLETED: f"the turn ended normally ({last_words})",
    }.get(turn.ending, turn.error)
    return with_advice(f"a turn failed: {seen}; {how}", installed, advice)


def without_what_varies(reason: str) -> str:
    """A reason goes into the matrix, which must come out the same on every run."""
    return _VARYING.sub("…", reason)
