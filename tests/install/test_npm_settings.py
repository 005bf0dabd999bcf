"""An install takes what the user's own `npm install` would take in the same folder."""

import json
import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from install.npm_registry import Registry

from capdrill.install import npm
from capdrill.install.agents import install_agent, is_cached, pinned
from capdrill.install.cutoff import is_open
from capdrill.install.dating import dated
from capdrill.install.npm_settings import npm_settings
from capdrill.install.registries import published
from capdrill.install.spec import AS_RELEASED, Engine, Install, Package
from capdrill.sandbox.cache import NotPublished, downloads_dir
from capdrill.sandbox.isolation import choose

AGENT = Install("npm", (Package("agent", "1.0.0"),), engine=Engine("core", "core"))
TOKEN = "a-token-of-the-test"


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


@pytest.fixture
def registry(tmp_path):
    with Registry(tmp_path, {}) as server:
        server.publish("1.0.0", "", "2024-03-01", dependencies={"core": "^1.0.0"})
        server.publish("2.0.0", "", days_ago(1))
        for minor, time in enumerate(["2024-01-01", "2024-02-01", "2024-04-01", days_ago(1)]):
            server.publish(f"1.{minor}.0", "", time, "core")
        yield server


@pytest.fixture
def settings(registry, tmp_path, monkeypatch):
    """Enters a new project, with these lines in each level's file. The user's names `registry`."""
    for name in [name for name in os.environ if name.lower().startswith("npm_config_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CAPDRILL_CACHE", str(registry.cache))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PREFIX", str(tmp_path))

    def enter(project="", user="", everyone=""):
        top = tmp_path / f"project-{len(list(tmp_path.glob('project-*')))}"
        (top / "src").mkdir(parents=True)
        (top / "package.json").write_text("{}")
        (top / ".npmrc").write_text(project)
        (tmp_path / ".npmrc").write_text(f"registry={registry.url}\n{user}")
        (tmp_path / "etc").mkdir(exist_ok=True)
        (tmp_path / "etc/npmrc").write_text(everyone)
        monkeypatch.chdir(top / "src")

    return enter


@pytest.fixture
def ours(tmp_path):
    (tmp_path / "ours").mkdir()
    with Registry(tmp_path / "ours", {}) as server:
        server.token, server.login = TOKEN, f"{server.url.removeprefix('http:')}/:_authToken="
        yield server


@pytest.mark.sandbox
def test_a_projects_registry_is_not_stood_in_for_and_keeps_its_token(settings, ours, monkeypatch):
    script = "(env; cat /dev/stdin .npmrc ../../.npmrc ~/.npmrc; npm config ls) >seen 2>&1; true"
    ours.publish("1.0.0", scripts={"postinstall": script}, hasInstallScript=True)
    settings()
    namesake = install_agent(AGENT, choose())

    monkeypatch.setenv("OUR_TOKEN", TOKEN)
    settings(f"registry={ours.url}\n{ours.login}${{OUR_TOKEN}}\ndry-run=true\nbin-links=false")
    assert not is_cached(AGENT)
    assert published(AGENT).versions == ["1.0.0"]
    folder = install_agent(AGENT, choose()).folder
    assert folder != namesake.folder
    assert (folder / "node_modules/.bin/agent").exists()
    assert "npm_lifecycle_event=postinstall" in (folder / "node_modules/agent/seen").read_text()
    written = filter(Path.is_file, [*folder.rglob("*"), *downloads_dir().rglob("*")])
    assert [path for path in written if TOKEN.encode() in path.read_bytes()] == []

    settings(f"registry={ours.url}/\n{ours.login}another-token")
    assert is_cached(AGENT)


@pytest.mark.sandbox
@pytest.mark.parametrize("level", ["project", "user", "everyone"])
def test_a_scopes_registry_is_asked_from_any_level(settings, registry, ours, level):
    registry.publish("9.0.0", name="@our_own/agent")
    ours.publish("1.0.0", name="@our_own/agent")
    settings(**{level: f"@our_own:registry={ours.url}\n{ours.login}{TOKEN}"})
    assert published(AGENT.only(Package("@our_own/agent"))).versions == ["1.0.0"]


def test_the_key_holds_what_decides_an_install_and_no_login(settings):
    def identity(text):
        settings(text)
        return json.dumps(npm_settings().identity)

    distinct = ["", "@a:registry=http://127.0.0.1:9", "before=2024-01-01", "min-release-age=3"]
    distinct += [f"registry=http://127.0.0.1:9/{n * 8}-1111-4111-8111-{n * 12}/" for n in "ab"]
    seen = [identity(text) for text in distinct]
    assert len(set(seen)) == len(distinct)
    assert identity("min-release-age=3") == seen[3], "an age is not the date that it comes to"
    assert identity(f"@a:registry=http://me:{TOKEN}@127.0.0.1:9") == seen[1]


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("cutoff", "as_of", "engine"),
    [
        ("before=2024-03-15", "2024-05-01", "core 1.1.0"),
        ("min-release-age=7", None, "core 1.2.0"),
        ("min-release-age=7", AS_RELEASED, "core 1.1.0"),
    ],
)
def test_the_earlier_of_the_cut_off_and_the_day_holds(settings, cutoff, as_of, engine):
    settings(user=cutoff)
    latest = AGENT.at("latest")
    found = install_agent(dated(latest, as_of) if as_of else latest, choose())
    assert found.version == "1.0.0"
    assert found.engine == engine


@pytest.mark.sandbox
def test_a_release_that_is_held_back_is_said_to_be(settings):
    settings("before=2024-03-15")
    assert dated(AGENT, "2024-05-01").as_of == "2024-03-15"
    with pytest.raises(NotPublished, match="your npm settings hold back releases after 2024-03-15"):
        pinned(AGENT.at("2.0.0"))


@pytest.mark.sandbox
def test_a_package_may_be_exempt_from_the_cut_off(settings, monkeypatch):
    settings("before=2024-03-15")
    monkeypatch.setattr(npm, "npm_settings", lambda: replace(npm_settings(), exempt=["ag*"]))
    assert npm.view("agent", "dist-tags")["dist-tags"] == {"latest": "2.0.0"}


def test_a_day_is_open_until_it_is_over(settings):
    settings()
    assert is_open(replace(AGENT, as_of=days_ago(0)[:10]))
    assert not is_open(replace(AGENT, as_of=days_ago(1)[:10]))


@pytest.mark.wide
def test_a_package_without_a_version_follows_its_tag(settings, registry):
    settings()
    install = replace(AGENT, packages=(AGENT.main, Package("helper")))
    for version in ("1.0.0", "1.1.0"):
        registry.publish(version, name="helper")
        assert install_agent(install, choose()).package_of("helper") == f"helper {version}"


@pytest.mark.sandbox
def test_a_busy_registry_gets_the_users_own_patience(settings, registry):
    settings("fetch-retries=5\nfetch-retry-mintimeout=1\nfetch-retry-maxtimeout=1")
    registry.busy_for = 6
    assert published(AGENT).versions == ["1.0.0", "2.0.0"]
    registry.busy_for = 5
    assert install_agent(AGENT, choose()).engine == "core 1.3.0"
