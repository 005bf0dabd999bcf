"""The Agent Client Protocol, version 1."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from capdrill.core.jsondata import Json
from capdrill.surfaces.cli import Cli
from capdrill.surfaces.kit import Can, Driver, Fields, LaunchContext, Surface
from capdrill.surfaces.kit.config import Argv, Config, Profile
from capdrill.surfaces.kit.keys import read_command
from capdrill.surfaces.kit.surface import SERVER, given

NONE = "none"

_IDS = ("authenticate", "mode_option", "model_option")


@dataclass(frozen=True)
class Extension:
    """A vendor's own JSON-RPC method, with its parameters as a template."""

    method: str
    params: Json


@dataclass(frozen=True)
class Acp(Surface):
    native: Cli | None = None
    steer: Extension | None = None
    # Ids, where they cannot be told by themselves. "none" says that there is no such thing.
    authenticate: str = ""
    mode_option: str = ""
    model_option: str = ""

    KEYS = ("native", "steer", *_IDS)
    # What the client offers is the client's choice, so every target has these.
    PROFILES: ClassVar[Mapping[str, Profile]] = {
        "terminal": Profile("the client runs commands", Config(client=("terminal",))),
        "fs": Profile("the client reads and writes files", Config(client=("fs",))),
        "editor": Profile(
            "the client offers both terminal and fs", Config(client=("terminal", "fs"))
        ),
    }
    ADVICE = "Check that `command:` starts the agent's ACP server on stdio"
    HAS_HANDSHAKE = True

    @classmethod
    def read(cls, fields: Fields) -> Self:
        native = steer = None
        if "native" in fields:
            # The last two are let through so that `<<: *cli` can be used.
            keys = ("command", *Cli.KEYS, "install", "hooks")
            native = Cli.read(fields["native"].fields(keys, required=["command", "resume"]))
        if "steer" in fields:
            extension = fields["steer"].fields(("method", "params"), required=["method", "params"])
            steer = Extension(extension["method"].text(), extension["params"].data())
        ids = {key: fields[key].text().strip() for key in _IDS if key in fields}
        return cls(read_command(fields), native, steer, **ids)

    def features(self) -> set[Can]:
        return {*SERVER, Can.SEND_IMAGE_URI, Can.ATTACH, *given({Can.USE_VENDOR_CLI: self.native})}

    def start(self, context: LaunchContext) -> Driver:
        from capdrill.surfaces.acp.driver import AcpDriver

        return AcpDriver(context, self)

    @property
    def vendor_cli(self) -> Cli | None:
        return self.native

    def for_live(self) -> Self:
        """A login by capdrill could replace the user's own."""
        return replace(self, authenticate=NONE)

    def behind(self, launcher: Argv) -> Self:
        native = self.native and self.native.behind(launcher)
        return replace(super().behind(launcher), native=native)


SURFACE = Acp
