"""Replays a page of the manual: saves its files, runs its commands, and checks what it shows.

A block is a file if the text before it ends with the file's name in backticks and a colon. In a
`console` block, a command must exit with 0 unless the next one is `echo $?`, and `...` stands for
any lines, or within a line for any text.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from capdrill.core.places import DATA

_FILE_NAME = re.compile(r"`([\w./-]+\.\w+)`:\Z")
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


@dataclass
class File:
    name: str
    text: str


@dataclass
class Command:
    line: str
    shown: str
    status: int = 0


def sections(text):
    """The title of each main section that has a command -> its files and commands, in order."""
    found, steps, before = {}, [], ""
    tokens = MarkdownIt().parse(text)
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and token.tag in ("h1", "h2"):
            steps = found.setdefault(tokens[at + 1].content, [])
        elif token.type == "inline":
            before = token.content
        elif token.type == "fence":
            if token.info == "console":
                steps += _commands(token.content)
            elif name := _FILE_NAME.search(before):
                steps.append(File(name[1], token.content))
            before = ""
    return {title: steps for title, steps in found.items() if Command in map(type, steps)}


def page_sections(page):
    return sections((DATA / "docs" / page).read_text("utf-8"))


def _commands(block):
    unprompted, *parts = _COMMAND.split(block)
    assert not unprompted, f"output without a command: {unprompted}"
    commands = []
    for line, shown in zip(parts[::2], parts[1::2], strict=True):
        if line == "echo $?":
            commands[-1].status = int(shown)
        else:
            commands.append(Command(line, shown))
    return commands


def shows(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return bool(re.fullmatch(pattern, "".join(f"{it.rstrip()}\n" for it in printed.splitlines())))


def replay(steps, folder):
    """As in a clone: the committed reports are there, and capdrill is on PATH."""
    (folder / "reports").symlink_to(DATA / "reports")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for step in steps:
        if isinstance(step, File):
            (folder / step.name).parent.mkdir(exist_ok=True)
            (folder / step.name).write_text(step.text, "utf-8")
            continue
        done = subprocess.run(
            ["sh", "-c", step.line],
            cwd=folder,
            # Unbuffered, the two streams come in the order in which a terminal shows them.
            env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        told = f"$ {step.line}\n{done.stdout}"
        assert done.returncode == step.status, f"exit {done.returncode}, not {step.status}:\n{told}"
        assert shows(step.shown, done.stdout), f"the page shows\n{step.shown}\nbut it was\n{told}"
