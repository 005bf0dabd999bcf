"""Codex's JSON-RPC: one server holds threads, and a turn carries the settings that then stick."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from capdrill.core.jsondata import Json
from capdrill.surfaces.kit import Can, Driver, Fields, LaunchContext, Surface
from capdrill.surfaces.kit.keys import read_command, read_objects
from capdrill.surfaces.kit.surface import SERVER


def _mode(sandbox: str, approval: str) -> Json:
    return {"sandboxPolicy": {"type": sandbox}, "approvalPolicy": approval}


# The protocol has two settings and no list of modes. These are the usual pairs, the stricter first:
# a drill tries the first that differs from the default, and a lost restriction is the hazard.
MODES = {
    "read-only": _mode("readOnly", "on-request"),
    "untrusted": _mode("readOnly", "untrusted"),
    "workspace-write": _mode("workspaceWrite", "on-request"),
    "danger-full-access": _mode("dangerFullAccess", "never"),
}


@dataclass(frozen=True)
class AppServer(Surface):
    # Name -> parameters of turn/start. None given: MODES.
    modes: Mapping[str, Json] = field(default_factory=dict)
    # Models to choose from, before those of model/list.
    models: tuple[str, ...] = ()

    KEYS = ("modes", "models")
    ADVICE = "Check that `command:` starts the agent's app server on stdio"

    @classmethod
    def read(cls, fields: Fields) -> Self:
        models = fields["models"].texts() if "models" in fields else ()
        return cls(read_command(fields), read_objects(fields.get("modes")), models)

    def features(self) -> set[Can]:
        return {*SERVER, Can.USE_VENDOR_CLI}

    def start(self, context: LaunchContext) -> Driver:
        from capdrill.surfaces.app_server.driver import AppServerDriver

        return AppServerDriver(context, self)


SURFACE = AppServer
