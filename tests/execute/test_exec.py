"""`capdrill exec`, with fakes for agents."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

pytestmark = pytest.mark.sandbox

EXAMPLES = Path(__file__).parents[2] / "examples"
EXEC = [sys.executable, "-m", "capdrill", "exec"]


def write(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def contents(top):
    return {path: path.is_file() and path.read_bytes() for path in top.rglob("*")}


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "project", {"main.js": "old", "node_modules/left-pad/index.js": "old"})
    return tmp_path / "project"


@pytest.fixture
def sh(capdrill, project):
    def run(script, *options, agents="fake:codex", **more):
        return capdrill(
            "exec", *agents.split(), *options, "--", "sh", "-c", script, cwd=project, **more
        )

    return run


@pytest.mark.parametrize(
    ("example", "command"), [("exec-node", ["npm", "test"]), ("exec-shell", ["sh", "test.sh"])]
)
@pytest.mark.parametrize(
    "agents",
    ["fake:codex fake:claude", pytest.param("codex/cli claude-code", marks=pytest.mark.wide)],
)
def test_the_examples_pass(capdrill, example, command, agents):
    done = capdrill("exec", *agents.split(), "--", *command, cwd=EXAMPLES / example)
    assert done.returncode == 0, done.stdout + done.stderr


def test_streams_and_status_are_the_commands(sh):
    done = sh("cat; echo err >&2; exit 7", input="in\n")
    assert (done.returncode, done.stdout, done.stderr) == (7, "in\n", "err\n")


def test_all_can_be_changed_inside_and_nothing_changes_here(sh, project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        before, port = contents(project.parent), server.getsockname()[1]
        done = sh(
            "set -e; echo new > main.js; echo new > node_modules/left-pad/index.js\n"
            "mkdir node_modules/.cache; echo new > ../beside; cat node_modules/*/index.js; pwd\n"
            f"! curl -s http://127.0.0.1:{port}; git status -s"
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[:2] == ["new", str(project)]
    assert contents(project.parent) == before


def test_secrets_are_hidden_unless_they_are_named(sh, project):
    hidden = (".env", ".npmrc", ".git/config", "secrets/db.txt", "server.key", "../beside.txt")
    write(project, dict.fromkeys(hidden, "hush") | {".mocharc.json": "{}", ".env.test": "named"})
    done = sh(
        "grep -rl hush ..; env | grep hush; cat .mocharc.json .env.test; echo $A $B; exit 1",
        *("--mount", ".env.test", "--env", "A=given", "--env", "B"),
        env=os.environ | {"TOKEN": "hush", "B": "passed"},
    )
    assert done.stdout == "{}namedgiven passed\n"
    assert "the copy lacked .env, .npmrc, server.key, secrets/db.txt," in done.stderr


def test_only_the_plain_files_that_were_named_come_back(sh, project, tmp_path):
    write(project, {"out/earlier.xml": "earlier", "../outside.txt": "hush"})
    done = sh(
        f"mkdir -p out/a/.git; cd out; echo 1 > a/r.xml; ln -s {tmp_path}/outside.txt link\n"
        "touch a/.git/x; cd ..; echo 2 > node_modules/r.txt; echo new > main.js; exit 1",
        *("--keep", "out", "--keep", "node_modules/r.txt", "--keep", "absent"),
    )
    kept = {str(it.relative_to(project)): text for it, text in contents(project).items() if text}
    assert kept == {
        "out/earlier.xml": b"earlier",
        "out/a/r.xml": b"1\n",
        "node_modules/r.txt": b"2\n",
        "main.js": b"old",
        "node_modules/left-pad/index.js": b"old",
    }
    assert not (project / "out/a/.git").exists()
    assert done.returncode == 1
    assert "no file to keep at absent" in done.stderr


def test_the_projects_tools_and_packages_work(sh, project):
    write(project.parent, {"sibling/index.js": "console.log('sibling')"})
    (project.parent / "node_modules").mkdir()
    (project.parent / "node_modules/sibling").symlink_to("../sibling")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    done = sh(
        """node -e 'require("sibling")'; .venv/bin/python -c 'import sys; print(sys.prefix)'"""
    )
    assert done.stdout.split() == ["sibling", f"{project}/.venv"], done.stderr


def test_a_title_takes_no_answer_and_a_cleared_environment_does_no_harm(sh):
    done = sh(
        """url=$CAPDRILL_MODEL_URL/_capdrill
        curl -so /dev/null $url/script -d '[{"say": "one"}, {"say": "two"}]'
        echo "$CAPDRILL_AGENTS"
        start=$(command -v $(echo "$CAPDRILL_AGENTS" | cut -d'"' -f4))
        for turn in 1 2; do echo hello | env -i $start run | grep -oE 'one|two|Scripted'; done
        curl -s $url/requests""",
        agents="fake:honest/cli",
    )
    agents, *replies, requests = done.stdout.splitlines()
    assert list(json.loads(agents)) == ["fake:honest"]
    assert replies == ["one", "two"], done.stderr
    assert sorted(it["side"] for it in json.loads(requests)) == [False, False, True, True]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_output_streams_and_a_signal_reaches_the_command(project, number):
    script = "trap 'echo caught; exit 9' INT TERM; echo ready; sleep 60 & wait"
    command = [*EXEC, "fake:codex", "--", "sh", "-c", script]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.stdout.read() == "caught\n"
    assert process.returncode == 9


def test_at_a_terminal_the_command_has_one_and_ctrl_c_ends_it(project):
    script = "test -t 0 -a -t 1 && read line && echo got $line && exec sleep 60"
    child = pexpect.spawn(EXEC[0], [*EXEC[1:], "fake:codex", "--", "sh", "-c", script], cwd=project)
    child.sendline("this")
    child.expect("got this", timeout=120)
    child.sendintr()
    child.expect(pexpect.EOF, timeout=120)
    child.close()
    assert child.exitstatus == 130


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fake:codex npm test", "name agents, then --"),
        ("-- npm test", "name agents, then --"),
        ("fake:codex --keep ../x -- true", "--keep takes a path below"),
        ("fake:codex --keep . -- true", "--keep takes a path below"),
        ("fake:codex --mount absent -- true", "there is no"),
        ("fake:codex --env ABSENT -- true", "--env takes"),
        ("fake:honest fake:no-fork -- true", "both need"),
    ],
)
def test_bad_input_is_refused(capdrill, project, words, cause):
    done = capdrill("exec", *words.split(), cwd=project)
    assert done.returncode == 2
    assert cause in done.stderr


def test_the_home_is_no_project(capdrill, tmp_path):
    done = capdrill("exec", "fake:codex", "--", "true", cwd=tmp_path, env={"HOME": tmp_path})
    assert done.returncode == 2
    assert "start it in a project" in done.stderr
