"""What `track` takes from the registry, and which stores it refuses."""

import pytest
from drilling import contents
from stores import run_of, store_of

from capdrill.core.errors import InputError
from capdrill.install.registries import Published
from capdrill.matrix.store_lists import StoreLists
from capdrill.runner.versions import track_plan as planning
from capdrill.runner.versions import walk
from capdrill.runner.versions.track_plan import TrackRequest, plan


@pytest.fixture
def followed(tmp_path, monkeypatch):
    """Plans a `track` of codex, against a registry that has these versions."""

    def followed(versions, name="codex-acp", **asked):
        releases = [version for version in versions if "-" not in version]
        found = Published(name, versions, releases, {"latest": releases[0]})
        monkeypatch.setattr(planning, "published", lambda _: found)
        monkeypatch.setattr(planning, "withdrawn", lambda *_: frozenset(releases[-1:]))
        monkeypatch.setattr(planning, "newer_engine_day", lambda *_: None)
        monkeypatch.setattr(walk, "published", lambda _: found)
        usual = {"targets": ["codex"], "rows": ["images"]}
        return plan(TrackRequest(store=tmp_path, **usual | asked)).followed[0]

    return followed


def test_the_store_gets_the_tags_and_what_is_withdrawn(followed, tmp_path):
    followed(["1.0.0", "1.1.0"])
    listing = StoreLists(tmp_path, "codex", "acp").listing()
    assert listing.tags == {"latest": "1.0.0"}
    assert listing.withdrawn == {"1.1.0"}


def test_a_release_stays_new_until_it_has_a_run_and_another_is_out(followed, tmp_path):
    assert followed(["1.0.0", "1.1.0"]).new == set()
    assert followed(["1.0.0", "1.0.1", "1.1.0", "1.2.0"]).new == {"1.0.1", "1.2.0"}
    store_of(tmp_path, run_of("1.2.0", {"images": True}))
    assert followed(["1.0.0", "1.0.1", "1.1.0", "1.2.0"]).new == {"1.0.1", "1.2.0"}
    assert followed(["1.0.0", "1.0.1", "1.1.0", "1.2.0", "1.3.0"]).new == {"1.0.1", "1.3.0"}


def test_a_pre_release_is_tracked_only_as_an_end(followed):
    versions = ["1.0.0", "1.1.0-rc.1", "1.1.0-rc.2", "1.1.0"]
    assert followed(versions).versions == ["1.0.0", "1.1.0"]
    assert followed(versions, until="1.1.0-rc.2").versions == ["1.0.0", "1.1.0-rc.2"]


def test_another_target_files_store_is_refused_untouched(followed, tmp_path):
    before = contents(store_of(tmp_path, run_of("1.0.0", {"images": True}, recipe="r2-team")))
    with pytest.raises(InputError, match="another target file"):
        followed(["1.0.0"])
    assert contents(tmp_path) == before


def test_another_packages_store_is_refused(followed):
    followed(["1.0.0"])
    with pytest.raises(InputError, match="has the releases of npm:codex-acp"):
        followed(["1.0.0"], name="a-fork")


@pytest.mark.parametrize(
    ("target", "gateway", "label", "walked"),
    [
        ("codex", "acpx@latest", "codex --through acpx@1.0.0", "agent"),
        ("codex@latest", "acpx", "codex@1.0.0 --through acpx", "gateway"),
    ],
)
def test_what_is_not_walked_gets_a_number(followed, tmp_path, target, gateway, label, walked):
    assert followed(["1.0.0"], targets=[target], through=[gateway]).setup.label == label
    assert list(StoreLists(tmp_path, "codex", "acp", "acpx", walked).releases()) == ["1.0.0"]
    assert StoreLists(tmp_path, "codex", "acp").releases() == {}


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"targets": ["codex@1.0.0"], "through": ["acpx@1.0.0"]}, "only to the one that stays"),
        ({"through": ["fake:relay"]}, "could not tell its changes from the agent's"),
        ({"through": ["acpx@9.0.0"]}, "has no version 9.0.0"),
        ({"through": ["acpx"], "rows": ["resume.cwd"]}, "resume.cwd is not offered"),
    ],
)
def test_a_walk_that_could_show_nothing_is_refused(followed, tmp_path, asked, said):
    with pytest.raises(InputError, match=said):
        followed(["1.0.0"], **asked)
    assert contents(tmp_path) == {}
