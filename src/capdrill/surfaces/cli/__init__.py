"""The headless command line: one process for each turn, and flags to say which conversation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from capdrill.surfaces.kit import Can, Driver, Fields, LaunchContext, Surface, read_argv
from capdrill.surfaces.kit.config import Argv
from capdrill.surfaces.kit.keys import IdSource, read_command, read_id_source
from capdrill.surfaces.kit.surface import NOT_IN_RECIPE, given

_FLAGS = ("resume", "latest", "fork", "session_id_flag", "image", "other_model", "allow")
_FOR_ONE_DRILL = ("attach", "stream", "list")


@dataclass(frozen=True)
class Cli(Surface):
    """`command` has slots for ${session}, ${options} and ${prompt}."""

    # Patterns for the executable, where it is not on the install's PATH. The first match wins.
    program: tuple[str, ...] = ()
    session_id: IdSource | None = None
    resume: Argv = ()
    latest: Argv = ()
    fork: Argv = ()
    session_id_flag: Argv = ()
    image: Argv = ()
    other_model: Argv = ()
    # Nobody can be asked, so this is how a caller allows the shell tool.
    allow: Argv = ()
    modes: Mapping[str, Argv] = field(default_factory=dict)
    attach: Argv = field(default=(), metadata=NOT_IN_RECIPE)
    # Flags that ask for every event.
    stream: Argv = field(default=(), metadata=NOT_IN_RECIPE)
    # A whole command, which prints the ids of all sessions.
    list: Argv = field(default=(), metadata=NOT_IN_RECIPE)
    # By transport.
    mcp: Mapping[str, Argv] = field(default_factory=dict, metadata=NOT_IN_RECIPE)

    KEYS = ("program", "session_id", "modes", "mcp", *_FLAGS, *_FOR_ONE_DRILL)

    @classmethod
    def read(cls, fields: Fields) -> Self:
        modes = fields["modes"].entries() if "modes" in fields else {}
        mcp = fields["mcp"].fields(("stdio", "http")) if "mcp" in fields else {}
        return cls(
            command=read_command(fields),
            program=fields["program"].texts() if "program" in fields else (),
            session_id=read_id_source(fields["session_id"]) if "session_id" in fields else None,
            modes={mode: read_argv(flags) for mode, flags in modes.items()},
            mcp={transport: read_argv(flags) for transport, flags in mcp.items()},
            **{key: read_argv(fields[key]) for key in _FLAGS + _FOR_ONE_DRILL if key in fields},
        )

    def features(self) -> set[Can]:
        by_flags = {
            Can.SEND_IMAGE: self.image,
            Can.SET_MODE: self.modes,
            Can.SET_MODEL: self.other_model,
            Can.RESUME_LATEST: self.latest,
            Can.CHOOSE_ID: self.session_id_flag,
            Can.FORK: self.fork,
            Can.ATTACH: self.attach,
            Can.LIST: self.list,
            Can.PASS_MCP: self.mcp,
        }
        return given(by_flags) | {
            *(Can.CANCEL, Can.PERMIT, Can.TELL_ENDING, Can.TELL_EXIT_STATUS),
            *(Can.RESUME, Can.RESUME_ELSEWHERE, Can.USE_VENDOR_CLI),
        }

    def start(self, context: LaunchContext) -> Driver:
        from capdrill.surfaces.cli.driver import CliDriver

        return CliDriver(context, self)

    def behind(self, launcher: Argv) -> Self:
        listing = self.list and (*launcher, *self.list)
        return replace(super().behind(launcher), program=(), list=listing)

    def for_live(self) -> Self:
        """The user's home holds their own sessions too, so no id is taken from its files."""
        return replace(self, session_id=None) if self.session_id and self.session_id.files else self

    def live_features(self) -> set[Can]:
        comes_back = self.resume if self.for_live().session_id else self.latest
        by_flags = {Can.RESUME: comes_back, Can.RESUME_LATEST: self.latest, Can.PERMIT: self.allow}
        return given(by_flags) | {Can.CANCEL}


SURFACE = Cli
