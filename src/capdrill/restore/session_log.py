"""The log of recorded sessions: a history that several taps append to, and that any may tear.

Each record is one write to a file in append mode, so taps need no lock between them. A reader
skips what is not a whole record, and reports a GAP in its place. So it does where a tap's numbers
jump, and where the file is not the one that a tap without an end was writing to.
"""

import errno
import fcntl
import io
import json
import os
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.history import HISTORY_FORMAT, HISTORY_VERSION, Event, Kind
from capdrill.core.jsondata import Json, dig

MAX_RECORD = 32 * 2**20
HEADER = json.dumps({"format": HISTORY_FORMAT, "format_version": HISTORY_VERSION}).encode() + b"\n"

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
_LOST = "the tap could not write to it"
_REPLACED = "it was replaced while a tap wrote to it"


def own_files(path: Path) -> tuple[Path, Path]:
    """The log, and its mark of lost records: an empty file, which a full disk still takes."""
    log = Path(os.path.realpath(path))
    return log, log.with_name(f"{log.name}.incomplete")


class LogWriter:
    """Appends one process's events. Once it is made, no fault of the disk raises."""

    def __init__(self, path: Path) -> None:
        self._path, self._mark = own_files(path)
        self._number = int.from_bytes(os.urandom(4))
        self._started = time.monotonic()
        self._seq = 0
        self._lock = threading.RLock()
        self._file: int | None = None
        self._lost = os.path.lexists(self._mark)
        try:
            self._open()
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise InputError(f"cannot write {path}: {error.strerror}") from None

    def start(self, **data: Json) -> None:
        file = None if self._file is None else [str(self._path), os.fstat(self._file).st_ino]
        self.append(Kind.START, lock=self._number, log=file, **data)

    def append(self, kind: Kind, **data: Json) -> None:
        with self._lock:
            try:
                if self._lost:
                    self._write(Kind.GAP, {"reason": _LOST})
                self._write(kind, data)
                if self._file is not None and not _is_at(self._file, self._path):
                    stale, self._file = self._file, None
                    os.close(stale)
                    self._write(Kind.GAP, {"reason": _REPLACED})
                    self._write(kind, data)
            except (OSError, InputError) as error:
                self._note_loss(error)
            else:
                if self._lost:  # The GAP in the log says it from now on.
                    self._lost = False
                    with suppress(OSError):
                        self._mark.unlink()

    def _open(self) -> int:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        if stat.S_ISREG(os.fstat(file).st_mode):
            if not HEADER.startswith(os.pread(file, len(HEADER), 0)):
                os.close(file)
                raise InputError(f"{self._path}: not a log that this capdrill can append to")
            with suppress(OSError):  # Not every file system has modes and locks.
                os.fchmod(file, 0o600)
            with suppress(OSError):
                # Held until this process ends, however it ends: see _is_running.
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, self._number)
        self._file = file
        return file

    def _write(self, kind: Kind, data: dict[str, Json]) -> None:
        file = self._open() if self._file is None else self._file
        at = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._seq += 1
        stamped = {"at": at, "process": f"{self._number:08x}", **data}
        event = Event(self._seq, time.monotonic() - self._started, kind, stamped)
        line = json.dumps(event.to_json()).encode() + b"\n"
        size = os.fstat(file).st_size
        if size < len(HEADER):
            line = HEADER[size:] + line
        elif os.pread(file, 1, size - 1) != b"\n":
            line = b"\n" + line
        if os.write(file, line) < len(line):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _note_loss(self, error: Exception) -> None:
        with suppress(OSError):
            if self._path.is_file():
                self._mark.touch(0o600)
        if not self._lost:
            with suppress(OSError):
                os.write(2, os.fsencode(f"capdrill: {self._path} is incomplete: {error}\n"))
        self._lost = True


def _is_at(file: int, path: Path) -> bool:
    opened = os.fstat(file)
    try:
        return not stat.S_ISREG(opened.st_mode) or os.path.samestat(opened, path.stat())
    except FileNotFoundError:
        return False


def read_log(path: Path) -> Iterator[Event]:
    try:
        with path.open("rb") as file:
            text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), errors="replace")
            _check_header(path, text.readline(1000))
            found = (_event(line, number) for number, line in enumerate(_lines(text), start=2))
            here = [str(own_files(path)[0]), os.fstat(file.fileno()).st_ino]
            for event in _with_gaps(filter(None, found), here):
                yield _with_liveness(event, file.fileno())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if os.path.lexists(own_files(path)[1]):
        yield Event(0, 0, Kind.GAP, {"reason": _LOST})


def _with_gaps(events: Iterable[Event], here: list[Json]) -> Iterator[Event]:
    """`here` is the log's path and inode, as a tap notes them at its start."""
    # For each tap: its last number, and how many lines were torn by then.
    last: dict[str, tuple[int, int]] = {}
    wrote_elsewhere, torn = set(), 0
    for event in events:
        torn += event.data.get("torn") is True
        if "at" in event.data:  # a drill's history has one series of numbers for all processes
            tap, log = str(event.data.get("process")), event.data.get("log")
            seq, torn_before = last.get(tap, (0, 0))
            if event.seq - seq > 1 + torn - torn_before and event.kind is not Kind.GAP:
                yield Event(0, 0, Kind.GAP, {"reason": "records have been taken out of it"})
            last[tap] = max(seq, event.seq), torn
            if isinstance(log, list) and log[:1] == here[:1] and log != here:
                wrote_elsewhere.add(tap)
            if event.kind in (Kind.EXIT, Kind.GAP):
                wrote_elsewhere.discard(tap)
        yield event
    for tap in sorted(wrote_elsewhere):
        yield Event(0, 0, Kind.GAP, {"reason": _REPLACED, "only": tap})


def _check_header(path: Path, line: str) -> None:
    header = _parsed(line)
    version = dig(header, "format_version")
    if dig(header, "format") != HISTORY_FORMAT or type(version) is not int or version < 1:
        cause = "its first line is not a log's header" if line else "it is empty"
        raise InputError(f"{path}:1: not a log of `capdrill record`: {cause}")
    if version > HISTORY_VERSION:
        raise InputError(f"{path}:1: format {version} is newer than this capdrill reads")


def _lines(text: io.TextIOBase) -> Iterator[str]:
    """Each line, with a stand-in for one that is too long to hold."""
    while line := text.readline(MAX_RECORD):
        if len(line) == MAX_RECORD:
            while line and not line.endswith("\n"):
                line = text.readline(2**20)
            line = "too long"
        yield line


def _event(line: str, number: int) -> Event | None:
    record = _parsed(line)
    try:
        return Event.from_json(record)
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        # Taps that start together may each write the header, or each end a torn line.
        if line.isspace() or dig(record, "format") == HISTORY_FORMAT:
            return None
        return Event(0, 0, Kind.GAP, {"reason": f"line {number} is not a record", "torn": True})


def _parsed(line: str) -> Json:
    try:
        return json.loads(line)
    except (RecursionError, ValueError):
        return None


def _with_liveness(event: Event, file: int) -> Event:
    if event.kind is Kind.START and type(lock := event.data.get("lock")) is int:
        return replace(event, data={**event.data, "running": _is_running(file, lock)})
    return event


def _is_running(file: int, lock: int) -> bool:
    """A killed tap writes no EXIT, and its pid is used again. But its lock is gone."""
    try:
        fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, lock)
    except (BlockingIOError, PermissionError):
        return True
    except (OSError, OverflowError):
        return False
    fcntl.lockf(file, fcntl.LOCK_UN, 1, lock)
    return False
