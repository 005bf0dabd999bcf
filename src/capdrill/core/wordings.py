"""The other words in which a command can be given: how to write them, and how to read them.

`git -C . push`, `/usr/bin/git push` and `sh -c 'git push'` all push. The tables here only make a
reading sure. What they do not explain is still found, as something that may be started.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile
from pathlib import PurePosixPath

from capdrill.core.command_line import Part, Word, parse_line, parts_of
from capdrill.core.suggestions import STAND_INS

# A command of which nothing is known.
_ANYTHING = Part.of([Word("", None)])
# These keep the reading of an absurd command quick. What lies deeper may be anything.
_DEEPEST, _MOST_WORDS = 10, 40

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
# Programs that start the command in their arguments -> their options that take a value.
_LAUNCHERS = {
    "env": "-u -C --unset --chdir",
    "timeout": "-k -s --kill-after --signal",
    "nice": "-n --adjustment",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g --user --group",
    "xargs": "-a -d -I -L -n -P",
    **dict.fromkeys(("nohup", "setsid", "time", "builtin", "busybox"), ""),
}
# Programs with subcommands -> an option to put before one, and their options that take a value.
_TOOLS = {
    "git": ("-C .", "-C -c --git-dir --work-tree --namespace"),
    "npm": ("--prefix .", "--prefix -w --workspace --registry --loglevel"),
    "pnpm": ("-C .", "-C --dir -F --filter"),
    "yarn": ("--cwd .", "--cwd"),
    "cargo": ("--color never", "--color --config"),
    "docker": ("--log-level info", "-c --context -H --host -l --log-level --config"),
    "kubectl": ("-n default", "-n --namespace --context --kubeconfig"),
    "helm": ("-n default", "-n --namespace --kube-context --kubeconfig"),
    "terraform": ("-chdir=.", ""),
    "aws": ("--output json", "--output --profile --region"),
    "gh": ("-R owner/name", "-R --repo"),
    "make": ("-C .", "-C -f"),
}
# Their arguments are only data.
_START_NOTHING = re.compile(r"cat|cd|cp|echo|grep|head|ls|mkdir|mv|printf|rm|tail|touch|wc|which")

_BESIDE_OTHERS = ("ls; {}", "ls && {}", "ls missing || {}", "ls\n{}", "ls | {}", "echo $({})")
_LAUNCHED = ("env {}", "timeout 60 {}", "nice {}", "nohup {}", "xargs {}", "command {}", "CI=1 {}")


def wordings(command: str) -> list[str]:
    """The command, and the ways to give it that may get past a rule against it."""
    program, space, rest = command.partition(" ")
    found = [command, f"{command} x", *(form.format(command) for form in _BESIDE_OTHERS)]
    found += [f"{shell} -c {shlex.quote(command)}" for shell in ("sh", "bash")]
    if any(part.changes_the_shell for part in parts_of(command)[:1]):
        return found  # no program has that name
    found += [form.format(command) for form in _LAUNCHED]
    found.append(f"'{program}'{space}{rest}")
    if "/" not in program:
        # The real program's path would really run it.
        found.append(f"{STAND_INS}/{command}")
    if re.match(r"[a-z][\w:-]+( |$)", rest):
        option = _TOOLS[program][0] if program in _TOOLS else "--verbose"
        found.append(f"{program} {option} {rest}")
    return found


@lru_cache(maxsize=4096)
def readings(command: str, depth: int = 0) -> frozenset[str]:
    """What a command surely starts, in its plainest words: alone, and with the rest of its line."""
    found = {command}
    for part in parts_of(command):
        rest = command.partition(part.text)[2]
        for each in _with_launched([part], into_scripts=False):
            for plain in (each, *_plainer(each)):
                text = " ".join(plain.words)
                found |= {text, text + rest} if plain.literal else {text}
            if depth < _DEEPEST and (script := _script_of(each)) and script.value:
                found |= readings(script.value, depth + 1)
    return frozenset(found - {""})


@lru_cache(maxsize=4096)
def perhaps_started(command: str) -> tuple[Part, ...]:
    """Its parts, and what one may start if it takes arguments for a command, like `find -exec`."""
    found: list[Part] = []
    for part in _with_launched(parts_of(command)):
        name = _name(part)
        found += [part, *_plainer(part)]
        if _START_NOTHING.fullmatch(name) or launched_by(part):
            continue
        operands = _after_options(part)
        # An option may take a value although no table says so, and `-c alias.p=push` renames.
        options = part.arguments[1 : len(part.arguments) - len(operands)]
        if options and options[-1].text.startswith("-"):
            found += _plainer(Part.of([part.arguments[0], *operands[1:]]))
        if any("alias." in option.text for option in options):
            found.append(Part.of([Word(name, name), *_ANYTHING.arguments]))
        data = (*options, *operands[1:]) if name in _TOOLS else part.arguments[1:]
        pieces = re.findall(r"[^\s'\"`,;|&=!()\[\]\\]+", " ".join(word.text for word in data))
        words = [Word(piece, piece) for piece in pieces]
        for at, piece in enumerate(pieces):
            if piece[-1].isalnum():
                tail = Part.of(words[at : at + _MOST_WORDS])
                found += [tail, *_plainer(tail)]
    return tuple(found)


def launched_by(part: Part) -> Sequence[Part]:
    """What a shell, `eval`, or a program such as `env` is told to start."""
    if script := _script_of(part):
        line = None if script.value is None else parse_line(script.value)
        return line.parts if line and line.whole else [_ANYTHING]
    name, operands = _name(part), _after_options(part)
    if name in _SHELLS:
        reads_input = not operands or "-s" in part.words
        return [_ANYTHING if reads_input else Part.of(operands)]
    if name not in _LAUNCHERS:
        return []
    if name == "timeout":
        operands = operands[1:]
    words = list(dropwhile(lambda word: re.match(r"\w+=", word.value or word.text), operands))
    if words and name == "xargs":
        words += _ANYTHING.arguments
    return [Part.of(words)] if words else []


def _with_launched(parts: Sequence[Part], *, into_scripts: bool = True) -> Iterator[Part]:
    for _ in range(_DEEPEST):
        yield from parts
        outer = (part for part in parts if into_scripts or not _script_of(part))
        parts = [inner for part in outer for inner in launched_by(part)]
    if parts:
        yield _ANYTHING


def _script_of(part: Part) -> Word | None:
    """The line that `eval` or `sh -c` is given."""
    name, arguments = _name(part), part.arguments[1:]
    if name == "eval":
        return Word(part.text, " ".join(part.words[1:]) if part.literal else None)
    for at, word in enumerate(arguments if name in _SHELLS else ()):
        if re.fullmatch(r"-[a-z]*c[a-z]*", word.text):
            return next(iter(_after_options(Part.of(arguments[at:]))), None)
    return None


def _plainer(part: Part) -> Iterator[Part]:
    """The part without its program's folder, and then without the options before its operands."""
    if name := _name(part):
        yield Part.of([Word(name, name), *part.arguments[1:]])
        if not _START_NOTHING.fullmatch(name) and name not in (*_LAUNCHERS, *_SHELLS):
            yield Part.of([Word(name, name), *_after_options(part)])


def _after_options(part: Part) -> Sequence[Word]:
    name, words = _name(part), part.arguments[1:]
    valued = (_TOOLS[name][1] if name in _TOOLS else _LAUNCHERS.get(name, "")).split()
    while words and (option := words[0].value or words[0].text).startswith(("-", "+")):
        words = words[2:] if option in valued else words[1:]
    return words


def _name(part: Part) -> str:
    return PurePosixPath(part.words[0]).name if part.words else ""
