"""The interactive terminal: the patterns by which to read its screen, and its keys."""

from dataclasses import dataclass
from typing import Self

from capdrill.core.files.yamldoc import Doc
from capdrill.surfaces.kit import Can, Driver, Fields, LaunchContext, Surface, read_argv
from capdrill.surfaces.kit.config import Argv
from capdrill.surfaces.kit.keys import IdSource, read_command, read_id_source, read_pattern
from capdrill.surfaces.kit.surface import given

_FLAGS = ("resume", "allow")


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
class Tui(Surface):
    # The input box, with one group around what is typed there.
    ready: str
    working: str
    reply: str
    quit: str
    failed: str = ""
    interrupt: Argv = ("esc",)
    dialogs: tuple[Dialog, ...] = ()
    permission: Permission | None = None
    session_id: IdSource | None = None
    resume: Argv = ()
    # Flags for a start in which the client's consent is enough to run a command.
    allow: Argv = ()

    REQUIRED = ("ready", "working", "reply", "quit")
    KEYS = (*REQUIRED, *_FLAGS, "failed", "interrupt", "dialogs", "permission", "session_id")
    NOT_LIVE = "its screen could not be kept, and its dialogs would change your settings"

    @classmethod
    def read(cls, fields: Fields) -> Self:
        source = read_id_source(fields["session_id"]) if "session_id" in fields else None
        if source and not source.files:
            fields["session_id"].fail("a terminal has no output to search: add `files:`")
        dialogs = fields["dialogs"].items() if "dialogs" in fields else []
        asks = _answered(fields["permission"], "allow", "deny") if "permission" in fields else None
        return cls(
            command=read_command(fields),
            ready=_screen(fields["ready"], group_around="what is typed"),
            working=_screen(fields["working"]),
            reply=_screen(fields["reply"]),
            quit=fields["quit"].text().strip() or fields["quit"].fail("say what to type to leave"),
            failed=_screen(fields["failed"]) if "failed" in fields else "",
            interrupt=_keys(fields["interrupt"]) if "interrupt" in fields else cls.interrupt,
            dialogs=tuple(Dialog(s, *keys) for s, keys in (_answered(d, "press") for d in dialogs)),
            permission=Permission(asks[0], *asks[1]) if asks else None,
            session_id=source,
            **{key: read_argv(fields[key]) for key in _FLAGS if key in fields},
        )

    def features(self) -> set[Can]:
        """A screen has no exact end of turn, and no status."""
        by_keys = {Can.PERMIT: self.permission, Can.RESUME: self.resume and self.session_id}
        return given(by_keys) | {Can.CANCEL}

    def start(self, context: LaunchContext) -> Driver:
        from capdrill.surfaces.tui.driver import TuiDriver

        return TuiDriver(context, self)


def _answered(doc: Doc, *answers: str) -> tuple[str, list[Argv]]:
    parts = doc.fields(("shows", *answers), required=("shows", *answers))
    return _screen(parts["shows"]), [_keys(parts[answer]) for answer in answers]


def _screen(doc: Doc, group_around: str = "") -> str:
    if read_pattern(doc, group_around).search(""):
        doc.fail("the pattern matches a blank screen")
    return doc.text()


def _keys(doc: Doc) -> Argv:
    return read_argv(doc) or doc.fail("name at least one key")


SURFACE = Tui
