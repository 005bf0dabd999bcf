"""Brings a committed matrix up to date, and drills only what has changed.

A drill runs again if one of its cells is missing, has no proof, or comes from another version,
engine, target file or revision of the drill. Each target is written as soon as it is done, so a
renewal can be stopped and taken up again.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from capdrill.core.errors import Exit
from capdrill.matrix.evidence import evidence_file, evidence_folder
from capdrill.matrix.file import open_results, save_matrix
from capdrill.matrix.merge import merge, merge_folders
from capdrill.matrix.run_folder import EVIDENCE, MATRIX
from capdrill.reports.phrases import counted
from capdrill.runner.job import RunOptions
from capdrill.runner.plan import RunRequest, plan, rows_named
from capdrill.runner.results import mark_of
from capdrill.truth.results import Results

CAPDRILL = [sys.executable, "-m", "capdrill"]
WRITING = threading.Lock()


def all_targets():
    """Each surface of each agent that capdrill can install and drill."""
    listed = json.loads(subprocess.check_output([*CAPDRILL, "targets", "--json"]))["targets"]
    return [
        f"{agent['id']}/{surface}"
        for agent in listed
        for surface, install in agent["surfaces"].items()
        if agent["drillable"] and "pin" in install
    ]


def entries(folder):
    return open_results(folder).targets if (folder / MATRIX).exists() else ()


def place(entry):
    """An entry gives way to a later one with the same place."""
    return entry.id, entry.surface, entry.profile, entry.through and entry.through.id


def entry_at(setup, folder):
    gateway = setup.through and setup.through.setup.target.id
    wanted = setup.target.id, setup.surface, setup.profile, gateway
    return next((it for it in entries(folder) if place(it) == wanted), None)


def is_of(entry, setup):
    """Whether the entry is of today's target file and pinned versions."""
    pairs = [(entry, setup), *([(entry.through, setup.through.setup)] if setup.through else [])]
    is_pinned = all(it.version == own.install.main.version for it, own in pairs if own.install)
    return is_pinned and entry.recipe == setup.recipe


def outdated(planned, options, folder, unknown_too):
    """The rows with a cell that no longer holds, or without word that a gateway lacks them."""
    entry_of = {target: entry_at(setup, folder) for target, setup in planned.setups.items()}
    found = {key: it for key, it in entry_of.items() if it and is_of(it, planned.setups[key])}

    def holds(task, row):
        entry, setup = found.get(task.target), planned.setups[task.target]
        if not (entry and entry.drilled(row)):
            return False
        if not (cell := entry.cells.get(row)):
            return True
        is_current = cell.drill == mark_of(options.suite[task.drill], options, setup)
        is_doubted = unknown_too and cell.has_unknown
        return is_current and evidence_folder(folder, cell.evidence) and not is_doubted

    stale = [it for it in planned.tasks if not all(holds(it, row) for row in it.rows)]
    rows = {row for task in stale for row in task.rows}
    for target, lacking in planned.not_offered.items():
        rows |= lacking.keys() - (found[target].not_offered if target in found else ())
    return rows


def rows_with(rows, planned, suite):
    """A drill has one proof, so its rows are renewed together, and so is a row that comes along."""
    wanted = {*rows, *(suite.rows[row].traits.read_with for row in rows)}
    return {row for task in planned.tasks if wanted.intersection(task.rows) for row in task.rows}


def is_same_install(old, new):
    def install(it):
        return it.setup, it.engine, it.recipe, it.isolation

    return install(old) == install(new)


def without(entry, new):
    def rest(found):
        return {row: each for row, each in found.items() if not new.drilled(row)}

    fields = ("cells", "not_applicable", "not_offered")
    return replace(entry, notes=(), **{name: rest(getattr(entry, name)) for name in fields})


def take_in(run, folder):
    """The run's cells and proofs replace the folder's."""
    with WRITING, TemporaryDirectory() as name:
        fresh = merge_folders([run], Path(name), proofs=True).matrix
        arriving, kept = {place(it): it for it in fresh.targets}, []
        for old in entries(folder):
            if (new := arriving.get(place(old))) is None:
                kept.append(old)
            elif is_same_install(old, new) and (rest := without(old, new)).row_names:
                kept.append(rest)
        whole = merge([Results.of(kept), fresh]).matrix
        shutil.copytree(name, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(MATRIX))
        save_matrix(whole, folder / MATRIX)
        cells = (cell for entry in whole.targets for cell in entry.cells.values())
        named = {evidence_file(folder / cell.evidence) for cell in cells}
        for file in set(folder.glob(f"{EVIDENCE}/*/*")) - named:
            file.unlink()


def renew(request, folder, work, only=(), unknown_too=False):
    """False if the run was cut off. What it had observed stays in `work`, and is reused."""
    planned, options = plan(request), request.options
    target = [*request.targets, *(f"--through={it}" for it in request.through)]
    out = work / f"{folder.name}-{target[0].replace('/', '-')}"
    command = [*CAPDRILL, "run", *target, *options.flags(), f"--workers={os.cpu_count()}"]

    def held():
        found = filter(None, (entry_at(setup, folder) for setup in planned.setups.values()))
        return {(place(entry), row) for entry in found for row in entry.row_names}

    stale = outdated(planned, options, folder, unknown_too)
    had, rows = held(), stale.intersection(only or stale)
    while rows := rows_with(rows, planned, options.suite):
        print(f"{' '.join(target)}: {counted(len(rows), 'row')}", flush=True)
        asked = [f"--row={','.join(sorted(rows))}", "--out", out, "--reuse", out]
        run = subprocess.run([*command, *asked], capture_output=True, text=True)
        if run.returncode not in (Exit.OK, Exit.UNKNOWN):
            print(f"{target[0]}: {run.stderr[-2000:]}", file=sys.stderr)
            return False
        cells = [cell for entry in entries(out) for cell in entry.cells.values()]
        if unproven := next((cell for cell in cells if not cell.evidence), None):
            print(f"{target[0]} stays as it is: {unproven.reason}", file=sys.stderr)
            return False
        take_in(out, folder)
        # Only an install shows that an adapter has another engine, which outdates the other rows.
        rows = {row for _, row in had - held()} - rows
    return True


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("targets", nargs="*", help="default: all that capdrill can drill")
    parser.add_argument("--row", action="append", default=[], help="only this row's drill")
    parser.add_argument("--through", action="append", default=[], metavar="GATEWAY")
    parser.add_argument("--upgrade-from", metavar="VERSION")
    parser.add_argument("--unknown", action="store_true", help="also drill unknown cells again")
    parser.add_argument("--work", type=Path, default=Path("build/renew"))
    given = parser.parse_intermixed_args(arguments)

    only = rows_named(given.row, RunOptions().suite)

    def one(target):
        options = RunOptions(upgrade_from=given.upgrade_from)
        asked = RunRequest([target], options=options)
        ways = [replace(asked, through=[it]) for it in given.through] or [asked]
        return all(renew(it, given.folder, given.work, only, given.unknown) for it in ways)

    # Two at a time, so that one's install and last drills leave no core idle.
    with ThreadPoolExecutor(2) as pool:
        return 0 if all(list(pool.map(one, given.targets or all_targets()))) else 1


if __name__ == "__main__":
    sys.exit(main())
