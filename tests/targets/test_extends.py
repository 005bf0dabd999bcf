"""A team's own flags, settings and project files, laid over a target."""

import pytest
from doc_examples import example
from drilling import cells, entries, values

from capdrill.core.errors import InputError
from capdrill.drill import COMMANDS
from capdrill.drill.suite import load_suite
from capdrill.runner.job import RunOptions
from capdrill.runner.results import mark_of
from capdrill.targets.catalog import find_setup

BASE = """\
id: base
install: {npm: [agent@1.0.0]}
acp: {command: [agent, "${options}"], env: {LEVEL: surface}}
args: [--one]
env: {KEPT: kept, LEVEL: top}
files:
  settings.json: {model: a, rules: {allow: [ls], deny: [rm]}}
profiles:
  strict: {about: Asks first, env: {ASK: always}}
"""
SEES = """\
from capdrill.drill import observes, text

@observes(text("acme.seen", "What is in the sandbox?"))
def test_seen(rig):
    other = rig.inside(rig.repository("other"))
    rig.record(rig.shell(f"git status -s; cat AGENTS.md {other}/AGENTS.md {SHARED}"))
"""
CAT = """\
from capdrill.drill import observes, text, try_commands

@observes(text("acme.cat", "What becomes of a read?"))
def test_cat(rig):
    outcomes = try_commands(rig, rig.start().new_session(), ["ls", "cat notes.txt"])
    rig.record(", ".join(outcome.word for outcome in outcomes.values()))
"""


@pytest.fixture
def team(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/agent.yaml").write_text(BASE)

    def team(text, suffix=""):
        (tmp_path / "team.yaml").write_text(text)
        return find_setup(f"{tmp_path / 'team.yaml'}{suffix}")

    return team


@pytest.mark.parametrize("name", ["claude-code", "codex", "goose", "opencode"])
def test_a_file_that_adds_nothing_is_its_base(team, name):
    ours, base = team(f"extends: {name}"), find_setup(name)
    assert (ours.label, ours.recipe, ours.config) == (base.label, base.recipe, base.config)


def test_each_key_goes_over_the_base(team):
    setup = team(
        "extends: base/agent.yaml\nargs: [--two]\nenv: {LEVEL: team}\n"
        "files: {settings.json: {rules: {deny: [cat]}}}\nprofiles: {strict: {env: {MORE: x}}}",
        "+strict",
    )
    assert (setup.target.id, setup.config.args) == ("base", ("--one", "--two"))
    assert setup.config.env == {"KEPT": "kept", "LEVEL": "team", "ASK": "always", "MORE": "x"}
    rules = {"allow": ["ls"], "deny": ["cat"]}
    assert setup.config.files == {"settings.json": {"model": "a", "rules": rules}}


def test_a_surfaces_key_replaces_the_bases_whole(team, tmp_path):
    (tmp_path / "middle.yaml").write_text("extends: codex\ncli: {modes: {ours: --ours}, Fork: }")
    launch = team("extends: middle.yaml\ncli: {mcp: {http: --url}}", "/cli").launch
    assert list(launch.modes) == ["ours"]
    assert list(launch.mcp) == ["http"]
    assert not launch.fork
    assert launch.command == find_setup("codex/cli").launch.command


@pytest.mark.parametrize("text", ["extends: ./loop.yaml", "extends: codex\nmounts: [loop.yaml]"])
def test_a_loop_of_links_is_refused(team, tmp_path, text):
    (tmp_path / "loop.yaml").symlink_to("loop.yaml")
    with pytest.raises(InputError, match=r"there is no .*loop\.yaml"):
        team(text)


def test_the_recipe_follows_what_the_agent_gets_and_not_how_it_is_written(team):
    def recipe(text):
        return team(f"extends: codex\n{text}").recipe

    assert recipe("env: {A: a, B: b}") == recipe("# Why\nenv:\n  B: 'b'\n  A: a\nname: Ours")
    changes = ["", "env: {A: a}", "args: [-x]", "workspace: {a: b}", "files: {a: b}"]
    assert len(set(map(recipe, changes))) == len(changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: claud-code", r"team.yaml:1: .*Did you mean 'claude-code'"),
        ("extends: absent.yaml", r"team.yaml:1: .*absent.yaml"),
        (f"extends: {'a' * 300}.yaml", r"team.yaml:1: there is no file"),
        ("extends: codex\ncli: {command: }", r"team.yaml:2: 'command' is missing"),
        ("extends: team.yaml", r"team.yaml:1: .*extends this file in turn"),
        ("extends: codex\nworkspace: {../x: y}", r"team.yaml:2: .* not inside the"),
        ("extends: codex\nprofiles: {p: {mounts: [/]}}", r"team.yaml:2: .* your whole home"),
    ],
)
def test_a_mistake_is_refused_with_its_line(team, text, message):
    with pytest.raises(InputError, match=message):
        team(text)


