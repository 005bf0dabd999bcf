"""--installed and --isolation process, each inside a namespace of the test's own."""

import pytest
from offline import offline

from capdrill.runner.subjects import subject_for
from capdrill.sandbox.isolation import choose


@pytest.mark.sandbox
def test_the_namespace_of_these_tests_has_no_route_out():
    with offline() as machine:
        assert machine.run(["tail", "-n", "+2", "/proc/net/route"]) == (0, "")


@pytest.mark.sandbox
def test_process_isolation_is_announced_and_recorded():
    with offline() as machine:
        done = machine.drill("fake:honest/cli", "--isolation", "process", "--row", "resume")
        assert (done.status, done.values) == (0, {"resume": ["native"]}), done.printed
        assert done.entry["isolation"] == "process"
        assert "Weaker isolation (as asked)" in done.printed
        assert not any(machine.home.iterdir())


@pytest.mark.wide
def test_the_copy_on_path_is_drilled_in_isolation():
    installed = subject_for("codex/cli", choose()).installed
    with offline(*installed.mounts) as machine:
        # Codex would not start if it saw this.
        (own := machine.home / ".codex/config.toml").parent.mkdir()
        own.write_text("not = = toml")
        arguments = ("codex/cli", "--installed", "--row", "resume.foreign_id", "--patience", "8")

        done = machine.drill(*arguments, path=installed.path)

        assert done.values == {"resume.foreign_id": "silent_fresh"}, done.printed
        assert (done.entry["version"], done.entry["isolation"]) == (installed.version, "namespace")
        assert list(own.parent.iterdir()) == [own]
