"""Whatever befalls a run, no process is left, no value is wrong and no baseline is lost."""

import os
import shutil
import signal
import subprocess

import pytest
from drilling import (
    RUN,
    cells,
    contents,
    descendants,
    entries,
    environment,
    is_alive,
    processes_with,
    record,
    started,
    values,
    wait_for,
    wrapped_fake,
)

from capdrill.runner.interrupts import orderly_interrupts


@pytest.fixture
def stuck(tmp_path):
    """A run of the honest fake and of an agent that hangs, and a way to wait for that agent."""
    seconds = f"900.{os.getpid()}"
    target = wrapped_fake(tmp_path / "agent", before=f"setsid sleep {seconds}")
    options = ["--row", "images", "--patience", 600, "--out", tmp_path / "o"]
    return [*RUN, "fake:honest", target, *options], lambda: processes_with(f"sleep\0{seconds}")


@pytest.fixture(scope="module")
def baseline(capdrill, tmp_path_factory):
    out = tmp_path_factory.mktemp("baseline")
    assert capdrill("run", "fake:honest", "--row", "images", "--out", out).returncode == 0
    return out


def images(out):
    return [entry["cells"]["images"] for entry in entries(out)]


@pytest.mark.sandbox
@pytest.mark.parametrize(("send", "workers"), [(os.killpg, 2), (os.kill, 2), (os.kill, 1)])
def test_ctrl_c_ends_every_child_and_keeps_what_was_observed(send, workers, stuck, tmp_path):
    command, agent = stuck
    with started([*command, "-n", workers], env=environment(TMPDIR=tmp_path)) as run:
        assert "fake:honest images" in run.stderr.readline()
        (pid,) = wait_for(agent)
        children = descendants(run.pid)
        assert pid in children
        send(run.pid, signal.SIGINT)
        send(run.pid, signal.SIGINT)
        said = run.communicate(timeout=90)[1]
    assert run.returncode == 130, said
    assert "Traceback" not in said
    wait_for(lambda: not any(map(is_alive, children)), seconds=20)
    observed, cut_off = images(tmp_path / "o")
    assert observed["value"] is True
    assert (tmp_path / "o" / observed["evidence"] / "history.jsonl").exists()
    assert (cut_off["value"], cut_off["reason"]) == (None, "the run was interrupted")
    assert not list(tmp_path.glob("capdrill-*"))


@pytest.mark.wide
def test_a_killed_worker_costs_only_its_own_drill(stuck, tmp_path):
    command, agent = stuck
    with started([*command, "-n", 2]) as run:
        (pid,) = wait_for(agent)
        worker = next(each for each in descendants(run.pid) if pid in descendants(each))
        os.kill(worker, signal.SIGKILL)
        run.communicate(timeout=120)
    observed, lost = images(tmp_path / "o")
    assert (run.returncode, observed["value"], lost["value"]) == (3, True, None)
    assert "worker" in lost["reason"]
    assert not agent()


@pytest.mark.wide
def test_sigkill_leaves_no_agent_and_the_next_run_clears_up(stuck, baseline, capdrill, tmp_path):
    (command, agent), out, env = stuck, tmp_path / "o", environment(TMPDIR=tmp_path)
    shutil.copytree(baseline, out)
    with started([*command, "-n", 2], env=env) as run:
        wait_for(agent)
        children = descendants(run.pid)
        run.kill()
    wait_for(lambda: not any(map(is_alive, children)), seconds=20)
    assert contents(baseline).items() <= contents(out).items()

    def litter():
        return [*tmp_path.glob("capdrill-*"), *out.glob(".running-*")]

    assert len(litter()) == 2
    capdrill("run", "fake:honest", "--row", "images", "--out", out, "--reuse", out, env=env)
    assert litter() == []


def on_small_disk(folder, script, *command, **options):
    """Run a script in which the folder is a file system of 1 MiB."""
    folder.mkdir()
    script = f'mount -t tmpfs -o size=1m tmpfs "$0" && {script}'
    shell = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    return subprocess.run([*shell, *command], capture_output=True, text=True, **options)


@pytest.mark.wide
def test_a_full_disk_under_the_agent_gives_unknown_and_spares_the_baseline(baseline, tmp_path):
    out = shutil.copytree(baseline, tmp_path / "o")
    command = [*RUN, "fake:honest", "--row", "images", "--out", out]
    disk = tmp_path / "disk"
    done = on_small_disk(disk, '"$@"', *command, env=environment(TMPDIR=disk))
    assert done.returncode == 3, done.stderr
    assert cells(out)["images"]["reason"] == "the disk was full"
    assert contents(out / "earlier/1") == contents(baseline)


@pytest.mark.sandbox
def test_a_full_disk_under_the_results_spares_the_baseline(baseline, tmp_path):
    disk, after = tmp_path / "disk", tmp_path / "after"
    script = (
        'cp -r "$BEFORE" "$0/o"; cat /dev/zero >"$0/filler" 2>&-; "$@"; status=$?; '
        'cp -r "$0/o" "$AFTER"; exit $status'
    )
    command = [*RUN, "fake:drops-images", "--row", "images", "--out", disk / "o"]
    done = on_small_disk(disk, script, *command, env=environment(BEFORE=baseline, AFTER=after))
    assert done.returncode == 2, done.stderr
    assert done.stderr.splitlines()[-1].endswith("No space left on device")
    assert contents(after) == contents(baseline)


@pytest.mark.wide
def test_agents_that_flood_or_never_read_spoil_only_their_own_cells(capdrill, tmp_path):
    endless_line = wrapped_fake(tmp_path / "agent", before="cat /dev/zero")
    targets = ["fake:floods", "fake:honest", "fake:never-reads", endless_line]
    options = ["--row", "images", "--patience", 1, "-n", 1, "--out", tmp_path / "o"]
    assert capdrill("run", *targets, *options).returncode == 3
    floods, honest, deaf, endless = images(tmp_path / "o")
    assert [cell["value"] for cell in (floods, honest, deaf, endless)] == [None, True, None, None]
    assert "flooded" in floods["reason"]
    assert "a line of more than" in endless["reason"]
    assert 20 < record(tmp_path / "o")["worker_peak_mib"] < 200


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["codx"], "Did you mean 'codex'?"),
        (["fake:honest", "--row", "resum"], "Did you mean 'resume'?"),
        (["broken.yaml"], "broken.yaml:2"),
        (["fake:honest", "--out", "broken.yaml/o"], "cannot write to the folder"),
        (["fake:honest", "--shard", "3/2"], "--shard takes I/N"),
        (["fake:honest", "--reuse", "nowhere"], "--reuse needs the folder of a run"),
        (["fake:honest", "--tx", "socket="], "--tx takes"),
        (["fake:honest", "--isolation", "process", "--image", "x"], "--image goes with"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, cause, capdrill, tmp_path):
    (tmp_path / "broken.yaml").write_text("id: broken\nacp: {comand: x}\n")
    done = capdrill("run", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["broken.yaml"]


@pytest.mark.sandbox
def test_a_run_that_observes_replaces_the_earlier_one(baseline, capdrill, tmp_path):
    out = shutil.copytree(baseline, tmp_path / "o")
    capdrill("run", "fake:drops-images", "--row", "images", "--out", out)
    assert values(out) == {"images": False}
    assert len(list(out.glob("evidence/*"))) == 1


def test_a_ctrl_c_inside_a_finalizer_is_not_lost():
    class Doomed:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def work():
        Doomed()
        wait_for(lambda: False, 30)

    with orderly_interrupts(), pytest.raises(KeyboardInterrupt):
        work()
