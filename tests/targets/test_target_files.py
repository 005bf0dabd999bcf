import codecs
from dataclasses import replace
from pathlib import Path

import pytest

from capdrill.core.errors import InputError
from capdrill.core.files.yamldoc import parse_yaml
from capdrill.install.spec import Package
from capdrill.runner.plan import refuse_namesakes
from capdrill.surfaces.kit.template import fill, fill_argv
from capdrill.targets.catalog import built_in, find_setup, read_target
from capdrill.targets.reader import target_from
from capdrill.targets.shipped import aliases_of, built_in_names, surfaces_of

SHORT = """\
id: my-agent
install:
  npm: ["@example/agent@1.10"]
acp:
  command: [my-agent, --acp]
env:
  OPENAI_BASE_URL: ${model_url}/v1
  RETRIES: 010
  TELEMETRY: no
files:
  .my-agent/config.json: '{"telemetry": false}'
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="agent.yaml"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return replace(read_target(path), path=None, sources=())

    return read


def test_the_short_file_is_enough_and_its_values_stay_as_written(read):
    target = read(SHORT)
    assert target.surfaces["acp"].launch.command == ("my-agent", "--acp")
    assert target.surfaces["acp"].install.packages == (Package("@example/agent", "1.10"),)
    assert (target.config.env["RETRIES"], target.config.env["TELEMETRY"]) == ("010", "no")


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(codecs.BOM_UTF8 + SHORT.encode(), id="byte-order mark"),
        pytest.param(SHORT.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(SHORT.encode("utf-16"), id="UTF-16"),
        pytest.param(SHORT.replace("acp:", "ACP:").replace("id: my", "Id: My"), id="letter case"),
        pytest.param(SHORT.replace("[my-agent, --acp]", "my-agent --acp"), id="command as text"),
        pytest.param(SHORT.replace('["@example/agent@1.10"]', '"@example/agent@1.10"'), id="one"),
        pytest.param(SHORT.replace("  .my-agent", "  ~/.my-agent"), id="tilde"),
        pytest.param(
            "x-it: &it {command: [my-agent, --acp]}\n"
            + SHORT.replace("command: [my-agent, --acp]", "<<: *it"),
            id="anchors",
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, saved):
    assert read(saved) == read(SHORT)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  command", "  comand", r":5: unknown key 'comand'. Did you mean 'command'\?"),
        ("model_url", "modelurl", r":7: unknown variable \$\{modelurl\}. Did you mean 'model_url'"),
        ("${model_url}", "${prompt}", r":7: .*only in a command line"),
        (".my-agent/", "../", r":11: .* not inside the throwaway home"),
        (".my-agent/", "/etc/", r":11: .* not inside the throwaway home"),
        ("files:", "files:\n  .my-agent: x", r":12: .* needs a folder where"),
        ("@1.10", "@^1.10", r":3: expected a package and one exact version"),
        ('"@example/agent@1.10"', "--registry=x", r":3: expected a package"),
        ("[my-agent, --acp]", "[]", r":5: the command is empty"),
        ("id: my-agent", "id: ../up", r":1: '../up' cannot be a name"),
        ("id: my-agent", "format_version: 2\nnew: key", r":1: format 2 is newer"),
        ("acp:\n  command: [my-agent, --acp]\n", "", r"no way to start the agent"),
        ("id: my-agent", "id: a\nmounts: [/]", r":2: .* your whole home"),
    ],
)
def test_a_mistake_is_refused_with_its_line(read, old, new, message):
    with pytest.raises(InputError, match=r"agent\.yaml.*" + message):
        read(SHORT.replace(old, new))


def test_a_path_with_spaces_and_accents_takes_a_version_and_a_profile(tmp_path):
    path = tmp_path / "mes données" / "agent.YML"
    path.parent.mkdir()
    path.write_text(SHORT)
    setup = find_setup(f"{path}@2.0+terminal")
    assert (setup.label, setup.config.client) == ("my-agent@2.0+terminal", ("terminal",))
    assert find_setup(setup.argument) == setup


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("claud-code", "Did you mean 'claude-code'"),
        ("codex/clii", "Did you mean 'cli'"),
        ("pi/cli", "pi has no cli surface"),
        ("vibe+nologging", "Did you mean 'no-logging'"),
        ("codex@^2", "not a version"),
        ("custom", "custom is disabled: .*target file"),
    ],
)
def test_a_bad_name_says_what_is_wrong(text, message):
    with pytest.raises(InputError, match=message):
        find_setup(text)


def test_the_gateways_names_select_its_providers():
    names = [find_setup(f"{name}/cli").target.id for name in ("claude", "mistral", "gemini")]
    assert names == ["claude-code", "vibe", "antigravity"]


def test_a_profile_changes_one_setting_and_the_recipe_but_a_version_does_not():
    plain, asking = find_setup("opencode"), find_setup("opencode+ask-first")
    (before,), (after,) = plain.config.files.values(), asking.config.files.values()
    assert after == before | {"permission": {"bash": "ask"}}
    assert asking.recipe != plain.recipe == find_setup("opencode@1.0.0").recipe


@pytest.mark.parametrize("name", built_in_names())
def test_every_built_in_target_states_its_terms_and_pins_its_packages(name):
    target = built_in(name)
    installs = [surface.install for surface in target.surfaces.values() if surface.install]
    assert (target.id, bool(target.licence), bool(target.terms)) == (name, True, True)
    assert all(package.version[0].isdigit() for each in installs for package in each.packages)
    assert installs or target.untried or target.disabled


def test_a_value_is_never_read_as_a_template():
    values = {"prompt": "${home} $(x)", "home": "/h"}
    argv = fill_argv(
        ["a", "${options}", "-p=${prompt}"], values, options=["${home}"], session=["-c"]
    )
    assert argv == ["a", "/h", "-p=${home} $(x)", "-c"]
    assert fill("$HOME $${home}", values) == "$HOME ${home}"


@pytest.mark.parametrize(
    ("name", "more"),
    [
        *((f"${{{place}}}/x", "") for place in ("here", "workspace", "install")),
        ("${up}/x", "vars: {up: ../..}"),
        ("${home}/.${dot}/x", "vars: {dot: .}"),
        ("${there}", "vars: {there: '${here}/x'}"),
        ("${dir}/x", "vars: {dir: a}\nprofiles: {p: {vars: {dir: /etc}}}"),
        ("${dir}/x", "vars: {dir: a}\nunknown_model: {vars: {dir: ..}}"),
        ("${dir}/x", "profiles: {p: {vars: {dir: a}}}"),
    ],
)
def test_a_file_is_checked_after_its_name_is_filled_in(read, name, more):
    with pytest.raises(InputError, match=r"agent.yaml:12: .* is not inside the throwaway home"):
        read(f"{SHORT}  {name}: text\n{more}")


def test_a_file_beside_the_target_is_refused_wherever_the_target_lies():
    with pytest.raises(InputError, match="is not inside the throwaway home"):
        target_from(parse_yaml(SHORT + "  ${here}/x: text", Path("/home/me/agent.yaml")), None)


@pytest.mark.parametrize(
    ("version", "expected"),
    [("latest", ["latest", "latest"]), ("0.0.9", ["0.0.9", "1.10.0"]), ("1,2", ["1", "2"])],
)
def test_an_engine_beside_its_adapter_moves_too(version, expected):
    assert [each.version for each in find_setup(f"pi@{version}").install.packages] == expected


def test_one_adapter_with_two_engines_is_refused_before_any_work():
    with pytest.raises(InputError, match=r"are both pi@0\.0\.34$"):
        refuse_namesakes([find_setup("pi@0.0.34"), find_setup("pi@0.0.34,1.9.0")])


@pytest.mark.parametrize("agent", built_in_names())
def test_the_top_of_a_shipped_file_says_what_the_whole_does(agent):
    assert aliases_of(agent) == built_in(agent).aliases
    assert surfaces_of(agent) == list(built_in(agent).surfaces)
