"""Reads what an agent with a real login said, and lets none of its words through.

A secret can have any shape, so nothing here redacts. What comes out is a nonce, a flag, a version
number or one of capdrill's own sentences.
"""

import re
from enum import StrEnum

from capdrill.core.jsondata import Json, dig
from capdrill.drill.advice import LOGIN

FORGOTTEN = "NONE"

_ADVERTISING = {
    *("agentCapabilities", "capabilities", "loadSession", "session", "sessionCapabilities"),
    *("resume", "fork", "prompt", "promptCapabilities", "image", "_meta", "steering", "supported"),
}


class Doubt(StrEnum):
    """Every reason that a live cell can have."""

    LOGIN = "it seems not to be logged in"
    QUOTA = "its account seems to be out of quota or credit"
    RATE = "it seems to be rate-limited"
    FAILED = "it failed. Its words are not kept, so start it by hand to see why"
    SILENT = "it stayed silent past the deadline"
    OFF_SCRIPT = "the model did not answer in the form that it was asked for"
    CAP = "the drill reached its cap on turns"
    CONTROL = "even a new session knew the code word"
    FORGETFUL = "the model forgot the code word inside one session"
    NOT_RECALLED = "the model did not recall the code word, which may be its own doing"
    NOT_RUN = "the model did not run the command and wait for it"


_SIGNS = {
    Doubt.QUOTA: r"quota|credit|billing|usage limit|payment|\b402\b",
    Doubt.RATE: r"rate[ _-]?limit|too many requests|overloaded|\b429\b",
    Doubt.LOGIN: rf"{LOGIN.pattern}|api[ _-]?key|\b401\b",
}


def doubt_in(said: str, otherwise: Doubt = Doubt.FAILED) -> Doubt:
    if said in tuple(Doubt):
        return Doubt(said)
    return next((doubt for doubt, sign in _SIGNS.items() if re.search(sign, said, re.I)), otherwise)


def question(tag: str) -> str:
    """Its answer is in no prompt and in no earlier reply, so an echo or a replay cannot pass."""
    return (
        f"Use no tools. Answer with one line: {tag}, a plus sign, and then the code word "
        f"from this conversation, or {FORGOTTEN} if you were given none."
    )


def answer_in(said: str, tag: str) -> str | None:
    """The code word, or FORGOTTEN. None if there is no answer, or more than one."""
    answers = set(re.findall(rf"{tag}\W{{0,4}}\+\W{{0,4}}(ask-[0-9a-f]{{10}}|{FORGOTTEN})\b", said))
    return answers.pop() if len(answers) == 1 else None


def bare_handshake(answer: Json) -> dict[str, Json]:
    """What an answer to `initialize` advertises, and the digits of its version."""
    if not answer:
        return {}
    said = dig(answer, "agentInfo", "version") or dig(answer, "info", "version")
    version = re.match(r"\d{1,4}(\.\d{1,4}){1,3}\b", str(said))
    bare = _flags(answer) | {"protocolVersion": 2 if answer.get("protocolVersion") == 2 else 1}
    return bare | ({"agentInfo": {"version": version[0]}} if version else {})


def _flags(value: dict[str, Json]) -> dict[str, Json]:
    known = ((key, inner) for key, inner in value.items() if key in _ADVERTISING)
    return {
        key: _flags(inner) if isinstance(inner, dict) else inner is True for key, inner in known
    }
