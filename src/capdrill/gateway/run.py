"""Runs the chosen checks under pytest, and writes their report."""

import sys
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

import pytest
from hypothesis.configuration import set_hypothesis_home_dir

from capdrill.core.errors import InputError
from capdrill.core.files.outputs import is_record, left_alone, require_report
from capdrill.core.files.writing import json_text, write_atomically
from capdrill.core.jsondata import dig
from capdrill.core.untrusted import one_line
from capdrill.gateway import plugin, views
from capdrill.gateway.bench import Bench, Options
from capdrill.gateway.cases import Check, all_checks
from capdrill.gateway.findings import Finding, worst
from capdrill.gateway.report import FORMAT_VERSION, Report, Result, published, report_json
from capdrill.reports import page
from capdrill.reports.cases import junit_xml, write_allure
from capdrill.runner.embedded_pytest import FINISHED, point_pytest_at, run_pytest


class _Collector:
    """A pytest plugin that lends the suite its bench, and keeps what the cases find."""

    def __init__(self, bench: Bench, checks: Sequence[Check]) -> None:
        self.findings: dict[str, list[Finding]] = {check.name: [] for check in checks}
        self._bench, self._done = bench, 0
        self._total = sum(case.applies(bench.options) for each in checks for case in each.cases)

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[plugin.RUN] = plugin.Run(self._bench, self._keep)

    def _keep(self, check: str, findings: list[Finding]) -> None:
        paths = self._bench.local_paths()
        self.findings[check] += [published(finding, paths) for finding in findings]
        self._done += 1
        print(f"[{self._done}/{self._total}] {check}: {worst(findings)}", file=sys.stderr)


def run_checks(checks: Iterable[Check], options: Options) -> Report:
    chosen = [check for check in checks if any(case.applies(options) for case in check.cases)]
    if not chosen:
        raise InputError(
            "none of the chosen checks applies: each needs another provider, or an option "
            "such as --matrix"
        )
    with Bench(options) as bench:
        set_hypothesis_home_dir(bench.sandbox.root / "hypothesis")  # not the user's directory
        collector = _Collector(bench, chosen)
        _run_pytest([check.file for check in chosen], collector)
    real = {
        provider: f"the real {provider.target} {subject.installed.version}"
        for provider, subject in options.real.items()
    }
    return Report(
        name=one_line(str(dig(bench.server, "name") or "a gateway")),
        version=one_line(str(dig(bench.server, "version") or "unknown")),
        observed_on=date.today(),
        seed=options.seed,
        providers={provider.name: real.get(provider, "fake") for provider in options.providers},
        results=tuple(Result(c.name, c.rule, tuple(collector.findings[c.name])) for c in chosen),
        not_run=tuple(check.name for check in all_checks() if check not in chosen),
    )


def require_room(out: Path) -> None:
    """The folder is checked before the run, so that minutes of findings are not lost."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from None
    record = out / "gateway.json"
    if record.exists() and not is_record(record, FORMAT_VERSION, "gateway", "checks"):
        raise left_alone(f"{record} is not a gateway's report that this capdrill can read")
    require_report(out / "gateway.md", ". Checked ", ", with seed ")
    require_report(out / "gateway.html", page.MARK)
    require_report(out / "gateway.xml", '<testsuites name="gateway"')


def write_report(report: Report, out: Path, allure: bool) -> None:
    write_atomically(out / "gateway.json", json_text(report_json(report)))
    write_atomically(out / "gateway.md", views.markdown(report))
    write_atomically(out / "gateway.html", views.html(report))
    write_atomically(out / "gateway.xml", junit_xml(views.reporter_cases(report), "gateway"))
    if allure:
        write_allure(views.reporter_cases(report), out / "allure-results")


def _run_pytest(files: Iterable[Path], collector: _Collector) -> None:
    point_pytest_at(files)
    status, output = run_pytest((), [plugin, collector])
    if status == pytest.ExitCode.INTERRUPTED and "KeyboardInterrupt" in output:
        raise KeyboardInterrupt
    if status not in FINISHED:
        raise InputError(f"pytest stopped: {one_line(output[-500:], 500)}")
