"""From a command line to a probe's answer, a headless turn or a server."""

import io
import os
import select
import signal
import sys
import time
from pathlib import Path

from capdrill.fakes.engine.calls import CallRecord
from capdrill.fakes.engine.flags import CommandLine
from capdrill.fakes.engine.personality import Failure, Personality

SLOW_START_SECONDS = 0.4
DAEMON_SECONDS = 60
CLOSING_SECONDS = 0.5


def main(personality: Path, own_file: str | None, program: str, words: list[str]) -> int:
    fake = Personality(personality, own_file)
    line = CommandLine(fake, program, words)
    kind = _kind(line)
    fake.speak(_protocol(line) if kind == "server" else "cli")
    record = CallRecord(fake, kind, [program, *words])
    record.note(surface=fake.surface, flags=line.flags)
    try:
        fake.check_switches()
        status = _answer(fake, line) if kind == "probe" else _work(fake, line, record, words)
        print(end="", flush=True)  # sys.stdout is None if the caller closed it
    except BrokenPipeError:
        # Python flushes once more at exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        status = 128 + signal.SIGPIPE
    except Failure as failure:
        record.note(error=str(failure))
        print(f"error: {failure}", file=sys.stderr)
        status = fake.data["usage_status"] if line.errors else 1
    record.note(exit_status=status)
    return status


def _kind(line: CommandLine) -> str:
    if "help" in line.settings or "version" in line.settings:
        return "probe"
    if _protocol(line):
        return "server"
    return "turn" if line.spec.get("headless") or "headless" in line.settings else "probe"


def _protocol(line: CommandLine) -> str:
    """With --print and nobody to ask, stream-json may be for one turn only: see _work."""
    if line.get("input") == "stream-json" and (
        "asks" in line.settings or "headless" not in line.settings
    ):
        return "stream-json"
    return "acp" if line.spec.get("serves_acp") else str(line.spec.get("serves", ""))


def _answer(fake: Personality, line: CommandLine) -> int:
    if "help" in line.settings:
        print(line.help())
    elif line.errors:
        raise Failure(line.errors[0])
    elif "version" in line.settings:
        print(fake.data["version_line"].replace("$version", fake.version))
    elif line.spec.get("lists"):
        from capdrill.fakes.engine.store import Store

        print(*(conversation.id for conversation in Store(fake).listed()), sep="\n")
    elif "prints" in line.spec:
        print(line.spec["prints"])
    else:
        raise Failure("stdin is not a terminal")
    return 0


def _work(fake: Personality, line: CommandLine, record: CallRecord, words: list[str]) -> int:
    """Each surface is imported only by the process that needs it."""
    if line.errors:
        raise Failure(line.errors[0])
    _misbehave(fake)
    argv, early = [line.command.split()[0], *words], b""
    if fake.surface == "cli" and line.get("input") == "stream-json":
        early, is_all = _read_ahead()
        if is_all and b'"control_request"' not in early:
            sys.stdin = io.TextIOWrapper(io.BytesIO(early))
        else:
            fake.speak("stream-json")
            record.note(kind="server", surface=fake.surface)
    if fake.surface == "cli":
        from capdrill.fakes.engine import headless

        return headless.run(fake, line, record)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    if fake.surface == "stream-json":
        from capdrill.fakes.engine import stream_json

        return stream_json.Agent(fake, line, record, argv).serve(early)
    if fake.surface == "app-server":
        from capdrill.fakes.engine import app_server

        app_server.Agent(fake, line, argv).serve()
    else:
        from capdrill.fakes.engine import acp

        acp.Agent(fake, argv).serve()
    return 0


def _read_ahead() -> tuple[bytes, bool]:
    """The first whole lines of input, and whether the caller has closed it after them."""
    data = b""
    while select.select([0], [], [], CLOSING_SECONDS if data.endswith(b"\n") else None)[0]:
        if not (chunk := os.read(0, 2**20)):
            return data, True
        data += chunk
    return data, False


def _misbehave(fake: Personality) -> None:
    """The defects of the process as a whole."""
    if fake.has("slow"):
        time.sleep(SLOW_START_SECONDS)
    if fake.has("crashes"):
        print("panic: index out of range", file=sys.stderr, flush=True)
        os._exit(70)
    while fake.has("floods"):
        sys.stdout.write(("flood " * 200 + "\n") * 50)
    while fake.has("never-reads"):
        time.sleep(1)
    if fake.has("leaves-daemon"):
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
        daemon = ["sleep", str(DAEMON_SECONDS)]
        os.posix_spawnp("sleep", daemon, os.environ, file_actions=quiet, setsid=True)
