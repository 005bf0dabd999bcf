"""What `track` takes from the registry, and which stores it refuses."""

import pytest
from drilling import contents
from stores import run_of, store_of

from capdrill.core.errors import InputError
from capdrill.install.registries import Published
from capdrill.matrix.store_lists import StoreLists
from capdrill.runner.versions import track_plan as planning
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
        return plan(
            TrackRequest(targets=["codex"], store=tmp_path, rows=["images"], **asked)
        ).followed[0]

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
