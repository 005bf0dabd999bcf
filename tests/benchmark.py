"""Measures the figures of docs/running.md: python tests/benchmark.py [TARGET | --store]

It drills a real agent, claude-code by default. Run it on a quiet machine.
With --store it only times the reading of a big store, and starts no agent.
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from bare_agent import bare_starts, bare_swap_back

from capdrill.matrix import store
from capdrill.truth.results import Results
from capdrill.truth.rows import HEADLINE

PUBLISHED = Path(__file__).parents[1] / "reports/matrix.json"
STARTED = ("processes", "sessions")


def timed(*arguments, times=1):
    """The median wall time of a command, from the start of its process."""
    seconds = []
    for _ in range(times):
        began = time.monotonic()
        command = [sys.executable, "-m", "capdrill", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds.append(time.monotonic() - began)
        assert done.returncode in (0, 1, 3), done.stderr
    return statistics.median(seconds)


def report(what, figure):
    print(f"{what:<50}{figure:>9.2f}", flush=True)


def drilling(target, out):
    # A shared machine's speed drifts, so the yardstick is taken around the run.
    bares = [bare_swap_back(target) for _ in range(3)]
    wall = timed("run", target, "--out", out)
    bares += [bare_swap_back(target) for _ in range(3)]
    run = json.loads((out / "run.json").read_text())
    bare, cpu = statistics.median(bares), run["cpu_seconds"]
    rows = sum(len(drill["rows"]) for drill in run["drills"])
    processes, sessions = (sum(it[name] for it in run["drills"]) for name in STARTED)
    report("one bare swap-back, s", bare)
    report(f"all {rows} rows, s ({run['workers']} workers, {run['cores']} cores)", wall)
    report("  in bare swap-backs a row", wall / bare / rows)
    report(f"  {processes} processes, a row", processes / rows)
    report(f"  {sessions} sessions, a row", sessions / rows)
    starts = bare_starts(target, processes, sessions, run["workers"])
    report("  over those starts alone", wall / starts)
    for part in ("total", "controller", "workers", "keepers", "tools"):
        report(f"CPU s, {part}", cpu[part])
    report("capdrill's share of the CPU time, %", 100 * cpu["capdrill"] / cpu["total"])
    report("largest worker, MB", run["worker_peak_mib"] * 2**20 / 10**6)
    report("--claimed and gate for four columns, over all rows", gating(target, out.parent) / wall)
    again = out.with_name("again")
    report("--reuse with nothing changed, s", timed("run", target, "--reuse", out, "--out", again))
    drills = json.loads((again / "run.json").read_text())["drills"]
    report("drills that --reuse ran again", sum(not drill["reused"] for drill in drills))
    through = ["--through", "fake:relay", "--reuse", out, "--out", out.with_name("through")]
    report("through the honest relay, over the direct run", timed("run", target, *through) / wall)


def gating(target, folder):
    """The time that a pull request's gate takes."""
    table, out = folder / "table.json", folder / "claimed"
    columns = dict.fromkeys(("resume", "images", "cancel", "MCP"), True)
    table.write_text(json.dumps({target: columns}))
    drilled = timed("run", "--claims", table, "--claimed", "--out", out)
    return drilled + timed("gate", out, "--claims", table)


def reading(matrix, folder):
    def grown(size):
        document = json.loads(matrix.read_text())
        copies = enumerate(itertools.islice(itertools.cycle(document["targets"]), size))
        document["targets"] = [target | {"id": f"agent-{n}"} for n, target in copies]
        (folder / f"{size}.json").write_text(json.dumps(document))
        return folder / f"{size}.json"

    hundred, thousand = grown(100), grown(1000)
    commands = {
        "show": lambda path: ["show", path],
        "gate": lambda path: ["gate", path, "--baseline", path],
        "diff": lambda path: ["diff", path, path],
    }
    for name, command in commands.items():
        report(f"{name}, s", timed(*command(matrix), times=5))
        large = timed(*command(thousand))
        report(f"{name} of 1,000 targets, s", large)
        report(f"{name} of 1,000 targets over 100", large / timed(*command(hundred), times=3))


def importing():
    code = "import time; t = time.monotonic(); import capdrill.truth; print(time.monotonic() - t)"
    seconds = [float(subprocess.check_output([sys.executable, "-I", "-c", code])) for _ in range(5)]
    report("import capdrill.truth, ms", 1000 * statistics.median(seconds))


ASK_A_STORE = """
import json, sys, time
marks = [(time.monotonic(), time.process_time())]
def mark(_): marks.append((time.monotonic(), time.process_time()))
from capdrill import truth
mark(matrix := truth.load(sys.argv[1], max_age_days=None))
mark(first := matrix.supports("agent-7", "images", version="1.250.5", infer=True))
mark(matrix.supports("agent-7", "resume", version="1.9.5", infer=True))
mark(matrix.agent("agent-7", version="1.9.5", infer=True).resume_plan())
mark(matrix.agent("agent-7").runs_unasked("ls && cat a | wc -c", "default", similar=True))
assert first.basis == "between", first
print(json.dumps(marks))
"""


def big_store(folder):
    """50 agents of 500 versions. Each run has the usual rows of the published claude-code."""
    real = next(it for it in Results.open(PUBLISHED).targets if it.label.startswith("claude-code@"))
    cells = {row: real.cells[row] for row in (*HEADLINE, "restore.mode")}
    run = store.as_stored(replace(real, cells=cells, not_applicable={}))
    store.create(folder)
    store.write_run(folder, name := store.run_name(run, "0"), run)
    text = store.run_file(folder, name).read_text()
    store.run_file(folder, name).unlink()
    for agent, minor in itertools.product(range(50), range(500)):
        copy = replace(run, id=f"agent-{agent}", version=f"1.{minor}.0")
        file = store.run_file(folder, store.run_name(copy, "0"))
        file.parent.mkdir(parents=True, exist_ok=True)
        renamed = text.replace(f'"{run.id}"', f'"{copy.id}"')
        file.write_text(renamed.replace(f'"{run.version}"', f'"{copy.version}"'))
    return folder


def reading_a_store(folder):
    command = [sys.executable, "-I", "-c", ASK_A_STORE, big_store(folder)]
    tries = [json.loads(subprocess.check_output(command)) for _ in range(5)]
    steps = {
        "load of 50 x 500 versions": (0, 1),
        "load and a first question": (0, 2),
        "a later question": (2, 3),
        "a resume plan": (3, 4),
        "runs_unasked over all versions": (4, 5),
    }
    for what, (start, end) in steps.items():
        for clock, unit in enumerate(("s", "CPU s")):
            seconds = statistics.median(marks[end][clock] - marks[start][clock] for marks in tries)
            report(f"store: {what}, {unit}", seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        if sys.argv[1:] != ["--store"]:
            out = Path(name, "out")
            drilling(sys.argv[1] if sys.argv[1:] else "claude-code", out)
            reading(PUBLISHED if PUBLISHED.exists() else out / "matrix.json", Path(name))
        reading_a_store(Path(name, "store"))
    importing()
