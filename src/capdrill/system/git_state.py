"""A workspace's revision and dirty files, read without disturbing it or trusting it.

Git takes no lock here, and runs nothing that the repository's configuration names: no file
system monitor, no content filter, no transport, and no `git status` inside a submodule.
"""

import hashlib
import os
import stat
import subprocess
from collections.abc import Collection
from pathlib import Path

from capdrill.core.history import Json

LISTED_FILES = 1000
HASHED_BYTES = 2**20
TIMEOUT_SECONDS = 20


class _Unreadable(Exception):
    pass


def workspace_state(
    path: Path, *, ignore: Collection[Path] = (), since_ns: int | None = None
) -> dict[str, Json]:
    """The data of a WORKSPACE event. Where git cannot tell, `dirty` is None and `reason` says why.

    `dirty` maps each file to its status and a digest, so that a second edit shows too. Files
    beyond LISTED_FILES share one digest, `unlisted`. With `since_ns`, `late` names what was
    written after that moment, and so may have been different at it.
    """
    try:
        return _read(path, ignore, since_ns)
    except _Unreadable as error:
        unknown = dict.fromkeys(("repository", "worktree", "revision", "dirty"))
        return unknown | {"reason": str(error)}


def _read(path: Path, ignore: Collection[Path], since_ns: int | None) -> dict[str, Json]:
    places = _git(path, "rev-parse", "--show-toplevel", "--git-common-dir", "--git-dir").split("\n")
    if len(places) != 4:
        raise _Unreadable("git did not name one worktree")
    worktree, repository, git_dir = ((path / place).resolve() for place in places[:3])
    head, changes = _status(worktree)
    names = sorted(name for name in changes if worktree / name not in ignore)
    listed, rest = names[:LISTED_FILES], names[LISTED_FILES:]
    state: dict[str, Json] = {
        "repository": str(repository),
        "worktree": str(worktree),
        "revision": None if head["oid"] == "(initial)" else head["oid"],
        "branch": None if head["head"] == "(detached)" else head["head"],
        "dirty": {name: f"{changes[name]} {_content(worktree / name)}" for name in listed},
    }
    if rest:
        stamps = [(name, changes[name], _stamp(worktree / name)) for name in rest]
        state["unlisted"] = {"count": len(rest), "digest": _digest(ascii(stamps).encode())}
    if since_ns is not None:
        files = {name: worktree / name for name in listed} | {"HEAD": git_dir / "logs" / "HEAD"}
        state["late"] = [name for name, file in files.items() if _stamp(file)[0] > since_ns]
    return state


def _status(worktree: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The branch headers, and each changed path's status, with those of nested repositories."""
    options = "--porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all"
    arguments = *_without_filters(worktree), "status", *options.split(), "--ignore-submodules=dirty"
    head, changes = {}, {}
    for entry in _git(worktree, *arguments).split("\0"):
        if entry.startswith("# branch."):
            key, _, value = entry.removeprefix("# branch.").partition(" ")
            head[key] = value
        elif entry.startswith("? "):
            changes[entry[2:].rstrip("/")] = "??"
        elif entry.startswith(("1 ", "u ")):
            fields = entry.split(" ", 8 if entry[0] == "1" else 10)
            changes[fields[-1]] = fields[1]
    for name in {*changes, *_submodules(worktree)}:
        nested = worktree / name
        if os.path.lexists(nested / ".git") and _is_worktree(nested):
            nested_head, nested_changes = _status(nested)
            if name in changes:
                changes[name] += f" {nested_head['oid']}"
            changes |= {f"{name}/{inner}": status for inner, status in nested_changes.items()}
    return head, changes


def _is_worktree(folder: Path) -> bool:
    """False for a link, and for a folder whose .git leads elsewhere: following those may loop."""
    return not folder.is_symlink() and _git(folder, "rev-parse", "--show-toplevel") == f"{folder}\n"


def _submodules(worktree: Path) -> list[str]:
    if not os.path.lexists(worktree / ".gitmodules"):
        return []
    entries = _git(worktree, "ls-files", "--stage", "-z").split("\0")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]


def _without_filters(worktree: Path) -> list[str]:
    """Options that blank each content filter: git has no switch for all of them."""
    keys = _git(worktree, "config", "--list", "--name-only", "-z").split("\0")
    filters = sorted({key for key in keys if key.startswith("filter.")})
    if any("=" in key for key in filters):
        raise _Unreadable("the repository has a content filter that cannot be switched off")
    return [word for key in filters for word in ("-c", f"{key}=")]


def _git(folder: Path, *arguments: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    guards = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), "-c", "core.fsmonitor=", *arguments],
            env=inherited | guards | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise _Unreadable(f"git gave no answer in {TIMEOUT_SECONDS} s") from None
    except (OSError, ValueError) as error:
        raise _Unreadable(f"git could not be started: {error}") from None
    if done.returncode:
        complaint = os.fsdecode(done.stderr).partition("\n")[0].removeprefix("fatal: ")
        raise _Unreadable(complaint or f"git ended with status {done.returncode}")
    return os.fsdecode(done.stdout)


def _content(file: Path) -> str:
    """A digest of a small file's bytes; of a large or unreadable one's time and size."""
    try:
        found = file.lstat()
        if stat.S_ISDIR(found.st_mode):
            return "folder"
        if stat.S_ISREG(found.st_mode) and found.st_size <= HASHED_BYTES:
            return _digest(file.read_bytes())
    except OSError:
        pass
    return _digest(ascii(_stamp(file)).encode())


def _stamp(file: Path) -> tuple[int, int]:
    try:
        found = file.lstat()
    except OSError:
        return 0, 0
    return found.st_mtime_ns, found.st_size


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
