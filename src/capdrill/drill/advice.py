"""What to try, for the causes that an agent's own words give away."""

import re

from capdrill.install.agents import Installed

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
    if provider := installed.package_of(module):
        return f"An import from {provider} failed: pin another version of that under `install:`"
    if is_there:
        return f"An import from {module} failed: it needs another version of that"
    if installed.from_registry and not module.startswith((".", "/")):
        return f"The import of {module} failed: add the package that has it under `install:`"
    return (
        f"The import of {module} failed. "
        "Name what it needs under `mounts:`, and refer to it through ${here}"
    )
