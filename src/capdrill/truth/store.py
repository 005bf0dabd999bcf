"""The one reader of a store: a folder with one small file for each run of each version.

    store.json
    rows/NAME.DIGEST.json                     what a row means
    runs/AGENT/SURFACE/VERSION_DAY_ID.json    a target, as in matrix.json

No run shares a file with another, so two stores merge by putting their files together.
"""

# pathlib is slow to import.
# ruff: noqa: PTH118, PTH113, PTH112

import os
from collections.abc import Iterator, Mapping

from capdrill.truth.document import MatrixError, format_of, locate, read_json, read_target
from capdrill.truth.fields import Fields
from capdrill.truth.records import TargetResult
from capdrill.truth.rows.described import KnownRows

FORMAT_VERSION = 2
# Only a run through a gateway, and the marker of a store that has one, are of the newer format.
DIRECT_FORMAT = 1
MARKER, ROWS_FOLDER, RUNS_FOLDER = "store.json", "rows", "runs"
# `load` reads a store of more runs than this agent by agent.
READ_WHOLE = 500


def store_folder(path: str | os.PathLike[str]) -> str | None:
    """A store is named by its folder, or by the store.json in it."""
    folder, name = os.path.split(path)
    if name == MARKER and os.path.isfile(path):
        return folder or os.curdir
    return os.fspath(path) if os.path.isfile(os.path.join(path, MARKER)) else None


def is_store(path: str | os.PathLike[str]) -> bool:
    return store_folder(path) is not None


def stamp(path: str | os.PathLike[str]) -> tuple[object, ...]:
    """A mark of a matrix or a store, which changes with it. It is empty if the path is unreadable.

    Of a big store it sees that a file comes or goes, but not that one is edited.
    """
    watched, files = [locate(path)], []
    try:
        if folder := store_folder(path):
            runs = os.path.join(folder, RUNS_FOLDER)
            places = [os.path.join(folder, ROWS_FOLDER)]
            for agent in _folders(runs):
                places += [os.path.join(runs, agent, it) for it in _folders(runs, agent)]
            files = [file for place in places for file in _files(place)]
            watched = [os.path.join(folder, MARKER), *places]
        stats = list(map(os.stat, watched + files if len(files) <= 2 * READ_WHOLE else watched))
    except (OSError, MatrixError):
        return ()
    return *files, *((it.st_ino, it.st_size, it.st_mtime_ns, it.st_ctime_ns) for it in stats)


def file_name(word: str) -> str:
    """Any system can hold it, it is not hidden, and it leads nowhere else."""
    from urllib.parse import quote  # slow to import

    quoted = quote(word, safe="", errors="surrogatepass")
    return "%2E" + quoted[1:] if quoted.startswith(".") else quoted or "%"


class StoreReader(Mapping[str, list[TargetResult]]):
    """A store's runs by agent. It lists the files at once, and reads an agent's when asked."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.folder = store_folder(path) or os.fspath(path)
        read_json(os.path.join(self.folder, MARKER), lambda root: format_of(root, FORMAT_VERSION))
        described = (read_json(file, _description) for file in _files(self.folder, ROWS_FOLDER))
        try:
            self._rows = KnownRows(described)
        except ValueError as error:
            raise MatrixError(str(error)) from None
        self._files: dict[str, list[str]] = {}
        self._runs: dict[str, list[TargetResult]] = {}
        surfaces = set()
        runs = os.path.join(os.path.abspath(self.folder), RUNS_FOLDER)  # noqa: PTH100
        for agent in _folders(runs):
            for surface in _folders(runs, agent):
                surfaces.add(_word(surface))
                files = self._files.setdefault(_word(agent).lower(), [])
                files += _files(runs, agent, surface)
        self.rows = self._rows.known
        self.surfaces = tuple(sorted(surfaces))
        self.file_count = sum(map(len, self._files.values()))

    def files(self, agent: str) -> list[str]:
        """An agent's files, in the order of its runs."""
        return self._files.get(agent, [])

    def __getitem__(self, agent: str) -> list[TargetResult]:
        if agent not in self._runs:
            self._runs[agent] = [read_json(file, self._run) for file in self._files[agent]]
        return self._runs[agent]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def _run(self, root: Fields) -> TargetResult:
        format_of(root, FORMAT_VERSION)
        run = read_target(root, self._rows)
        self._rows.complete(run.row_names)
        return run


def _word(name: str) -> str:
    if "%" not in name:
        return name
    from urllib.parse import unquote

    return unquote(name)


def _description(root: Fields) -> tuple[str, Fields]:
    format_of(root, FORMAT_VERSION)
    return root.get("name", str), root


def _names(folder: str) -> list[str]:
    """Hidden files are drafts, or another program's."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208
    except FileNotFoundError:  # git keeps no empty folder
        return []
    except OSError as error:
        raise MatrixError(f"{folder}: {error.strerror}") from None


def _folders(*parts: str) -> list[str]:
    folder = os.path.join(*parts)
    return [name for name in _names(folder) if os.path.isdir(os.path.join(folder, name))]


def _files(*parts: str) -> list[str]:
    folder = os.path.join(*parts)
    return [f"{folder}{os.sep}{name}" for name in _names(folder) if name.endswith(".json")]
