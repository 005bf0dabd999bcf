"""What a surface declares: its keys in a target file, its driver, and what it can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import ClassVar, Self

from capdrill.surfaces.kit.config import Argv, Profile
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.surfaces.kit.keys import Fields, read_command
from capdrill.surfaces.kit.session import Driver


class Can(Enum):
    """The means to try something. Whether the agent then does it is for a drill to find out."""

    CANCEL = "cancel a turn"
    PERMIT = "allow or deny a command"
    ANSWER = "answer a question with once or always, or leave it open"
    PASS_MCP = "pass an MCP server"
    SHARE_PROCESS = "hold two sessions in one process"
    LIST = "ask for a list of sessions"
    ATTACH = "attach a file"
    TELL_ENDING = "tell exactly when and how a turn ended"
    TELL_EXIT_STATUS = "read a turn's exit status"
    HANG_UP = "close the input of a long-lived agent"
    SEND_MID_TURN = "send input during a turn"
    SEND_IMAGE = "send a picture"
    SEND_IMAGE_URI = "send a picture's address beside it"
    TELL_MODE = "read a session's mode"
    SET_MODE = "choose a mode"
    SET_MODEL = "choose a model"
    SET_EFFORT = "choose a reasoning effort"
    APPEND_SYSTEM = "append text to the system prompt"
    TELL_SETTINGS = "read the settings of a resumed session"
    RESUME = "resume a session"
    RESUME_ELSEWHERE = "resume from another directory"
    RESUME_LATEST = "ask for the latest session"
    CHOOSE_ID = "choose a session's id"
    FORK = "ask for a fork"
    USE_VENDOR_CLI = "start the vendor's own CLI"
    # These come from the target file and the run, whatever the surface.
    USE_UNKNOWN_MODEL = "name an unknown model (`unknown_model:`)"
    USE_HOOKS = "configure hooks (`hooks:`)"
    START_OTHER = "start a second agent"
    START_OLDER = "start an older version (--upgrade-from)"


# What every long-lived protocol has the means for.
LONG_LIVED = frozenset(
    {
        *(Can.CANCEL, Can.PERMIT, Can.TELL_ENDING, Can.SEND_MID_TURN, Can.SEND_IMAGE),
        *(Can.RESUME, Can.RESUME_ELSEWHERE, Can.FORK, Can.SET_MODEL, Can.HANG_UP),
        *(Can.SET_EFFORT, Can.APPEND_SYSTEM, Can.TELL_SETTINGS),
    }
)
# And one that has modes, and a client that can be asked.
FULL_PROTOCOL = LONG_LIVED | {Can.TELL_MODE, Can.SET_MODE, Can.ANSWER, Can.PASS_MCP}
# And one whose process serves many sessions.
SERVER = FULL_PROTOCOL | {Can.SHARE_PROCESS, Can.LIST}

# Marks a field that only the drill of its own rows uses. To add one leaves other results valid.
NOT_IN_RECIPE = {"in_recipe": False}


def given(means: Mapping[Can, object]) -> set[Can]:
    return {can for can, found in means.items() if found}


@dataclass(frozen=True)
class Surface(ABC):
    """An instance is what one target file says of this surface. Its fields make the recipe."""

    command: Argv

    # Its keys besides `command`, and those of them that a target file must give.
    KEYS: ClassVar[tuple[str, ...]] = ()
    REQUIRED: ClassVar[tuple[str, ...]] = ()
    # Profiles that every target has on this surface.
    PROFILES: ClassVar[Mapping[str, Profile]] = {}
    # What to try when the driver cannot start.
    ADVICE: ClassVar[str] = ""
    # The agent says its version in a handshake, and is not asked with --version.
    HAS_HANDSHAKE: ClassVar[bool] = False
    # Why --live is refused, if it is.
    NOT_LIVE: ClassVar[str] = ""

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(read_command(fields))

    @abstractmethod
    def features(self) -> set[Can]: ...

    @abstractmethod
    def start(self, context: LaunchContext) -> Driver: ...

    def command_in(self, context: LaunchContext) -> Argv:
        """The command, with its program as one install has it."""
        return self.command

    @property
    def vendor_cli(self) -> "Surface | None":
        """Another program in the same install, to try a session's id on."""
        return None

    def behind(self, launcher: Argv) -> Self:
        """With each command handed to another program, as to the engine of a fake."""
        return replace(self, command=(*launcher, *self.command))

    def for_live(self) -> Self:
        """As it may be used in the user's own home."""
        return self

    def live_features(self) -> set[Can]:
        return self.features()
