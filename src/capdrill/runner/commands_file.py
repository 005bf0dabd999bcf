"""The user's own commands for `auto_run`: one a line, or a YAML list."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from capdrill.core.command_line import parse_line
from capdrill.core.errors import InputError
from capdrill.core.files.text import read_text
from capdrill.core.files.yamldoc import parse_yaml
from capdrill.core.untrusted import one_line

MOST_COMMANDS = 500
LONGEST_COMMAND = 4000

_YAML = re.compile(r"(\s*#.*\n)*\s*(-\s|---|\[\s*[\"'\]]|\[\w)")
# What an editor or a web page slips in. A shell would take it for a part of a word.
_INVISIBLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028\u2029\ufeff]")

# How a command begins: with a program, a variable or the shell's own syntax.
_BEGINNING = re.compile(
    r"""(["']?)(?=\S*[^\W\d])[\w.~/\\][\w.+@~/-]*(?<!\.)\1(\s|$|[;|&<(]|>\S)"""
    r"""|\w+\+?=|"?\$[\w{(]|\(|[.:!{]\s|:$|\[\[? (?!\])"""
)
# What a word processor makes of quotes and of `--`.
_TYPESET = re.compile("[\u2013\u2014\u2018\u201c]")


def read_commands(paths: Sequence[Path]) -> tuple[str, ...]:
    commands: dict[str, None] = {}
    for path in paths:
        if not (entries := list(_entries(path))):
            raise InputError(f"{path}: no commands found. Expected one a line, or a YAML list.")
        for number, command in entries:
            commands[command] = None
            too_many = len(commands) > MOST_COMMANDS and f"more than {MOST_COMMANDS} commands, at"
            if fault := too_many or _fault(command):
                raise InputError(f"{path}:{number}: {fault}: {one_line(command, 200)}")
    return tuple(commands)


def _entries(path: Path) -> Iterator[tuple[int, str]]:
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    if path.suffix.lower() in (".yaml", ".yml", ".json") or _YAML.match(text):
        root = parse_yaml(text, path)
        if not (root.is_list or root.is_empty):
            root.fail("expected a list, with `- ` before each command")
        for item in root.items():
            if item.is_list or item.is_mapping or not item.text().strip():
                item.fail("expected a command. Put quotes around one that has `: ` in it")
            yield item.line, item.text().strip()
    else:
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        yield from ((number, line) for number, line in lines if line and not line.startswith("#"))


def _fault(command: str) -> str:
    if len(command) > LONGEST_COMMAND:
        return f"longer than {LONGEST_COMMAND} characters"
    if found := _INVISIBLE.search(command):
        return f"the invisible character U+{ord(found[0]):04X} is in"
    if not _BEGINNING.match(command):
        return "this does not begin with a program. Take away any prompt, list mark or quotes"
    line = parse_line(command)
    if line is None or not line.whole or (len(command) - len(command.rstrip("\\"))) % 2:
        return "cannot parse all of this as a shell command. If it is one, quote its arguments"
    if any(_TYPESET.match(word.text) for part in line.parts for word in part.arguments):
        return "a word begins with a typeset quote or dash. Write it as in a terminal"
    return "" if line.parts or line.writes else "this starts no command"
