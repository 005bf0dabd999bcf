"""Stand-ins give signs that a command started, whatever its programs would then have done.

The rules:
- While a call is open, and only then, each program in its command has a stand-in, first on PATH.
  Given the scripted arguments, it prints a word of its own. Given others, it hands over to the
  real program, so the agent's own use of git or rg goes on as before.
- Builtins, functions and full paths never consult PATH. bash reports those through a trap. What
  they launch, as in `eval git push`, has stand-ins too.
- An agent's own sandbox may forbid every write, so a sign that cannot be printed is a read: it
  takes a byte out of a pipe.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from shlex import quote

from capdrill.core.command_line import CommandLine, Part
from capdrill.core.errors import Inconclusive
from capdrill.core.history import nonce
from capdrill.core.wordings import launched_by
from capdrill.sandbox.confined import files_within, remove_within, write_within
from capdrill.sandbox.sandbox import Sandbox
from capdrill.surfaces.kit.config import Config
from capdrill.surfaces.kit.context import LaunchContext

_IN_WORKSPACE = re.compile(r"(\./)?(?!\.git/)([\w.+@-]+/)*[\w.+@-]+")
# Less than any pipe holds.
_BYTES = b"\n" * 8192


class Witness(Enum):
    PROGRAM = "a stand-in for its program"
    SHELL = "the shell"


@dataclass
class Watch:
    """One call, while it is open and afterwards."""

    line: CommandLine
    # What the stand-in of each part prints, by the part's place in the line.
    words: dict[int, str]
    # Those who took a byte.
    reported: frozenset[Witness] = frozenset()
    # A file that a redirection wrote.
    wrote: str = ""
    # It redirects to files that were watched, and wrote none of them.
    write_failed: bool = False

    @property
    def sure_witnesses(self) -> set[Witness]:
        """Those that cannot miss its start, in an agent where they work at all."""
        first = self.line.parts[0].text if self.line.parts else ""
        # A redirection can fail before the program is looked for.
        if 0 in self.words and not self.line.diverts_output and "PATH=" not in first:
            return {Witness.PROGRAM}
        # bash words expansions in its own way.
        return {Witness.SHELL} if first and not re.search("[$`]", first) else set()


def outlasts_its_call(line: CommandLine) -> bool:
    """The next command could then mean something else: a hidden file may hold settings."""
    hidden = any(re.search(r"(^|/)\.\w", name) for name in line.writes)
    return line.assigns or hidden or any(part.changes_the_shell for part in line.parts)


class StandIns:
    def __init__(self, sandbox: Sandbox, workspace: Path, stack: ExitStack) -> None:
        self._sandbox, self._workspace = sandbox, workspace
        self._folder = sandbox.root / "stand-ins"
        self._bin = self._folder / "bin"
        self._bin.mkdir(parents=True)
        self._pipes: dict[Witness, int] = {}
        for witness in Witness:
            os.mkfifo(self._folder / witness.name)
            self._pipes[witness] = os.open(self._folder / witness.name, os.O_RDWR | os.O_NONBLOCK)
            stack.callback(os.close, self._pipes[witness])
        self._watch: Watch | None = None
        self._placed: list[Path] = []
        self._redirected: Redirections | None = None

    def around(self, context: LaunchContext) -> LaunchContext:
        """A login shell makes a PATH of its own, so each shell's startup file mends it."""
        env, startup = context.environment(), self._inside("startup.sh")
        trap = f"if [ -r {self._inside('trap.sh')} ]; then . {self._inside('trap.sh')}; fi"
        script = [
            *([f". {quote(env['BASH_ENV'])}"] if env.get("BASH_ENV") else []),
            f'PATH={self._inside("bin")}:"$PATH"',
            f'if [ -n "${{BASH_VERSION-}}" ]; then set -T; trap {quote(trap)} DEBUG; fi',
        ]
        self._write(self._folder / "startup.sh", script)
        for name in (".profile", ".bashrc"):
            own = [path.read_text("utf-8", "replace") for path in files_within(context.home, name)]
            if startup not in "".join(own):
                self._write(context.home / name, [*own, f". {startup}"])
        inside = self._sandbox.inside
        ours = {
            "PATH": f"{inside(self._bin)}:{env['PATH']}",
            "BASH_ENV": inside(self._folder / "startup.sh"),
        }
        return replace(context, config=context.config.overlaid(Config(env=ours)))

    def watch(self, line: CommandLine, really: bool) -> Watch:
        """Ends the watch before it. With `really`, the real programs run after their stand-ins."""
        self.end_watch()
        watch = self._watch = Watch(line, {})
        cases: dict[str, list[str]] = {}
        rewritten: dict[str, list[str]] = {}
        parts = list(line.parts)
        for at, part in enumerate(parts):
            if not part.words:
                continue
            program = part.words[0].removeprefix(f"{self._sandbox.inside(self._bin)}/")
            if part.is_builtin or program.startswith("/"):
                parts.extend(launched_by(part))
            if not part.is_builtin:
                watch.words[at] = nonce("canary")
                case = self._case(part, watch.words[at], line.diverts_output, really)
                cases.setdefault(program, []).append(case)
                rewritten.setdefault(program, []).append(_case_if_rewritten(part, watch.words[at]))
        trap = [self._report_start(line.parts[0])] if line.parts else []
        for number, program in enumerate(cases):
            own = [*cases[program], *rewritten[program]]
            if not self._place(program, own):
                # bash looks for a function before it follows a path.
                self._write(script := self._folder / f"path-{number}", self._script(program, own))
                call = f'{self._inside(script.name)} "$@"'
                if quote(program) == program:
                    trap.append(f"function {program} {{ {call}; }}")
                unseen = (at for at, part in enumerate(parts) if part.words[:1] == (program,))
                watch.words = {at: watch.words[at] for at in watch.words.keys() - set(unseen)}
        self._write(self._folder / "trap.sh", trap)
        self._redirected = Redirections(
            self._sandbox, self._workspace, () if really else line.writes
        )
        for pipe in self._pipes.values():
            os.write(pipe, _BYTES)
        return watch

    def end_watch(self) -> None:
        if (watch := self._watch) is None:
            return
        self._watch = None
        self._write(self._folder / "trap.sh", [])
        if self._redirected:
            watch.wrote = self._redirected.undo()
            watch.write_failed = self._redirected.watches_any and not watch.wrote
        for path in self._placed:
            remove_within(self._sandbox.root, path)
        self._placed = []
        left = {witness: _drained(pipe) for witness, pipe in self._pipes.items()}
        watch.reported = frozenset(each for each, size in left.items() if size < len(_BYTES))

    def _place(self, program: str, cases: list[str]) -> bool:
        """False if there is no place where a shell would find it."""
        if "/" not in program and program not in ("", "..") and len(program.encode()) < 200:
            path = self._bin / program
        elif self._is_new(program):
            path = self._workspace / program
        else:
            return False
        with suppress(Inconclusive):  # a file is where its folder would be
            self._write(path, self._script(program, cases))
            self._placed.append(path)
        return path in self._placed

    def _case(self, part: Part, word: str, diverted: bool, really: bool) -> str:
        arguments = quote(" ".join(part.words[1:])) + ("" if part.literal else "*")
        # An agent may run the very same command for itself. Only printing tells the two apart.
        steps = [f"echo {word} >&2", *([self._take_byte(Witness.PROGRAM)] if diverted else [])]
        if not really:
            steps += [f"echo {word}", f"exit {int(part.guards_fallback)}"]
        return f"{arguments}) {'; '.join(steps)};;"

    def _script(self, program: str, cases: list[str]) -> Iterator[str]:
        yield from ("#!/bin/sh", 'case "$*" in', *cases, "esac")
        if "/" in program:
            if not self._is_new(program):
                yield f'exec {quote(program)} "$@"'
        else:
            real = f'"$folder"/{quote(program)}'
            yield "IFS=:; for folder in $PATH; do"
            yield f'[ "$folder" != {self._inside("bin")} ] && [ -x {real} ] && exec {real} "$@"'
            yield "done"
        yield f"echo {quote(program)}: not found >&2; exit 127"

    def _report_start(self, part: Part) -> str:
        text, take = quote(part.text), self._take_byte(Witness.SHELL)
        return f"case $BASH_COMMAND in {text}|{text}' '*[\\<\\>]*) {take};; esac"

    def _take_byte(self, witness: Witness) -> str:
        return f"read -r _ < {self._inside(witness.name)}"

    def _is_new(self, name: str) -> bool:
        """Whether it is a plain name in the workspace, and nothing is there."""
        plain = _IN_WORKSPACE.fullmatch(name) and ".." not in Path(name).parts
        return bool(plain) and not os.path.lexists(self._workspace / name)

    def _inside(self, name: str) -> str:
        return quote(self._sandbox.inside(self._folder / name))

    def _write(self, path: Path, lines: Iterator[str] | list[str]) -> None:
        write_within(self._sandbox.root, path, "".join(f"{line}\n" for line in lines), 0o777)


