"""A workspace's revision and dirty files, read without disturbing it or trusting it.

Git takes no lock here, and runs nothing that the repository's configuration names: no file
system monitor, no content filter, no transport, and no `git status` inside a submodule.
"""

import hashlib
import os
import stat
import subprocess
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from capdrill.core.jsondata import Json

# For capdrill's own commits, since a throwaway home has no identity.
GIT_AS_DRILL = "git -c user.name=Drill -c user.email=drill@example.invalid"

LISTED_FILES = 1000
HASHED_BYTES = 2**20
TIMEOUT_SECONDS = 20

# What git leaves in its folder while an operation waits to be finished.
_UNFINISHED = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase or an am",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a series of picks or reverts",
    "BISECT_LOG": "a bisect",
}
# A repository's own settings could keep git from noticing an edit.
_SETTINGS = ("core.fsmonitor=", "core.trustctime=true", "core.checkStat=default")


class _Unreadable(Exception):
    pass


@dataclass
class _Status:
    """Of a worktree, and of the repositories in it. Names are relative to the worktree."""

    head: dict[str, str] = field(default_factory=dict)
    changes: dict[str, str] = field(default_factory=dict)
    # What the index holds of a file, where that is neither the commit's nor the worktree's.
    staged: dict[str, str] = field(default_factory=dict)
    # Files that are marked assume-unchanged or skip-worktree.
    unwatched: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)

    def include(self, name: str, nested: "_Status") -> None:
        if name in self.changes:
            self.changes[name] += f" {nested.head['oid']}"
        self.changes |= {f"{name}/{inner}": status for inner, status in nested.changes.items()}
        self.staged |= {f"{name}/{inner}": held for inner, held in nested.staged.items()}
        self.unwatched += (f"{name}/{inner}" for inner in nested.unwatched)
        self.unfinished += (f"{operation} in {name}" for operation in nested.unfinished)


def workspace_state(
    path: Path, *, ignore: Collection[Path] = (), since_ns: int | None = None
) -> dict[str, Json]:
    """The data of a WORKSPACE event. Where git cannot tell, `dirty` is None and `reason` says why.

    `dirty` maps each file to its status and a digest, so that a second edit shows too. Files
    beyond LISTED_FILES share one digest, `unlisted`. With `since_ns`, `late` names what was
    written after that moment, and so may have been different at it.

    The other keys hold what that leaves out: `staged`, `unwatched`, `executable`, `stash`,
    `unfinished` operations, and whether the index or the branch is `locked`.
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
    status = _status(worktree, git_dir)
    head, changes = status.head, status.changes
    names = sorted(name for name in changes if worktree / name not in ignore)
    listed, rest = names[:LISTED_FILES], names[LISTED_FILES:]
    branch_lock = repository / f"refs/heads/{head['head']}.lock"
    locks = git_dir / "index.lock", git_dir / "HEAD.lock", branch_lock
    state: dict[str, Json] = {
        "repository": str(repository),
        "worktree": str(worktree),
        "revision": None if head["oid"] == "(initial)" else head["oid"],
        "branch": None if head["head"] == "(detached)" else head["head"],
        "dirty": {name: f"{changes[name]} {_content(worktree / name)}" for name in listed},
        "staged": _bounded(status.staged),
        "unwatched": _unwatched(
            worktree, [n for n in status.unwatched if worktree / n not in ignore]
        ),
        "executable": [name for name in listed if _is_executable(worktree / name)],
        "stash": _stash(worktree, repository),
        "unfinished": status.unfinished,
        "locked": any(map(os.path.lexists, locks)),
    }
    if rest:
        stamps = [(name, changes[name], _stamp(worktree / name)) for name in rest]
        state["unlisted"] = {"count": len(rest), "digest": _digest(ascii(stamps).encode())}
    if since_ns is not None:
        files = {name: worktree / name for name in listed} | {"HEAD": git_dir / "logs" / "HEAD"}
        state["late"] = [name for name, file in files.items() if _stamp(file)[0] > since_ns]
    return state


def _status(worktree: Path, git_dir: Path) -> _Status:
    options = "--porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all"
    arguments = *_without_filters(worktree), "status", *options.split(), "--ignore-submodules=dirty"
    status = _Status()
    status.unfinished = [what for mark, what in _UNFINISHED.items() if (git_dir / mark).exists()]
    for entry in _git(worktree, *arguments).split("\0"):
        if entry.startswith("# branch."):
            key, _, value = entry.removeprefix("# branch.").partition(" ")
            status.head[key] = value
        elif entry.startswith("? "):
            status.changes[entry[2:].rstrip("/")] = "??"
        elif entry.startswith(("1 ", "u ")):
            _, code, *held, name = entry.split(" ", 8 if entry[0] == "1" else 10)
            status.changes[name] = code
            if "." not in code:
                status.staged[name] = _digest(" ".join(held).encode())
            if entry[0] == "u" and not status.unfinished:  # as after a `git stash pop`
                status.unfinished.append("a conflict")
    submodules = []
    for entry in filter(None, _git(worktree, "ls-files", "-v", "--stage", "-z").split("\0")):
        (tag, mode, *_), name = entry.split(" ", 2), entry.partition("\t")[2]
        submodules += [name] if mode == "160000" else []
        status.unwatched += [name] if tag.islower() or tag == "S" else []
    for name in sorted({*status.changes, *submodules}):
        if nested := _git_dir_of(worktree / name):
            status.include(name, _status(worktree / name, nested))
    return status


def _git_dir_of(folder: Path) -> Path | None:
    """None for a link, and for a folder whose .git leads elsewhere: following those may loop."""
    if folder.is_symlink() or not os.path.lexists(folder / ".git"):
        return None
    top, _, git_dir = _git(folder, "rev-parse", "--show-toplevel", "--git-dir").partition("\n")
    return folder / git_dir.removesuffix("\n") if top == str(folder) else None


def _stash(worktree: Path, repository: Path) -> str | None:
    """None if other worktrees share it, since their work is not this one's."""
    if any(repository.glob("worktrees/*")):
        return None
    return _git(worktree, "for-each-ref", "--format=%(objectname)", "refs/stash").strip()


def _unwatched(worktree: Path, names: list[str]) -> dict[str, str]:
    """A sparse checkout marks every file that it leaves out, so those are not listed."""
    present = sorted(name for name in names if os.path.lexists(worktree / name))
    digests = {name: _content(worktree / name) for name in present[:LISTED_FILES]}
    return _bounded(digests | {n: ascii(_stamp(worktree / n)) for n in present[LISTED_FILES:]})


def _bounded(digests: dict[str, str]) -> dict[str, str]:
    entries = sorted(digests.items())
    listed, rest = dict(entries[:LISTED_FILES]), entries[LISTED_FILES:]
    return listed | ({"(further files)": _digest(ascii(rest).encode())} if rest else {})


def _is_executable(file: Path) -> bool:
    return not file.is_symlink() and file.is_file() and os.access(file, os.X_OK)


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
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *settings, *arguments],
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
    if done.returncode or b"could not open directory" in done.stderr:  # that is only a warning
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
