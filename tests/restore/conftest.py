import json
import subprocess

import pytest
from restore.story import Story


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
def story(request):
    return Story(request.param)


@pytest.fixture
def git():
    def run(folder, *arguments):
        options = ["user.name=t", "user.email=t@example.com", "commit.gpgsign=false"]
        command = ["git", *(word for option in options for word in ("-c", option)), *arguments]
        return subprocess.run(
            command, cwd=folder, check=True, capture_output=True, text=True
        ).stdout

    return run


@pytest.fixture
def repo(tmp_path, git):
    folder = tmp_path / "repo"
    folder.mkdir()
    (folder / "a.txt").write_text("one\n")
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    return folder


@pytest.fixture
def log(tmp_path):
    return tmp_path / "logs" / "agent.jsonl"


@pytest.fixture
def check(capdrill, log):
    def run(*options):
        done = capdrill("restore-check", log, "--json", *options)
        packet = json.loads(done.stdout)
        assert done.returncode == {"resume": 0, "review": 1}[packet["answer"]]
        return packet

    return run
