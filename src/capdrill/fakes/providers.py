"""The fake provider CLIs in a folder: installing them, switching defects, reading their calls."""

import compileall
import json
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.writing import write_atomically
from capdrill.targets.fakes import DEFECTS, ENGINE, defects, personality, programs, provider_names

STATE = ".capdrill-fakes"

_MARK = "#!/bin/sh\n# A fake provider CLI, written by `capdrill fakes install`.\n"


@dataclass(frozen=True)
class Call:
    """One run of a fake, or one turn of its server. docs/fakes.md explains each field."""

    provider: str
    kind: Literal["probe", "turn", "server"]
    argv: list[str]
    cwd: str
    home: str | None
    pid: int
    surface: Literal["cli", "acp", "stream-json", "app-server"] = "cli"
    flags: Mapping[str, list[str]] = field(default_factory=dict)
    stdin: str | None = None
    prompt: str | None = None
    images: list[str] = field(default_factory=list)
    asked: Literal["fresh", "resume", "latest", "new_id"] | None = None
    asked_id: str | None = None
    conversation: str | None = None
    resumed: bool = False
    history: list[str] = field(default_factory=list)
    workdir: str | None = None
    model: str | None = None
    mode: str | None = None
    reply: str | None = None
    error: str | None = None
    exit_status: int | None = None


@dataclass(frozen=True)
class FakeProviders:
    """A folder of fakes. Put `directory` on the PATH of the program under test."""

    directory: Path

    @classmethod
    def install(cls, directory: Path, model_url: str | None = None) -> "FakeProviders":
        """Installing again keeps the conversations and the calls, and switches defects off."""
        fakes = cls(directory.absolute())
        played = {name: personality(name) for name in provider_names()}
        if model_url:
            _check_url(model_url)
        for data in played.values():
            for program in programs(data):
                _check_free(fakes.directory / program)
        engine = fakes._copy_engine()
        setup = {"installed": True, "model_url": model_url, "switches": list(defects())}
        for name, data in played.items():
            path = fakes._state / name / "personality.json"
            # Not sorted: the first mode and the first format are the defaults.
            write_atomically(path, json.dumps(data | setup))
            fakes.set_defects(name)
            for program in programs(data):
                _write_launcher(fakes.directory / program, engine, path)
        return fakes

    @property
    def executables(self) -> list[Path]:
        names = (program for name in provider_names() for program in programs(personality(name)))
        return [self.directory / name for name in names]

    def calls(self, provider: str | None = None) -> list[Call]:
        """Every call so far, in the order in which they began."""
        known = {each.name for each in fields(Call)}
        paths = sorted((self._state / "calls").glob("*.json"))
        records = (json.loads(path.read_bytes()) for path in paths)
        calls = (Call(**{key: record[key] for key in known & set(record)}) for record in records)
        wanted = provider_names() if provider is None else [_provider(provider)]
        return [call for call in calls if call.provider in wanted]

    def turns(self, provider: str | None = None) -> list[Call]:
        return [call for call in self.calls(provider) if call.kind == "turn"]

    def set_defects(self, provider: str, *names: str) -> None:
        """Switch exactly these on. Processes that are already running follow too."""
        for name in names:
            if name not in defects():
                raise InputError(f"unknown defect {name!r}. {suggestion(name, defects())}")
        write_atomically(self._switches(provider), "".join(f"{name}\n" for name in names))

    @contextmanager
    def defect(self, provider: str, name: str) -> Iterator[None]:
        before = self._switches(provider).read_text().split()
        self.set_defects(provider, *before, name)
        try:
            yield
        finally:
            self.set_defects(provider, *before)

    @property
    def _state(self) -> Path:
        return self.directory / STATE

    def _switches(self, provider: str) -> Path:
        folder = self._state / _provider(provider)
        if not folder.is_dir():
            raise InputError(f"{self.directory} has no fakes: run `capdrill fakes install` first")
        return folder / "defects"

    def _copy_engine(self) -> Path:
        """The fakes must outlive a temporary install of capdrill, such as uvx makes."""
        package = self._state / "engine" / "capdrill"
        engine = package / "fakes" / "engine"
        try:
            for source, copy in {ENGINE: engine, DEFECTS: package / "_data/fakes/defects"}.items():
                copy.mkdir(parents=True, exist_ok=True)
                for file in source.glob("*.py"):
                    shutil.copy2(file, copy)
        except OSError as error:
            raise InputError(f"cannot write {self.directory}: {error.strerror}") from None
        compileall.compile_dir(engine, quiet=2)
        return engine / "__main__.py"


def _provider(name: str) -> str:
    if name not in provider_names():
        raise InputError(f"unknown provider {name!r}. {suggestion(name, provider_names())}")
    return name


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme == "http" and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"{url!r} is not a model server's URL: write http://HOST:PORT")


def _check_free(path: Path) -> None:
    """People install into ~/.local/bin, where the real CLI may be."""
    if path.is_file() and not path.is_symlink():
        with path.open("rb") as file:
            if file.read(len(_MARK)) == _MARK.encode():
                return
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists and is not one of the fakes; choose another folder")


def _write_launcher(path: Path, engine: Path, played: Path) -> None:
    python = Path(sys.executable).resolve()
    command = shlex.join(map(str, (python, "-I", "-S", engine, played, path.name)))
    write_atomically(path, f'{_MARK}exec {command} "$@"\n')
    path.chmod(0o755)
