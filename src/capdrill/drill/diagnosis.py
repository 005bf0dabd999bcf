"""The diagnosis of an agent that cannot start or take a turn: what was seen, and what to try.

It reads the agent's wording, so it only ever words a reason, and never decides a value.
"""

import re

from capdrill.core.history import NONCE, UUID
from capdrill.core.turn import Ending, Turn
from capdrill.core.untrusted import one_line
from capdrill.drill.environment import DrillEnvironment
from capdrill.install.agents import Installed
from capdrill.surfaces.kit.session import Driver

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
LOGIN = re.compile(
    r"auth(entication|orization)?[ _-]?(is )?(required|failed|error)|unauthori[sz]ed|authenticate"
    r"|\blog ?in\b|logged in|\bsign[ -]?in\b"
    r"|(missing|invalid|no|set|provide) [\w ]{0,20}(api[ _-]?key|credentials)"
    r"|(api[ _-]?key|credentials)[\w ]{0,20} (missing|required|not set|not found|invalid)",
    re.IGNORECASE,
)
_PLATFORM_PACKAGE = re.compile(r"(?:@[\w.-]+/)?[\w.-]+-(?:linux|darwin)-(?:x64|arm64)[\w-]*")
_NO_BINARY = re.compile(
    r"cannot find|could not find|couldn't find|missing|not installed|failed to install"
    r"|optional ?dependenc|unsupported platform",
    re.IGNORECASE,
)
_NO_MODULE = re.compile(r"""(?:No module named|Cannot find (?:module|package)) ['"]?([^'"\s]+)""")
_OTHER_MODULE = re.compile(
    r"(?:cannot import name '\w+' from|AttributeError: module|The requested module) '([^']+)'"
)
_NO_PARSE = re.compile(
    r"JSONDecodeError|not valid JSON|Unexpected token .{0,40}JSON|parse error|invalid json",
    re.IGNORECASE,
)


def why_it_failed(turn: Turn, driver: Driver, world: DrillEnvironment) -> str:
    model = world.model
    last_words = driver.processes[-1].last_words() if driver.processes else ""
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
    elif world.log.made_contact:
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
    if any(process.is_gateway for process in driver.processes):
        advice = "The trace in the evidence shows what the gateway passed on"
    return with_advice(f"a turn failed: {seen}; {how}", driver.context.installed, advice)


def without_what_varies(reason: str) -> str:
    """A reason goes into the matrix, which must come out the same on every run."""
    return _VARYING.sub("…", reason)


def with_advice(seen: str, installed: Installed, otherwise: str = "") -> str:
    advice = _for_cause(seen, installed) or otherwise
    return f"{seen}. {advice}" if advice else seen


def _for_cause(seen: str, installed: Installed) -> str:
    if (package := _PLATFORM_PACKAGE.search(seen)) and _NO_BINARY.search(seen):
        return (
            f"Its package for this platform, {package[0]}, is missing. "
            "Your registry may lack it for this version: try another, or add it under `install:`"
        )
    if found := _OTHER_MODULE.search(seen) or _NO_MODULE.search(seen):
        return _for_import(found[1], installed, is_there=found.re is _OTHER_MODULE)
    if LOGIN.search(seen):
        return (
            "It demands a login: give it a dummy key with `env:` or `files:`, "
            "or use --live if it works only with an account"
        )
    if _NO_PARSE.search(seen):
        return "It could not parse its input: check that `command:` makes it speak this surface"
    return ""


def _for_import(module: str, installed: Installed, is_there: bool) -> str:
    provider = installed.package_of(module)
    if provider and not is_there and provider.split()[0] == module:
        return (
            f"{module} is installed, but a script outside the install does not find it by itself: "
            "pass ${install} in `command:`, and import it from there"
        )
    if provider:
        return f"An import from {provider} failed: pin another version of that under `install:`"
    if is_there:
        return f"An import from {module} failed: it needs another version of that"
    if installed.from_registry and not module.startswith((".", "/")):
        return f"The import of {module} failed: add the package that has it under `install:`"
    return (
        f"The import of {module} failed. "
        "Name what it needs under `mounts:`, and refer to it through ${here}"
    )
