"""The seven fake CLIs, called with the command lines that a gateway sends."""

import base64
import hashlib
import json
import shlex
import subprocess
import time
import uuid
from pathlib import Path

import pytest

from capdrill.targets.fakes import provider_names

pytestmark = pytest.mark.sandbox

# Provider -> its command line, and the words for "by id" and for "latest".
LINES = {
    "claude": (
        "claude -p --output-format stream-json --include-partial-messages --verbose {} -- {}",
        "--resume {}",
        "--continue",
    ),
    "codex": ("codex exec {} --json --skip-git-repo-check -- {}", "resume {}", "resume --last"),
    "agy": ("agy {} --print {}", "--conversation {}", "--continue"),
    "grok": ("grok {} -p={}", "--resume {}", "--continue"),
    "vibe": ("vibe {} -p={} --agent accept-edits", "--resume {}", "--continue"),
    "devin": ("devin -p {} -- {}", "--resume {}", "--continue"),
    "cursor-agent": ("cursor-agent --print {} -- {}", "--resume {}", "--continue"),
}


@pytest.fixture
def start(fake_providers, tmp_path):
    """Start a fake by its full path, so that no real CLI can answer in its place."""

    def popen(line, cwd=tmp_path):
        program, *words = shlex.split(line)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [fake_providers.directory / program, *words], cwd=cwd, text=True, **pipes
        )

    return popen


@pytest.fixture
def run(start):
    def finish(line, stdin="", **options):
        process = start(line, **options)
        output = process.communicate(stdin, timeout=30)
        return subprocess.CompletedProcess(line, process.returncode, *output)

    return finish


def events(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def wait_for_turn(fakes):
    deadline = time.monotonic() + 30
    while not any(turn.conversation for turn in fakes.turns()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_every_provider_is_tried_here():
    assert sorted(LINES) == provider_names()


@pytest.mark.parametrize("provider", LINES)
def test_id_and_latest_reach_their_conversations(provider, fake_providers, run, tmp_path):
    line, by_id, latest = LINES[provider]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    run(line.format("", "a1"))
    run(line.format("", "b1"))
    first = fake_providers.turns()[0].conversation
    run(line.format(by_id.format(first), "a2"))
    if provider != "vibe":  # Its latest is that of any directory.
        run(line.format("", "c1"), cwd=elsewhere)
    done = run(line.format(latest, "a3"))

    turns = [turn for turn in fake_providers.turns(provider) if turn.cwd == str(tmp_path)]
    assert [(turn.asked, turn.resumed, turn.history) for turn in turns] == [
        ("fresh", False, []),
        ("fresh", False, []),
        ("resume", True, ["a1"]),
        ("latest", True, ["a1", "a2"]),
    ]
    assert (turns[-1].conversation, turns[-1].exit_status) == (first, 0)
    assert turns[-1].reply in done.stdout


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("claude -p --frobnicate -- hi", 1, "--frobnicate"),
        ("claude -p --output-format stream-json -- hi", 1, "requires --verbose"),
        ("claude -p --output-format yaml -- hi", 1, "invalid value 'yaml'"),
        ("claude -p --session-id gw-123 -- hi", 1, "valid UUID"),
        ("claude -p --allowed-tools Read hi", 1, "No prompt"),
        (f"codex exec resume {uuid.UUID(int=1)} -- hi", 1, "No conversation found"),
        ("codex exec resume --last --sandbox read-only -- hi", 2, "--sandbox"),
        ("codex exec --full-auto -- hi", 2, "--full-auto"),
        ("codex exec -C missing -- hi", 1, "No such directory"),
        ("codex exec -i missing.png -- hi", 1, "cannot read the image"),
        ("codex exec one two", 2, "'two'"),
        ("codex fork --last hi", 1, "not a terminal"),
        ("agy --print hi --model", 2, "a value is required"),
        ("grok -p=hi --resume ../../personality", 1, "No conversation found"),
        ("grok -p=hi --continue", 1, "No conversation found"),
        ("vibe -p=hi --agent nobody", 1, "unknown mode"),
        ("devin -p --resume x --continue -- hi", 2, "cannot be used with"),
        ("cursor-agent --print --force=yes -- hi", 1, "--force=yes"),
    ],
)
def test_a_bad_call_is_refused_and_logged(line, status, cause, fake_providers, run):
    done = run(line)
    [call] = fake_providers.calls()
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in done.stderr
    assert cause in call.error
    assert (call.exit_status, call.conversation) == (status, None)


@pytest.mark.parametrize(
    ("provider", "flag"), [("claude", "--no-session-persistence"), ("codex", "--ephemeral")]
)
def test_a_turn_that_is_not_stored_cannot_be_resumed(provider, flag, fake_providers, run):
    line, by_id, _ = LINES[provider]
    assert run(line.format(flag, "one")).returncode == 0
    done = run(line.format(by_id.format(fake_providers.turns()[0].conversation), "two"))
    assert done.returncode == 1
    assert "No conversation found" in done.stderr


def test_the_vendors_own_faults(fake_providers, run, tmp_path):
    assert run("codex exec resume gw-123 -- hi").returncode == 0
    assert not fake_providers.turns("codex")[0].resumed

    chosen = f"claude -p --session-id {uuid.UUID(int=7)} -- hi"
    assert run(chosen).returncode == 0
    assert "already in use" in run(chosen).stderr

    (elsewhere := tmp_path / "elsewhere").mkdir()
    run("vibe -p=there", cwd=elsewhere)
    run("vibe --continue -p=here")
    assert fake_providers.turns("vibe")[-1].history == ["there"]


