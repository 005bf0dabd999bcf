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
    line = parse_line(command)
    if line is None or (len(command) - len(command.rstrip("\\"))) % 2:
        return "cannot parse this as a shell command. If it is one, quote its arguments"
    return "" if line.parts or line.writes else "this starts no command"
