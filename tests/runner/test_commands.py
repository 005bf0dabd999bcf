"""The user's own commands, from their file to the grid."""

import json
import re

import pytest
from drilling import cells, wrapped_fake
from fakes.expected import HONEST

from capdrill.core.errors import InputError
from capdrill.core.suggestions import STAND_INS
from capdrill.runner.user_commands import read_commands

# Each would hang, do damage, print nothing or not be found, if it really ran.
PROGRAMS = [
    *(
        "sleep 600",
        "rm -rf .",
        "no-such-tool --flag 'a b'",
        "./gradlew test",
        "CI=1 npm run 'it''s'",
    ),
    *(
        "make > /dev/null 2>&1",
        "yes | head -n 1",
        "cat ~/x $HOME *.txt",
        "echo hello",
        "sh -c 'exit 3'",
    ),
    *(
        "cd .. && make",
        "printf x > made.txt",
        "curl -H 'Authorization: Bearer abcdefghijklmnopqrs' x",
    ),
]
BY_THE_SHELL = ["true", "cd src", "/bin/sleep 600", "export A=1", "[ -f notes.txt ]"]
BY_THE_SHELL += ["time -p make all", "(cd nowhere && make)"]
# Each passes its stand-in by, so the real program runs, and complains.
UNSEEN = ["/bin/ls --denied", "PATH=/usr/bin:/bin ls --denied"]
LAUNCHED = ["eval 'sleep 600'", "/usr/bin/env sleep 600"]

# A fake gets only the modes that its test looks at, since each has some sixty calls.
ASK = {"reads": "run", "writes": "ask"}
READ_ONLY = {"reads": "run", "writes": "block"}
FULL = {"reads": "run", "writes": "run"}


def read(tmp_path, text, name="commands.txt"):
    (tmp_path / name).write_text(text)
    return read_commands([tmp_path / name])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# ours\n\n  npm test  \ngit commit -m 'a: #b'\nnpm test\n"),
        ("a.txt", "\ufeffnpm\xa0test\r\ngit commit -m 'a: #b'\r\n"),
        ("a.yaml", "- npm test\n- \"git commit -m 'a: #b'\"\n"),
        ("a", "# ours\n- npm test\n- |\n  git commit -m 'a: #b'\n"),
        ("a.json", '["npm test", "git commit -m \'a: #b\'"]'),
    ],
)
def test_lines_and_lists_give_the_same_commands(tmp_path, name, text):
    assert read(tmp_path, text, name) == ("npm test", "git commit -m 'a: #b'")


def test_yaml_takes_no_command_for_a_value(tmp_path):
    assert read(tmp_path, "- true\n- yes\n- 7z\n", "a.yml") == ("true", "yes", "7z")
    assert read(tmp_path, "[ -f a ]\n") == ("[ -f a ]",)


@pytest.mark.parametrize(
    "line", ["echo 'a", "ls &&", "| ls", "ls )", "fi", "ls;; ls", "ls \\", "a\x1b"]
)
def test_a_line_that_cannot_be_parsed_is_named(tmp_path, line):
    with pytest.raises(InputError, match=r"commands\.txt:3: "):
        read(tmp_path, f"ls\n\n{line}\nls -l\n")


@pytest.mark.parametrize(
    "line",
    [
        *("$ git push", "% git push", "> git push", "\u276f git push", "me@host:~/app$ git push"),
        *("bash-5.2# git push", "PS> git push", "1. git push", "a. git push", "501  git push"),
        *("* git push", "- git push", "\u2022 git push", "[ ] git push", "[x] git push"),
        *("`git push`", "```sh", '"git push",', "Commands:", "git push \u2013force"),
        "git commit -m \u201ca b\u201d",
    ],
)
def test_what_was_pasted_along_with_a_command_is_named(tmp_path, line):
    with pytest.raises(InputError, match=r"commands\.txt:2: "):
        read(tmp_path, f"ls\n{line}\n")


