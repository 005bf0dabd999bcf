"""OpenCode's HTTP and events. The server listens on the sandbox's own loopback."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from capdrill.core.jsondata import Json
from capdrill.surfaces.kit import Can, Driver, Fields, LaunchContext, Surface
from capdrill.surfaces.kit.keys import read_command, read_objects
from capdrill.surfaces.kit.surface import SERVER

# A session's permission rules are modes, beside the agents that the server lists.
RULES = {f"rules-{action}": {"bash": action, "edit": action} for action in ("ask", "deny")}


@dataclass(frozen=True)
class Serve(Surface):
    # Name -> permission -> action. None given: RULES.
    rules: Mapping[str, Json] = field(default_factory=dict)
    # USER:PASSWORD, for a server that is configured to want one.
    login: str = ""

    KEYS = ("rules", "login")
    ADVICE = "Check that `command:` starts the agent's HTTP server, and that it prints its address"
    NOT_LIVE = "its server would let every program on this machine act with your login"

    @classmethod
    def read(cls, fields: Fields) -> Self:
        login = fields["login"].text() if "login" in fields else ""
        if login and ":" not in login:
            fields["login"].fail("expected USER:PASSWORD")
        return cls(read_command(fields), read_objects(fields.get("rules")), login)

    def features(self) -> set[Can]:
        return {*SERVER, Can.USE_VENDOR_CLI, Can.ATTACH}

    def start(self, context: LaunchContext) -> Driver:
        from capdrill.surfaces.serve.driver import ServeDriver

        return ServeDriver(context, self)


SURFACE = Serve