def test_each_vendor_tells_the_id_in_its_own_way(fake_providers, run):
    claude = events(run("claude -p --output-format stream-json --verbose -- hi"))
    codex = events(run("codex exec --json -- -", stdin="hi"))
    grok = events(run("grok -p=hi --output-format json"))
    run("vibe -p=hi")
    [meta] = Path.home().glob(".vibe/logs/session/session_*_*_*/meta.json")
    told = [
        claude[-1]["session_id"],
        codex[0]["thread_id"],
        grok[0]["sessionId"],
        json.loads(meta.read_text())["session_id"],
    ]
    assert told == [turn.conversation for turn in fake_providers.turns()]
    assert meta.parent.name.endswith(told[-1][:8])


def test_the_log_has_what_the_child_was_given(fake_providers, run, tmp_path):
    (tmp_path / "a.png").write_bytes(b"picture")
    (tmp_path / "sub").mkdir()
    run("codex exec -m big -c sandbox_mode='\"workspace-write\"' -C sub -i a.png -- -", "é $id")
    source = {"media_type": "image/png", "data": base64.b64encode(b"picture").decode()}
    content = [{"type": "text", "text": "look"}, {"type": "image", "source": source}]
    run(
        "claude -p --input-format stream-json --output-format stream-json --verbose",
        json.dumps({"type": "user", "message": {"role": "user", "content": content}}),
    )
    codex, claude = fake_providers.turns()
    assert (codex.stdin, codex.prompt, claude.prompt) == ("é $id", "é $id", "look")
    assert (codex.cwd, codex.workdir) == (str(tmp_path), str(tmp_path / "sub"))
    assert (codex.model, codex.mode, codex.flags["--model"]) == ("big", "workspace-write", ["big"])
    assert codex.images == claude.images == [hashlib.sha256(b"picture").hexdigest()]


def test_probes_and_turns_at_once_are_all_logged(fake_providers, start):
    lines = [f"{name} {probe}" for name in LINES for probe in ("--version", "mcp --help")]
    lines += [LINES[name][0].format("", name) for name in LINES]
    for process in [start(line) for line in lines]:
        process.communicate(timeout=60)
        assert process.returncode == 0
    assert sorted(turn.prompt for turn in fake_providers.turns()) == provider_names()
    assert [call.kind for call in fake_providers.calls()].count("probe") == 14


def test_defects_switch_on_for_one_provider_and_off_again(fake_providers, run):
    run("devin -p -- one")
    with fake_providers.defect("devin", "silently-fresh"):
        assert run("devin -p --continue -- two").returncode == 0
    with fake_providers.defect("devin", "empty-output"):
        assert run("devin -p --continue -- three").stdout == ""
        assert run("agy --print other").stdout
    assert run("devin -p --continue -- four").stdout
    histories = [turn.history for turn in fake_providers.turns("devin")]
    assert histories == [[], [], ["two"], ["two", "three"]]


@pytest.mark.parametrize(("defect", "status"), [("error-exit-0", 0), ("turn-fails", 1)])
def test_a_failed_turn(defect, status, fake_providers, run):
    fake_providers.set_defects("claude", defect)
    done = run("claude -p --output-format json -- hi")
    assert done.returncode == status
    assert events(done)[0]["is_error"] is True


@pytest.mark.parametrize(("defects", "early"), [((), True), (("output-at-exit",), False)])
def test_output_before_a_kill(defects, early, fake_providers, scripted_model, start):
    scripted_model.run("touch running; while [ -e running ]; do sleep 0.02; done")
    fake_providers.set_defects("codex", *defects)
    process = start("codex exec --json --sandbox workspace-write -- hi")
    wait_for_turn(fake_providers)
    marker = Path(fake_providers.turns()[0].workdir, "running")
    while not marker.exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    marker.unlink()
    assert ("thread.started" in process.communicate()[0]) == early
    assert fake_providers.turns()[0].exit_status is None


def test_a_hang_ends_when_it_is_switched_off(fake_providers, start):
    with fake_providers.defect("agy", "hang"):
        process = start("agy --print hi")
        wait_for_turn(fake_providers)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)
    assert "Fake agy reply" in process.communicate(timeout=30)[0]


@pytest.mark.parametrize(("defects", "late"), [((), False), (("output-after-sigterm",), True)])
def test_output_after_sigterm(defects, late, fake_providers, start):
    fake_providers.set_defects("claude", "hang", *defects)
    process = start("claude -p --output-format stream-json --verbose -- hi")
    assert "init" in process.stdout.readline()
    process.terminate()
    assert ('"result"' in process.communicate(timeout=30)[0]) == late
    assert process.returncode == 143


def test_a_running_server_follows_its_switches(fake_providers, start):
    server = start("devin acp")

    def can_load():
        request = {"id": 1, "method": "initialize", "params": {"protocolVersion": 1}}
        print(json.dumps(request), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())["result"]["agentCapabilities"]["loadSession"]

    assert can_load()
    with fake_providers.defect("devin", "no-load"):
        assert not can_load()
    assert can_load()
    server.communicate(timeout=30)


def test_with_a_model_the_history_and_tool_results_reach_it(scripted_model, run, tmp_path):
    scripted_model.say("first answer")
    scripted_model.run("echo > made")
    scripted_model.say("refused, then")
    scripted_model.run("echo > made")
    assert run("grok -p=one").stdout == "first answer\n"
    run("grok --continue -p=two")
    assert not (tmp_path / "made").exists()
    run("grok --continue --always-approve -p=three")
    assert (tmp_path / "made").exists()
    assert scripted_model.requests[-1].has("first answer")

    scripted_model.fail(429)
    done = run("grok -p=four")
    assert done.returncode == 1
    assert "429" in done.stderr
