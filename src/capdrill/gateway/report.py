"""gateway.json: the findings of a run, and the decision that follows from them."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path

from capdrill.core.errors import Exit
from capdrill.core.files.yamldoc import read_yaml
from capdrill.core.history import NONCE, UUID
from capdrill.core.jsondata import Json
from capdrill.core.untrusted import one_line, redact
from capdrill.gateway.calls import Child, GatewayCall, Step
from capdrill.gateway.findings import CheckVerdict, Finding, worst
from capdrill.matrix.gate.waivers import Waiver, read_waivers, waiver_for

FORMAT_VERSION = 1
POLICY_VERSION = 1

_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
_DIRECTORY = re.compile(r"/drill/work/\d+")
_FAKE_REPLY = re.compile(r"(?<= reply )[0-9a-f]{10}\b")


@dataclass(frozen=True)
class Result:
    check: str
    rule: str
    findings: tuple[Finding, ...]
    waiver: Waiver | None = None

    @property
    def verdict(self) -> CheckVerdict:
        return worst(self.findings)

    def having(self, verdict: CheckVerdict) -> list[Finding]:
        """The shortest story first."""
        found = (finding for finding in self.findings if finding.verdict is verdict)
        return sorted(found, key=lambda finding: len(finding.steps))

    @property
    def exit(self) -> Exit:
        """No waiver turns an unknown into a pass."""
        if self.verdict is CheckVerdict.VIOLATED and not self.waiver:
            return Exit.BROKEN
        return Exit.UNKNOWN if self.having(CheckVerdict.UNKNOWN) or not self.findings else Exit.OK


@dataclass(frozen=True)
class Report:
    name: str
    version: str
    observed_on: date
    seed: int
    # Provider -> "fake", or the real CLI and its version.
    providers: Mapping[str, str]
    results: tuple[Result, ...]
    not_run: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()

    def with_waivers(self, waivers: Sequence[Waiver]) -> "Report":
        results = (
            replace(each, waiver=waiver_for(waivers, each.check, self.version, self.observed_on))
            if each.verdict is CheckVerdict.VIOLATED
            else each
            for each in self.results
        )
        return replace(self, results=tuple(results), waivers=tuple(waivers))

    @property
    def expired_waivers(self) -> list[Waiver]:
        return [waiver for waiver in self.waivers if waiver.has_expired(self.observed_on)]

    @property
    def unused_waivers(self) -> list[Waiver]:
        spent = {result.waiver for result in self.results} | set(self.expired_waivers)
        return [waiver for waiver in self.waivers if waiver not in spent]

    @property
    def exit(self) -> Exit:
        exits = [result.exit for result in self.results] or [Exit.UNKNOWN]
        return Exit.BROKEN if self.expired_waivers else Exit.worst(exits)


def read_policy(path: Path, checks: Collection[str]) -> tuple[Waiver, ...]:
    root = read_yaml(path)
    root.check_format(POLICY_VERSION)
    waivers = root.fields(("format_version", "waivers")).get("waivers")
    return read_waivers(waivers, checks, name_key="check") if waivers else ()


def published(finding: Finding, local_paths: Iterable[tuple[str, str]]) -> Finding:
    """Without keys, local paths and times, with random words numbered, and only a fault's story."""
    steps = () if finding.verdict is CheckVerdict.HOLDS else finding.steps
    text = json.dumps([[*map(step_json, steps)], finding.reason], ensure_ascii=False)
    text = _TIME.sub("[time]", redact(text, local_paths))
    text = _numbered(text, UUID, "00000000-0000-4000-8000-{:012}")
    text = _numbered(text, _DIRECTORY, "/drill/work/{}")
    text = _numbered(text, _FAKE_REPLY, "{}")
    for kind in ("ask", "reply"):
        text = _numbered(text, re.compile(f"(?={kind}){NONCE.pattern}"), kind + "-{}")
    records, reason = json.loads(text)
    return replace(finding, reason=one_line(reason, 400), steps=tuple(map(step_from_json, records)))


def step_json(step: Step) -> Json:
    if isinstance(step, str):
        return {"do": step}
    return {
        "tool": step.tool,
        "arguments": step.arguments,
        "failed": step.failed,
        "answer": str((step.failed and step.fields.get("error")) or step.text),
        "session_id": step.fields.get("sessionId"),
        "children": [asdict(child) for child in step.children],
    }


def step_from_json(record: Json) -> Step:
    """The answer is cut only here, since half a key or half a path would not be recognised."""
    if "do" in record:
        return str(record["do"])
    children = tuple(
        Child(**{key: _frozen(value) for key, value in child.items()})
        for child in record["children"]
    )
    answer, fields = one_line(record["answer"]), {"sessionId": record["session_id"]}
    return GatewayCall(
        record["tool"], record["arguments"], record["failed"], answer, fields, children
    )


def report_json(report: Report) -> dict[str, Json]:
    return {
        "format_version": FORMAT_VERSION,
        "gateway": {"name": report.name, "version": report.version},
        "observed_on": report.observed_on.isoformat(),
        "seed": report.seed,
        "providers": report.providers,
        "result": report.exit.result,
        "checks": {result.check: _result_json(result) for result in report.results},
        "not_run": report.not_run,
        "expired_waivers": [waiver.to_json() for waiver in report.expired_waivers],
        "unused_waivers": [waiver.to_json() for waiver in report.unused_waivers],
    }


def _result_json(result: Result) -> dict[str, Json]:
    return {
        "rule": result.rule,
        "verdict": result.verdict,
        "waiver": result.waiver and result.waiver.to_json(),
        "findings": [_finding_json(finding) for finding in result.findings],
    }


def _finding_json(finding: Finding) -> dict[str, Json]:
    story = {"steps": [*map(step_json, finding.steps)], "config": finding.steps and finding.config}
    return {key: value for key, value in (vars(finding) | story).items() if value}


def _frozen(value: Json) -> Json:
    return tuple(value) if isinstance(value, list) else value


def _numbered(text: str, pattern: re.Pattern[str], form: str) -> str:
    numbers: dict[str, int] = {}
    return pattern.sub(lambda m: form.format(numbers.setdefault(m[0], len(numbers) + 1)), text)