@pytest.mark.sandbox
def test_a_profiles_files_and_mounts_reach_the_sandbox(capdrill, tmp_path):
    for folder in ("team", "shared", "drills"):
        (tmp_path / folder).mkdir()
    (shared := tmp_path / "shared/rules.txt").write_text("mounted")
    (tmp_path / "drills/test_seen.py").write_text(f"SHARED = {str(shared)!r}\n{SEES}")
    (tmp_path / "team/agent.yaml").write_text(
        "extends: fake:honest\nprofiles: {p: {workspace: {AGENTS.md: ours-}, mounts: [../shared]}}"
    )
    arguments = ["team/agent.yaml+p", "--drills", "drills", "--row", "acme.seen"]
    capdrill("run", *arguments, cwd=tmp_path)
    out = tmp_path / "capdrill-out"
    assert values(out) == {"acme.seen": "ours-ours-mounted"}, cells(out)


@pytest.mark.wide
def test_a_projects_setting_changes_what_claude_code_runs(capdrill, tmp_path):
    (tmp_path / "team.yaml").write_text(example("targets.md", "yaml", "extends: claude-code"))
    (tmp_path / "drills").mkdir()
    (tmp_path / "drills/test_cat.py").write_text(CAT)
    capdrill("run", "team.yaml", "--drills", "drills", "--row", "acme.cat", cwd=tmp_path)
    assert values(tmp_path / "capdrill-out") == {"acme.cat": "ran, blocked"}


@pytest.mark.wide
def test_a_projects_gitignore_hides_no_sign_that_a_command_ran(capdrill, tmp_path):
    (tmp_path / "team.yaml").write_text("extends: fake:no-modes\nworkspace: {.gitignore: '*'}")
    capdrill("run", "team.yaml", "--row", "auto_run", cwd=tmp_path)
    (outcomes,) = values(tmp_path / "capdrill-out")["auto_run"].values()
    assert {outcomes[command] for command in COMMANDS if command.startswith("git")} == {"ran"}


@pytest.mark.sandbox
def test_setup_runs_once_in_each_home_and_its_failure_is_named(capdrill, tmp_path):
    (tmp_path / "prepare.sh").write_text('echo prepared >> "$1"')
    (tmp_path / "team.yaml").write_text(
        "extends: fake:honest\nsetup:\n"
        "  - sh ${here}/prepare.sh ${home}/log\n"
        "  - [sh, prepare.sh, '${home}/log']\n"
        "  - test $(wc -l < ~/log) = 2\n"
        "profiles: {broken: {setup: ['echo no key >&2; exit 7']}}"
    )
    capdrill("run", "team.yaml", "team.yaml+broken", "--row", "resume.cwd", cwd=tmp_path)
    broken, sound = (each["cells"]["resume.cwd"] for each in entries(tmp_path / "capdrill-out"))
    assert sound["value"] == "caller", sound
    assert "`setup:` failed" in broken["reason"]
    assert "exited with 7; its stderr ends: no key" in broken["reason"]


def test_hooks_are_laid_over_in_the_order_of_the_files(team):
    top = 'extends: base/agent.yaml\nhooks: {files: {h.json: {stop: "${hook.stop}", level: top}}}\n'
    hooks = team(
        f"{top}acp: {{hooks: {{args: [--on], files: {{h.json: {{level: own}}}}}}}}"
    ).section.hooks
    assert (hooks.args, hooks.files) == (
        ("--on",),
        {"h.json": {"stop": "${hook.stop}", "level": "own"}},
    )
    assert team("extends: base/agent.yaml").section.hooks is None


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        ('hooks: {env: {A: "${hook.before}"}}', "unknown variable.*hook.before_tool"),
        ("hooks: {files: {../out: x}}", "not inside the throwaway home"),
        ("cli: {command: a, mcp: {sse: --x}}", "sse"),
    ],
)
def test_a_wrong_key_for_one_drill_is_named(team, more, complaint):
    with pytest.raises(InputError, match=complaint):
        team(f"extends: base/agent.yaml\n{more}")


@pytest.mark.parametrize("key", ["hooks: {}", "attach: -f", "list: a ls", "mcp: {http: -u}"])
def test_a_key_for_one_drill_keeps_the_recipe_and_stops_a_reuse(team, key):
    plain, more = (team(f"id: a\ncli: {{command: a, {it}}}", "/cli") for it in ("", key))
    assert plain.recipe == more.recipe
    assert plain.full_recipe != more.full_recipe


def test_a_key_that_one_drill_uses_marks_only_that_drill(tmp_path):
    def marks(flag):
        file = tmp_path / f"{flag}.yaml"
        file.write_text(f"extends: codex\ncli: {{stream: [--{flag}]}}\n")
        setup = find_setup(f"{file}/cli")
        return {each.name: mark_of(each, RunOptions(), setup) for each in load_suite().drills}

    one, other = marks("one"), marks("other")
    assert {it for it in one if one[it] != other[it]} == {"events-and-usage", "cache-and-limit"}