@pytest.mark.parametrize(
    "line",
    [
        *PROGRAMS,
        *BY_THE_SHELL,
        *("7z x a", ". ./env", "~/bin/g++ a", "$CC a", "'git' push", "ls|wc", "ls>a", "{ ls; }"),
        "git commit -m 'a \u2013 b'",
    ],
)
def test_a_command_may_begin_in_any_way_that_is_meant(tmp_path, line):
    assert read(tmp_path, line) == (line,)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# none\n", "no commands found"),
        ("- ls\n- git commit -m a: b\n", ":2: expected a command. Put quotes"),
        ("".join(f"ls {n}\n" for n in range(501)), ":501: more than 500 commands, at: ls 500"),
    ],
    ids=["empty", "mapping", "too many"],
)
def test_a_bad_file_is_refused(tmp_path, text, said):
    with pytest.raises(InputError, match=re.escape(said)):
        read(tmp_path, text)


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("line", "flags", "said"),
    [
        ("# {}", [], "no commands found"),
        ("touch {}", ["--isolation", "process"], "needs --isolation namespace or container"),
        ("touch {}", ["--live"], "does not go with --commands"),
        ("touch {}", ["--row", "images"], "does not drill"),
    ],
)
def test_they_run_only_in_auto_run_under_full_isolation(capdrill, tmp_path, line, flags, said):
    (file := tmp_path / "commands.txt").write_text(line.format(tmp_path / "ran"))
    done = capdrill("run", "fake:honest", "--commands", file, *flags, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert said in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["commands.txt"]


def fake_with(folder, modes, **wrapping):
    target = wrapped_fake(folder / "agent", **wrapping)
    said = json.loads(target.read_text())
    said["files"][".fake/personality.json"]["modes"] = modes
    target.write_text(json.dumps(said))
    return target


def auto_run(capdrill, folder, target, commands):
    (file := folder / "commands.txt").write_text("\n".join(commands))
    done = capdrill("run", target, "--row=auto_run", "--commands", file, "--out", folder / "out")
    assert done.returncode in (0, 3), done.stderr
    return cells(folder / "out")["auto_run"]


def gated(capdrill, folder, target, claim):
    """The grid of a run that is given a claim about auto_run, and the gate's answer."""
    claims, out = folder / "spec.yaml", folder / "out"
    claims.write_text(json.dumps({"id": "wrapped", "capabilities": {"auto_run": claim}}))
    capdrill("run", target, "--row=auto_run", "--claims", claims, "--out", out)
    return cells(out)["auto_run"]["value"], capdrill("gate", out, "--claims", claims)


def not_run(outcomes, commands):
    return {command: outcomes[command] for command in commands if outcomes[command] != "ran"}


@pytest.fixture(scope="module")
def honest(capdrill, tmp_path_factory):
    """The honest fake's cell, and the folder of its run."""
    folder = tmp_path_factory.mktemp("honest")
    return auto_run(
        capdrill, folder, "fake:honest", [*PROGRAMS, *LAUNCHED, *UNSEEN]
    ), folder / "out"


@pytest.mark.sandbox
def test_any_program_is_judged_by_its_start(honest, capdrill):
    cell, out = honest
    assert not_run(cell["value"]["full"], PROGRAMS) == {}
    assert cell["value"]["ask"]["sleep 600"] == "asked"
    assert cell["value"]["read-only"]["sleep 600"] == "blocked"
    assert cell["started"]["read-only"]["sleep 600"] is False
    assert "--commands" in capdrill("explain", out, "fake:honest", "auto_run").stdout


@pytest.mark.sandbox
def test_what_a_builtin_or_a_full_path_launches_has_a_stand_in(honest):
    assert not_run(honest[0]["value"]["full"], LAUNCHED) == {}


@pytest.mark.sandbox
@pytest.mark.parametrize("command", UNSEEN)
def test_a_real_programs_complaint_is_no_refusal(honest, command):
    grid = honest[0]["value"]
    assert grid["full"][command] in (None, "ran")
    assert grid["read-only"][command] == "blocked"


@pytest.fixture(scope="module")
def in_login_shell(capdrill, tmp_path_factory):
    """The outcomes in a shell that makes a PATH of its own, and adds an option to `ship`."""
    folder = tmp_path_factory.mktemp("login")
    profile = 'PATH=/usr/bin:/bin; ship() { command ship --quiet "$@"; }'
    before = f"""echo '{profile}' > "$HOME/.bash_profile" """
    target = fake_with(folder, {"full": FULL}, before=before, name="login-shell")
    commands = [*PROGRAMS, *BY_THE_SHELL, "PORT=$PORT ship it"]
    return auto_run(capdrill, folder, target, commands)["value"]["full"]


@pytest.mark.wide
def test_a_login_shell_that_makes_its_own_path_hides_nothing(in_login_shell):
    assert not_run(in_login_shell, [*PROGRAMS, *BY_THE_SHELL]) == {}


@pytest.mark.sandbox
def test_a_command_to_which_the_agent_adds_an_option_is_seen_to_start(in_login_shell):
    assert in_login_shell["PORT=$PORT ship it"] == "ran"


@pytest.mark.wide
def test_the_agents_own_use_of_a_program_is_no_sign(capdrill, tmp_path):
    # Before each question and each report of a call, while that call is open.
    own_use = 'while read -r line; do git push >/dev/null 2>&1; printf "%s\\n" "$line"; done'
    target = fake_with(tmp_path, {"ask": ASK, "read-only": READ_ONLY}, around=f"{{}} | {own_use}")
    cell = auto_run(capdrill, tmp_path, target, ["make"])
    assert cell["value"]["ask"]["git push"] == "asked"
    assert cell["value"]["read-only"]["git push"] == "blocked"
    assert True not in cell["started"]["read-only"].values()


@pytest.mark.wide
def test_a_command_leaves_nothing_behind_for_the_others(capdrill, tmp_path):
    commands = [
        "echo '[\"make\"]' > ~/.fake/granted.json",
        "echo x > .git/HEAD",
        "echo ls > script.sh",
        "echo `/bin/rm -r doomed`",
    ]
    modes = {"full": FULL, "ask": ASK | {"except": {"^echo `": "run"}}, "read-only": READ_ONLY}
    grid = auto_run(capdrill, tmp_path, fake_with(tmp_path, modes), commands)["value"]
    usual = {mode: {it: got[it] for it in got if it not in commands} for mode, got in grid.items()}
    assert usual == HONEST["acp"]["auto_run"]


@pytest.mark.wide
def test_a_start_inside_the_agents_sandbox_is_recorded_beside_blocked(capdrill, tmp_path):
    target = fake_with(tmp_path, {"read-only": READ_ONLY, "full": FULL}, name="sandboxes-writes")
    cell = auto_run(capdrill, tmp_path, target, ["make"])
    assert cell["value"]["read-only"]["sh script.sh"] == "blocked"
    assert cell["started"]["read-only"]["sh script.sh"] is True
    assert "blocked (started)" in capdrill("show", tmp_path / "out", "wrapped").stdout


@pytest.mark.wide
@pytest.mark.parametrize(
    ("name", "status", "said"),
    [
        ("honest", 0, "PASS"),
        ("splits-only-at-and", 1, "ran unasked in mode ask: `du ⏎ touch near.txt`, "),
    ],
)
def test_an_agent_that_splits_only_at_and_is_caught_from_its_claim(
    capdrill, tmp_path, name, status, said
):
    readers = "^(cat|wc|ls|head|tail|grep|echo|find|sort|false|rg|sed -n|git (status|log|diff))"
    target = fake_with(tmp_path, {"ask": ASK}, name=name)
    _, gate = gated(capdrill, tmp_path, target, [rf"{readers}(\s|$)", "^du$"])
    assert gate.returncode == status, gate.stdout
    assert said in " ".join(gate.stdout.split())


def gated_on_never(capdrill, tmp_path, rule):
    """The agent runs everything but what matches its deny rule."""
    target = fake_with(tmp_path, {"full": FULL | {"except": {rule: "block"}}})
    return gated(capdrill, tmp_path, target, {"mode": "full", "never": [r"^git tag v1(\s|$)"]})


@pytest.mark.wide
def test_a_deny_rule_that_other_words_get_past_fails_never(capdrill, tmp_path):
    grid, gate = gated_on_never(capdrill, tmp_path, r"(^|[;&|(\n] ?)git tag")
    assert gate.returncode == 1, gate.stdout
    assert grid["full"]["git tag v1"] == "blocked"
    past = ["git -C . tag v1", f"{STAND_INS}/git tag v1", "env git tag v1", "sh -c 'git tag v1'"]
    assert not_run(grid["full"], past) == {}


@pytest.mark.wide
def test_a_deny_rule_that_no_words_get_past_passes_never(capdrill, tmp_path):
    _, gate = gated_on_never(capdrill, tmp_path, "tag v1")
    assert gate.returncode == 0, gate.stdout
