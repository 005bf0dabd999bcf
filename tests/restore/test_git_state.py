import os
import time

from capdrill.sandbox import git_state
from capdrill.sandbox.git_state import workspace_state


def test_names_the_revision_and_every_dirty_file(repo, git):
    odd = os.fsdecode(b"new dir/caf\xe9\n.txt")
    (repo / "new dir").mkdir()
    (repo / odd).write_text("x")
    (repo / "a.txt").unlink()
    state = workspace_state(repo / "new dir")
    assert (state["repository"], state["worktree"]) == (str(repo / ".git"), str(repo))
    assert state["revision"] == git(repo, "rev-parse", "HEAD").strip()
    assert list(state["dirty"]) == ["a.txt", odd]


def test_a_second_edit_shows_and_a_touch_does_not(repo):
    (repo / "a.txt").write_text("two\n")
    before = workspace_state(repo)
    os.utime(repo / "a.txt", (1, 1))
    assert workspace_state(repo) == before
    (repo / "a.txt").write_text("six\n")
    assert workspace_state(repo) != before


def test_an_edit_beyond_the_listed_files_shows(repo, monkeypatch):
    monkeypatch.setattr(git_state, "LISTED_FILES", 1)
    for name in "bc":
        (repo / name).write_text("x")
    before = workspace_state(repo)
    (repo / "c").write_text("longer")
    assert workspace_state(repo)["unlisted"] != before["unlisted"]


def test_a_linked_worktree_belongs_to_its_repository(repo, git, tmp_path):
    git(repo, "worktree", "add", "../other")
    state = workspace_state(tmp_path / "other")
    assert (state["repository"], state["worktree"]) == (str(repo / ".git"), str(tmp_path / "other"))


def test_no_commit_is_known_and_no_repository_or_git_is_not(tmp_path, git, monkeypatch):
    assert "not a git repository" in workspace_state(tmp_path)["reason"]
    git(tmp_path, "init")
    state = workspace_state(tmp_path)
    assert (state["revision"], state["dirty"]) == (None, {})
    monkeypatch.setenv("PATH", "/nowhere")
    assert workspace_state(tmp_path)["dirty"] is None


def test_runs_nothing_from_the_configuration_and_leaves_the_index(repo, git, tmp_path):
    inner = repo / "inner"
    git(repo, "clone", ".", "inner")
    git(repo, "submodule", "add", "./inner", "inner")
    git(repo, "commit", "-m", "Nest")
    for folder in (repo, inner):
        ran = f"touch {tmp_path}/ran; cat"
        git(folder, "config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
        git(folder, "config", f"filter.{folder.name}.clean", ran)
        git(folder, "config", f"filter.{folder.name}.required", "true")
        (folder / ".git/info/attributes").write_text(f"*.txt filter={folder.name}\n")
        (folder / "a.txt").write_text("two\n")
    os.utime(repo / ".gitmodules", (1, 1))  # A plain `git status` would now rewrite the index.
    index = (repo / ".git/index").read_bytes()
    assert list(workspace_state(repo)["dirty"]) == ["a.txt", "inner/a.txt"]
    assert not (tmp_path / "ran").exists()
    assert (repo / ".git/index").read_bytes() == index
    git(repo, "status")
    assert (tmp_path / "ran").exists()


def test_names_what_was_written_after_a_moment(repo, git):
    moment = time.time_ns() - 10**9
    os.utime(repo / ".git/logs/HEAD", (1, 1))
    assert workspace_state(repo, since_ns=moment)["late"] == []
    git(repo, "commit", "--allow-empty", "-m", "Late")
    (repo / "b.txt").write_text("x")
    assert workspace_state(repo, since_ns=moment)["late"] == ["b.txt", "HEAD"]
