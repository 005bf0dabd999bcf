"""One agent is drilled while another still installs."""

import os
import signal
import threading

import pytest
from drilling import RUN, descendants, entries, is_alive, started, wait_for
from install.npm_registry import Registry


class OneIsSlow(Registry):
    """The download of 1.0.0 waits until it is let go, and then fails."""

    def answer(self, path):
        if not path.endswith("/1.0.0.tgz"):
            return super().answer(path)
        self.downloads.append("1.0.0")
        self.let_go.wait()
        return None


@pytest.fixture
def half_done(tmp_path):
    """A run that has drilled 1.1.0, and waits for 1.0.0, which it was given first."""
    with OneIsSlow(tmp_path, {"1.0.0": "", "1.1.0": ""}) as registry:
        registry.let_go = threading.Event()
        command = [*RUN, f"{registry.target}@1.0.0", f"{registry.target}@1.1.0", "-n", 1]
        with started([*command, *registry.run("o")[1:]], env=registry.env) as run:
            assert any("wrapped@1.1.0 images" in line for line in run.stderr)
            wait_for(lambda: "1.0.0" in registry.downloads)
            yield registry, run
        registry.let_go.set()


def images(out):
    return [entry["cells"]["images"] for entry in entries(out)]


@pytest.mark.wide
def test_an_install_that_fails_late_is_not_tried_again(half_done, tmp_path):
    registry, run = half_done
    registry.let_go.set()
    said = run.communicate(timeout=90)[1]
    failed, observed = images(tmp_path / "o")
    assert (run.returncode, failed["value"], observed["value"]) == (3, None, True), said
    assert failed["reason"].startswith("agent 1.0.0 could not be installed")
    assert "Installing" not in said


@pytest.mark.wide
def test_sigterm_ends_the_install_and_keeps_what_was_observed(half_done, tmp_path):
    registry, run = half_done
    children = descendants(run.pid)
    os.kill(run.pid, signal.SIGTERM)
    said = run.communicate(timeout=90)[1]
    assert (run.returncode, "Traceback" in said) == (130, False), said
    assert children
    assert not any(map(is_alive, children))
    cut_off, observed = images(tmp_path / "o")
    assert (cut_off["reason"], observed["value"]) == ("the run was interrupted", True)
    assert not list(registry.cache.glob("agents/agent-1.0.0*_*"))
