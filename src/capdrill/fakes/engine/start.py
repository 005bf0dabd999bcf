"""From a command line to a probe's answer, a headless turn or a server."""

import io
import os
import select
import signal
import sys
from contextlib import suppress
from pathlib import Path

from capdrill.fakes.engine.calls import CallRecord
from capdrill.fakes.engine.defects import SWITCHES, Overridable
from capdrill.fakes.engine.invocation import Invocation
from capdrill.fakes.engine.personality import Failure, Personality
from capdrill.fakes.engine.store import FakeStore

CLOSING_SECONDS = 0.5


class FakeProcess(Overridable):
    def __init__(self, personality: Path, program: str, words: list[str]) -> None:
        self.fake = Personality(personality)
        self.line = Invocation(self.fake, program, words)
        self.kind = _kind(self.line)
        self.fake.speak(_protocol(self.line) if self.kind == "server" else "cli")
        self.record = CallRecord(self.fake, self.kind, self.line.argv)
        self.record.note(flags=self.line.flags)

    def run(self) -> int:
        """Do what the command line asks, and return the exit status."""
        try:
            _check_switches()
            status = self._dispatch()
            print(end="", flush=True)  # sys.stdout is None if the caller closed it
        except BrokenPipeError:
            # Python flushes once more at exit, and would complain then.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            status = 128 + signal.SIGPIPE
        except Failure as failure:
            self.record.note(error=str(failure))
            print(f"error: {failure}", file=sys.stderr)
            status = self.fake.data["usage_status"] if self.line.errors else 1
        finally:
            self.end_jobs()
        self.record.note(exit_status=status)
        return status

    def end_jobs(self) -> None:
        if self.fake.data.get("ends_jobs"):
            from capdrill.fakes.engine.tools import FakeTools

            for group in FakeTools.jobs:
                with suppress(ProcessLookupError):
                    os.killpg(group, signal.SIGKILL)

    def work(self) -> int:
        """Take a turn, or serve. Each surface is imported only by the process that needs it."""
        fake, line, early = self.fake, self.line, b""
        if fake.surface == "cli" and line.get("input") == "stream-json":
            early, is_all = _read_ahead()
            if is_all and b'"control_request"' not in early:
                sys.stdin = io.TextIOWrapper(io.BytesIO(early))
            else:
                fake.speak("stream-json")
                self.record.note(kind="server", surface=fake.surface)
        if fake.surface == "cli":
            from capdrill.fakes.engine.headless import HeadlessAgent

            return HeadlessAgent(fake, line, self.record).run()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda number, _: sys.exit(128 + number))
        if fake.surface == "stream-json":
            from capdrill.fakes.engine.stream_json import StreamJsonAgent

            return StreamJsonAgent(fake, line, self.record).serve(early)
        if fake.surface == "app-server":
            from capdrill.fakes.engine.app_server import AppServerAgent

            AppServerAgent(fake, line).serve()
        else:
            from capdrill.fakes.engine.acp import AcpAgent

            AcpAgent(fake, line.argv).serve()
        return 0

    def _dispatch(self) -> int:
        fake, line = self.fake, self.line
        if "help" in line.settings:
            print(line.help())
        elif line.errors:
            raise Failure(line.errors[0])
        elif self.kind != "probe":
            return self.work()
        elif "version" in line.settings:
            print(fake.data["version_line"].replace("$version", fake.version))
        elif line.spec.get("lists"):
            print(*(conversation.id for conversation in FakeStore(fake).listed()), sep="\n")
        elif "prints" in line.spec:
            print(line.spec["prints"])
        else:
            raise Failure("stdin is not a terminal")
        return 0


def _check_switches() -> None:
    """A misspelt defect would let a test pass without ever meeting it."""
    for name in SWITCHES.written():
        if name not in SWITCHES.known:
            raise Failure(f"{SWITCHES.file}: unknown defect {name!r}")


def _kind(line: Invocation) -> str:
    if "help" in line.settings or "version" in line.settings:
        return "probe"
    if _protocol(line):
        return "server"
    return "turn" if line.spec.get("headless") or "headless" in line.settings else "probe"


def _protocol(line: Invocation) -> str:
    """With --print and nobody to ask, stream-json may be for one turn only: see `work`."""
    if line.get("input") == "stream-json" and (
        "asks" in line.settings or "headless" not in line.settings
    ):
        return "stream-json"
    return "acp" if line.spec.get("serves_acp") else str(line.spec.get("serves", ""))


def _read_ahead() -> tuple[bytes, bool]:
    """The first whole lines of input, and whether the caller has closed it after them."""
    data = b""
    while select.select([0], [], [], CLOSING_SECONDS if data.endswith(b"\n") else None)[0]:
        if not (chunk := os.read(0, 2**20)):
            return data, True
        data += chunk
    return data, False
