import pytest

from capdrill.core.errors import InputError
from capdrill.runner.job import RunOptions, run_arguments
from capdrill.runner.plan import RunRequest, plan
from capdrill.surfaces.kit import Can
from capdrill.targets.catalog import find_setup
from capdrill.targets.gateway import find_gateway, gateway_names

PLAIN = "id: mine\nbehind: acp\nacp: {command: [sh, -c, 'exec ${agent.command}']}\n"


@pytest.fixture
def file(tmp_path):
    def write(text=PLAIN, name="mine.yaml"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return write


def planned(gateway, **fields):
    return plan(RunRequest(["fake:honest"], through=[gateway], **fields))


def test_every_built_in_gateway_can_stand_before_an_agent():
    for name in [*gateway_names(), "fake:relay"]:
        assert find_setup(f"codex --through {name}").through.setup.target.id == name


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PLAIN.replace("behind: acp\n", ""), "mine.yaml:1: 'behind' is missing"),
        (PLAIN.replace("behind: acp", "behind: apc"), "mine.yaml:2: unknown surface 'apc'"),
        (PLAIN + "lacks: [frok]", "Did you mean 'fork'"),
        (PLAIN + "cli: {command: x}", "has one surface"),
        (PLAIN.replace("{command", "{allow: yes, command"), "expected a prompt's `_meta`"),
        ("id: a\nbehind: cli\ncli: {command: a, new_session: a new}", "add `resume:`"),
        (PLAIN + "patience: 0", "a number of seconds"),
        (PLAIN + "env: {A: '${agent.comand}'}", "Did you mean 'agent.command'"),
        (PLAIN + "agents: {codex: {enviro: {}}}", "unknown key 'enviro'"),
        (PLAIN + "extends: mine.yaml", "extends this file in turn"),
        (PLAIN.replace("behind: acp", "behind: serve"), "no serve surface, by which the gateway"),
        ("id: mine\nbehind: acp", "has one surface"),
        (PLAIN + "lacks: fork, list", r"write \[fork, list\]"),
        (PLAIN + "lacks: [session/load]", "calls the method session/load 'load'"),
        (PLAIN + "agents: {codex/cli: {}}", "mine.yaml:4: `agents` takes an agent's id alone"),
        (PLAIN + "agents: {'fake:honst': {}}", "has 'fake:honst', and the agent is 'fake:honest'"),
        ("extends: absent.yaml", "mine.yaml:1: there is no file 'absent.yaml' to extend"),
        ("extends: acpx@0.18.0", "after yours"),
        ("extends: fake:relay", "has no file to extend"),
    ],
)
def test_a_fault_in_the_file_is_named(file, text, said):
    with pytest.raises(InputError, match=said):
        find_setup(f"fake:honest --through {file(text)}")


def test_an_unknown_gateway_is_refused():
    with pytest.raises(InputError, match="Did you mean 'fake:relay'"):
        find_gateway("fake:rely")


def test_a_gateway_is_not_taken_for_an_agent(file):
    for name in ("acpx", file()):
        with pytest.raises(InputError, match="name an agent"):
            find_setup(name)


@pytest.mark.parametrize("agents", ["{our-agent: {}}", "{codex2: {}, codex: {}}"])
def test_an_entry_may_be_for_an_agent_of_the_users_own(file, agents):
    setup = find_setup(f"codex --through {file(f'{PLAIN}agents: {agents}')}")
    assert setup.label == "codex --through mine"


def test_an_agent_named_on_another_surface_is_refused(file):
    with pytest.raises(InputError, match="mine drives its agent over acp, not cli"):
        plan(RunRequest(["fake:honest/cli"], through=[file()]))


def test_the_agent_takes_the_surface_behind_the_gateway(file):
    on_cli = file(PLAIN.replace("behind: acp", "behind: cli"))
    assert [setup.surface for setup in planned(on_cli).setups.values()] == ["cli", "cli"]


def test_a_file_extends_another_and_configures_one_agent(file):
    file(PLAIN + "lacks: [fork]\nvars: {name: any}\nagents: {Claude: {vars: {name: cc}}}")
    child = file("extends: mine.yaml\nid: child\npatience: 60", "child.yaml")
    claude, codex = (find_setup(f"{it} --through {child}") for it in ("claude-code", "codex"))
    assert claude.through.setup.config.vars["name"] == "cc"
    assert codex.through.setup.config.vars["name"] == "any"
    assert codex.through.patience == 60
    assert Can.FORK not in codex.features(upgrades=False, live=False)


def test_what_it_lacks_is_not_drilled_and_not_offered(file):
    found = planned(file(PLAIN + "lacks: [fork, usage]"), rows=["fork.mode,usage,events"])
    direct, through = found.setups
    assert [task.rows for task in found.tasks if task.target == through] == [["events"]]
    assert found.not_offered[through].keys() == {"fork.mode", "usage"}
    assert found.not_offered[direct] == {}


def test_both_halves_of_a_drill_are_in_one_shard(file):
    tasks = planned(file(), shard=(2, 3)).tasks
    halves = [{it.drill for it in tasks if ("mine" in it.target) is side} for side in (True, False)]
    assert halves[0]
    assert halves[0] == halves[1]


def test_the_arguments_repeat_the_run(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    setup = find_setup(f"codex --through {file()}")
    assert run_arguments(setup, RunOptions(), ()) == ("codex", "--through", "mine.yaml")
