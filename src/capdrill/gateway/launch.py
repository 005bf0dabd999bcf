"""From the command that the user typed to what a sandbox needs to run it. Nothing is started."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.jsondata import dig
from capdrill.core.places import user_home
from capdrill.sandbox import runtimes
from capdrill.sandbox.mounts import interpreter_of, is_private, program_mounts
from capdrill.sandbox.sandbox import SYSTEM_PATH
from capdrill.targets.fakes import personality, programs, provider_names

_PROJECT_MARKS = ("package.json", "pyproject.toml")
_NODE_SCRIPTS = (".js", ".mjs", ".cjs")
_PROGRAM_FOLDERS = (".", "bin", ".bin", "node_modules/.bin", ".venv/bin")


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    # None where the user's own directory must stay hidden.
    cwd: Path | None
    path: tuple[Path, ...]
    mounts: frozenset[Path]


def find_launch(command: Sequence[str], extra_mounts: Iterable[Path] = ()) -> Launch:
    cwd = None if is_private(Path.cwd()) else Path.cwd()
    argv = _with_interpreter([_expanded(word, absolute=cwd is None) for word in command])
    files = [file for word in argv if (file := _file_in(word))]
    projects = {project for file in files if (project := _project_of(file))}
    nodes = [runtimes.node()] if any(map(_needs_newer_node, projects)) else []
    at = _place_of_program(argv)
    program = nodes[0] if nodes and argv[at] == "node" else _executable(argv[at])
    argv[at] = str(program)
    runnable = [*nodes, program, *filter(None, [interpreter_of(program)])]
    mounts = {mount for file in (*runnable, *files) for mount in program_mounts(file)}
    for mount in extra_mounts:
        if not mount.exists():
            raise InputError(f"--mount {mount}: no such file or folder")
        mounts.add(mount.resolve())
    mounts |= projects | ({cwd} if cwd else set())
    return Launch(tuple(argv), cwd, tuple(each.parent for each in runnable), frozenset(mounts))


def provider_programs(mounts: Iterable[Path]) -> set[Path]:
    """The real CLIs that a gateway could find, in the system's folders or in what it can see."""
    names = [name for provider in provider_names() for name in programs(personality(provider))]
    folders = [mount / folder for mount in mounts for folder in _PROGRAM_FOLDERS]
    folders += map(Path, (*SYSTEM_PATH, "/usr/local/sbin", "/usr/sbin"))
    found = (shutil.which(folder / name) for folder in folders for name in names)
    return {Path(program).resolve() for program in found if program}


def _expanded(word: str, absolute: bool) -> str:
    file = _file_in(word)
    if file and absolute:
        return word.removesuffix(_value_of(word)) + str(file)
    return word


def _value_of(word: str) -> str:
    return word.partition("=")[2] if word.startswith("-") else word


def _file_in(word: str) -> Path | None:
    """`dist/index.js` and `--config=a.toml` name a file. A bare word such as `start` does not."""
    name = _value_of(word)
    try:
        return Path(name).absolute() if re.search("[./]", name) and Path(name).is_file() else None
    except OSError:  # too long to be a name
        return None


def _with_interpreter(argv: list[str]) -> list[str]:
    script = _file_in(argv[0])
    if script is None:
        return argv
    if os.access(script, os.X_OK) and interpreter_of(script):
        return [str(script), *argv[1:]]
    if script.suffix in _NODE_SCRIPTS:
        return ["node", *argv]
    return [sys.executable, *argv] if script.suffix == ".py" else argv


def _place_of_program(argv: Sequence[str]) -> int:
    """After `env A=1 B=2`, if the command starts so."""
    if Path(argv[0]).name != "env":
        return 0
    return next((at for at, word in enumerate(argv) if at and not re.search("^-|=", word)), 0)


def _executable(word: str) -> Path:
    if found := shutil.which(word):
        return Path(found).absolute()
    if word == "node":
        return runtimes.node()
    if Path(word).exists():
        raise InputError(f"the gateway's command {word!r} is not executable")
    hint = " Give the command as separate words, without quotes." if " " in word else ""
    raise InputError(f"the gateway's command {word!r} is neither a file nor on PATH.{hint}")


def _project_of(file: Path) -> Path | None:
    """A script in dist/ also reads what lies beside dist/."""
    for folder in file.resolve().parents:
        if not is_private(folder) and any((folder / mark).is_file() for mark in _PROJECT_MARKS):
            return folder
    return None


def _needs_newer_node(project: Path) -> bool:
    """Whether its package.json asks for a Node that only capdrill's own can give."""
    try:
        wanted = dig(json.loads((project / "package.json").read_bytes()), "engines", "node")
    except (OSError, ValueError):
        return False
    oldest = re.search(r"\d+", str(wanted or ""))
    return bool(oldest and int(oldest[0]) >= runtimes.OLDEST_NODE)


def local_paths(launch: Launch) -> Iterator[tuple[str, str]]:
    """Each path of this machine that the gateway could mention, and what a report says instead."""
    yield str(user_home()), "~"
    for mount in launch.mounts:
        yield str(mount), f"[{mount.name}]"
