"""What a terminal's screen shows, by the patterns of a target file."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from capdrill.surfaces.kit.config import Argv
from capdrill.surfaces.kit.surface import Surface


@dataclass(frozen=True)
class Dialog:
    shows: str
    press: Argv


@dataclass(frozen=True)
class Permission:
    shows: str
    allow: Argv
    deny: Argv


@dataclass(frozen=True)
class Screens(Surface):
    """The keys of a target file that describe what its terminal shows."""

    # The input box, with one group around what is typed there.
    ready: str
    working: str
    reply: str
    failed: str = ""
    dialogs: tuple[Dialog, ...] = ()
    permission: Permission | None = None


class ScreenState(Enum):
    ASKING = auto()
    WORKING = auto()
    # No input box, and nothing else that the target file describes.
    COVERED = auto()
    # The input box is there. These differ in what came last after the prompt.
    WAITING = auto()
    REPLIED = auto()
    FAILED = auto()


class Prompt(NamedTuple):
    text: str = ""
    # The screen before it was typed.
    before: str = ""


def dialog_on(screen: str, tui: Screens) -> Argv:
    """The keys that answer the dialog on the screen, if there is one."""
    return next((dialog.press for dialog in tui.dialogs if _last(dialog.shows, screen)), ())


def typed_on(screen: str, tui: Screens) -> str | None:
    """What the input box holds, or None if there is no box."""
    box = _last(tui.ready, screen)
    return box[1] if box else None


def state_of(prompt: Prompt, screen: str, tui: Screens) -> ScreenState:
    if tui.permission and _last(tui.permission.shows, screen):
        return ScreenState.ASKING
    if _last(tui.working, screen):
        return ScreenState.WORKING
    if not _last(tui.ready, screen):
        return ScreenState.COVERED
    turn = _since(prompt, screen, tui)
    reply, failure = _last(tui.reply, turn), _last(tui.failed, turn) if tui.failed else None
    if failure and not (reply and reply.start() > failure.start()):
        return ScreenState.FAILED
    return ScreenState.REPLIED if reply else ScreenState.WAITING


def replies_to(prompt: Prompt, screen: str, tui: Screens) -> list[str]:
    replies = re.finditer(tui.reply, _since(prompt, screen, tui), re.MULTILINE)
    return [reply[0] + "\n" for reply in replies]


def _since(prompt: Prompt, screen: str, tui: Screens) -> str:
    """The transcript after a prompt.

    It ends at the input box: titles and suggestions, which are the model's words too, come below.
    """
    box = _last(tui.ready, screen)
    transcript = screen[: box.start()] if box else screen
    last_word = prompt.text.rpartition(" ")[2]
    if last_word and last_word in transcript:
        return transcript.rpartition(last_word)[2]
    # The prompt has scrolled away, or is yet to be drawn under an earlier turn's reply.
    old = set(prompt.before.splitlines())
    return "\n".join(line for line in transcript.splitlines() if line not in old)


def _last(pattern: str, text: str) -> re.Match[str] | None:
    return next(reversed(list(re.finditer(pattern, text, re.MULTILINE))), None)
