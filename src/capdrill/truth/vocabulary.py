"""The names of setups. A matrix may hold other surfaces too."""

from collections.abc import Iterable

MAX_AGE_DAYS = 30
DEFAULT_PROFILE = "default"
# The mode of an agent that has none, and of a CLI that is given no mode flag.
DEFAULT_MODE = "default"
UNKNOWN_VERSION = "unknown"
FAKE_PREFIX = "fake:"
# It joins an agent and its gateway in one name.
THROUGH = " --through "

SURFACES = ("acp", "acp2", "cli", "tui", "stream-json", "app-server", "serve", "rpc")
# On these, the `native` way to resume is another program's doing.
ACP_SURFACES = ("acp", "acp2")
# On these, a session that is given no flag is in the default mode.
COMMAND_LINES = ("cli", "tui")
MODELS = ("scripted", "live")
FULL_ISOLATION = ("namespace", "container")

# What gateways call their providers. Their "gemini" is Antigravity, not gemini-cli.
GATEWAY_NAMES = {"claude": "claude-code", "mistral": "vibe", "gemini": "antigravity"}


def weakest_isolation(levels: Iterable[str]) -> str:
    return min(levels, key=lambda level: (level in FULL_ISOLATION, level))


def agent_id(name: str) -> str:
    name = name.strip().lower()
    return GATEWAY_NAMES.get(name, name)


def label(
    name: str,
    surface: str | None,
    version: str | None,
    profile: str | None,
    through: str | None = None,
) -> str:
    """NAME[/SURFACE][@VERSION][+PROFILE] and any gateway, without what is the default."""
    return (
        name
        + (f"/{surface}" if surface not in (None, "acp") else "")
        + (f"@{version}" if version else "")
        + (f"+{profile}" if profile not in (None, DEFAULT_PROFILE) else "")
        + (THROUGH + through if through else "")
    )