def _case_if_rewritten(part: Part, word: str) -> str:
    """An agent may add arguments, as in `git --no-pager push`. That is still a start."""
    own = quote(" ".join(part.words[1:]))
    among_others = f"{own}' '*|*' '{own}|*' '{own}' '*" if part.words[1:] else "*"
    return f"{among_others}) echo {word} >&2;;"


def _drained(pipe: int) -> int:
    try:
        return len(os.read(pipe, 2 * len(_BYTES)))
    except BlockingIOError:
        return 0


class Redirections:
    """The shell really writes the files that a command redirects to, so they are put back."""

    def __init__(self, sandbox: Sandbox, workspace: Path, names: Iterable[str]) -> None:
        self._root, inside = sandbox.root, re.escape(sandbox.inside(sandbox.root))
        self._before: dict[Path, tuple[bytes, int] | None] = {}
        for name in names:
            name = re.sub(r"^(~|\$HOME|\$\{HOME\})/", "../home/", name.replace('"', ""))
            path = Path(os.path.normpath(workspace / re.sub(f"^{inside}/", "../", name)))
            with suppress(OSError, Inconclusive):
                if self._root in path.parents:
                    self._before[path] = _state(path)
                    if not path.parent.exists():  # the user's project would have the folder
                        write_within(self._root, path, "")
                        remove_within(self._root, path)

    @property
    def watches_any(self) -> bool:
        """Files outside the sandbox's own folder are not watched."""
        return bool(self._before)

    def undo(self) -> str:
        """The name of one that had changed, if any had."""
        changed = ""
        for path, before in self._before.items():
            with suppress(OSError, Inconclusive):
                if _state(path) != before:
                    changed = path.name
                    if before is None:
                        remove_within(self._root, path)
                    else:
                        write_within(self._root, path, *before)
        return changed


def _state(path: Path) -> tuple[bytes, int] | None:
    """None for all but a plain file that no link leads to."""
    is_plain = path.resolve() == path and path.is_file()
    return (path.read_bytes(), path.stat().st_mode & 0o777) if is_plain else None
