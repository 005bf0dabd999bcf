"""The command: where it reads the workspace, and how it words the packet."""

from contextlib import suppress

import pytest
import typer
from restore.story import Story

from capdrill.cli.restore_check import command
from capdrill.core.history import Kind
from capdrill.matrix.evidence import history_text
from capdrill.sandbox.git_state import workspace_state


@pytest.fixture
def check(tmp_path, capsys):
    def run(story):
        (tmp_path / "log").write_text(history_text(story.events))
        with suppress(typer.Exit):
            command(tmp_path / "log")
        return capsys.readouterr().out

    return run


def turn_in(story, folder):
    return story.turn().add(
        Kind.WORKSPACE, session="s", path=str(folder), **workspace_state(folder)
    )


def reopen(story, folder, method="session/resume"):
    return story.add(Kind.EXIT).start().call(method, story.options(), cwd=str(folder))


@pytest.mark.parametrize("method", ["session/load", "session/resume"])
def test_another_worktree_is_a_change_until_a_turn_completes_there(check, repo, git, method):
    other = repo.with_name("other")
    git(repo, "worktree", "add", str(other))
    story = reopen(turn_in(Story(), repo), other, method)
    text = check(story)
    assert "review" in text.splitlines()
    assert f"The worktree was {repo} and is now {other}." in text
    assert check(turn_in(story, other)).endswith("\nresume\n")


def test_a_subfolder_is_no_change(check, repo):
    (repo / "sub").mkdir()
    assert check(reopen(turn_in(Story(), repo), repo / "sub")).endswith("\nresume\n")


@pytest.mark.parametrize("folder", ["/no/such/folder", ".", "/\0"])
def test_a_folder_that_cannot_be_read_is_unknown(check, repo, folder, monkeypatch):
    monkeypatch.chdir(repo)
    assert "state now is unknown" in check(reopen(turn_in(Story(), repo), folder))


@pytest.mark.parametrize(("version", "name"), [(1, "request id 3"), (2, "message id m3")])
def test_the_text_says_what_an_id_names(check, version, name):
    text = check(Story(version).turn().send("session/prompt", prompt=[{"text": "more"}]))
    assert f"last accepted ({name}): go" in text
    assert "not known to be accepted (request id 4): more" in text


def test_a_clients_name_does_not_read_as_an_instruction(check):
    story = Story().send("initialize", sessionId=None, clientInfo={"name": "me"}).turn()
    assert 'the client named "me" owns the next action' in check(story)
