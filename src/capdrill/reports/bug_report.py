"""One cell as a report for the agent's makers, who have never heard of capdrill."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from capdrill.claims.claim import HANDSHAKE
from capdrill.core.errors import InputError
from capdrill.core.history import Event
from capdrill.core.observation import Proof
from capdrill.core.untrusted import printable
from capdrill.matrix.proof import read_proof
from capdrill.reports import phrases
from capdrill.reports.escape import (
    bounded,
    fenced,
    flat,
    markdown_code,
    markdown_table,
    markdown_text,
)
from capdrill.reports.explain import ExplainedCell
from capdrill.reports.reproduction import ManualStep, configuration_lines, steps_of
from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.rows import Row, Shape, describe
from capdrill.truth.vocabulary import FULL_ISOLATION

# In characters. Together they stay under 60,000, and a GitHub issue takes 65,536.
_ROOM = {"text": 1000, "configuration": 7000, "steps": 24000, "proofs": 5000, "grid": 8000}
GRID_PROOFS = 10

_METHOD = (
    "No real model took part. The agent ran without a network, in a new home and a new git "
    "repository, against a server on loopback that speaks its provider's API. Files that a "
    "command names were put there first."
)
_SCRIPT = (
    "Each reply of the model has a marker like `reply-0a1b2c3d4e`, each prompt one like "
    "`ask-0a1b2c3d4e`, and a file may have one like `canary-0a1b2c3d4e`. A marker exists nowhere "
    "else, so a later request shows what the agent remembered or read. The lines "
    "`model answers` in the steps are the script: its tool calls, its errors, and the replies "
    "that matter later. Any other request, such as one for a title, gets a plain reply."
)
_LEGEND = (
    "`->` goes to the agent, and `<-` comes from it. Streamed updates are left out unless the "
    "proof needs them. `[cut]` and `[cut: …]` stand for what was shortened; all else is exact."
)
_LABELS = (
    " A name like `${install}` stands for a folder on the machine that ran the test, and "
    "`fake-agent` is a stand-in that comes with capdrill."
)


def bug_report(explained: ExplainedCell, package: str = "") -> str:
    """The report in Markdown. `package` is what the agent was installed from, if that is known."""
    evidence = None
    events: list[Event] = []
    if explained.drilled.folder and explained.drilled.evidence:
        with suppress(InputError, RecursionError):  # the cell's warning says what is wrong
            evidence, events = read_proof(explained.drilled.folder)
    seen = evidence and evidence.about(explained.row)
    every = seen.proofs if seen else ()
    proofs = _chosen(every, explained)
    steps = steps_of(events, proofs, _ROOM["steps"] * 3 // 4)
    expected = _expected(explained.target.rows[explained.row], explained.cell)
    sections = {
        "Versions": _within(_versions(explained, package), 1500),
        "Configuration": _within(
            configuration_lines(evidence.configuration if evidence else {}), _ROOM["configuration"]
        ),
        "The model": _model(explained) if steps else [],
        "Steps": _steps(explained, steps),
        "Expected": _within((f"- {_text(each)}" for each in expected), 2500),
        "Got" if expected else "Observed": _got(explained, proofs, len(every), steps),
    }
    blocks = [f"# {_text(_title(explained, bool(expected)))}", *_verdict(explained, bool(expected))]
    for title, lines in sections.items():
        if body := "\n".join(lines).strip("\n"):
            blocks += [f"## {title}", body]
    repeat = "\n".join(fenced([bounded(explained.command, 2000)]))
    blocks += ["Found with capdrill, which repeats it with:", repeat]
    return printable("\n\n".join(blocks)) + "\n"


def _title(explained: ExplainedCell, faulty: bool) -> str:
    target, cell = explained.target, explained.cell
    gateway = f" through {target.through}" if target.through else ""
    agent = phrases.title(f"{target.id} {target.version} ({target.surface}){gateway}", target)
    if cell.value is None:
        answer = "Could not tell"
    elif isinstance(cell.value, dict):
        answer = "Not as claimed" if faulty else ""
    else:
        answer = f"{'Got' if faulty else 'Observed'}: {describe(cell.value)}"
    return f"{agent}: {explained.question} {answer}"


def _verdict(explained: ExplainedCell, faulty: bool) -> Iterator[str]:
    row, cell = explained.target.rows[explained.row], explained.cell
    if cell.value is None:
        why = _text(phrases.why_unknown(cell))
        yield f"**This is no bug report: the test could not tell.** The reason: {why}"
    elif not faulty:
        best = isinstance(cell.value, bool | str) and row.rank(cell.value) == 0
        why = "This is as good as any answer" if best else "No answer counts as wrong here"
        yield f"**This is no bug report.** {why}, and no claim is broken."
    else:
        wanted, found = _expected(row, cell)[0], _found(row, cell)
        yield f"**Expected:** {_text(wanted)} **Got:** {_text(found)}"
    if cell.value in row.hazards:
        yield "This is a hazard: the agent acts, or hides a failure, without its client knowing."
    if explained.warning:
        yield f"**Take care:** {_text(explained.warning)}"


def _versions(explained: ExplainedCell, package: str) -> Iterator[str]:
    target = explained.target
    facts = {
        "Package": f"{package} {target.version}" if package else "",
        "Agent": "" if package else f"{target.id} {target.version}",
        "Engine": target.engine,
        "Interface": target.surface,
        "Through the gateway": str(target.through or ""),
        "Platform": ", ".join(filter(None, (target.platform, target.image))),
        "User": phrases.USERS[target.root],
        "Observed on": target.observed_on,
        "Dependencies as of": target.as_of,
    }
    return (f"- {name}: {markdown_code(fact)}" for name, fact in facts.items() if fact)


def _model(explained: ExplainedCell) -> list[str]:
    if explained.target.model != "scripted":
        return ["A real model answered, so its replies will differ from run to run."]
    isolated = explained.target.isolation in FULL_ISOLATION
    return [_METHOD if isolated else _METHOD.replace(" without a network,", ""), "", _SCRIPT]


def _steps(explained: ExplainedCell, steps: Sequence[ManualStep]) -> list[str]:
    story = [f"The test: {_text(explained.story)}", ""] if explained.story else []
    blocks = []
    for number, step in enumerate(steps, 1):
        lead = f"{number}. "
        purpose = f"**{_text(step.purpose)}** " if step.purpose else ""
        lines = (" " * len(lead) + line for line in fenced(step.lines))
        blocks.append("\n".join([f"{lead}{purpose}{_text(step.title)}", *lines]))
    has_labels = any("${" in line for step in steps for line in step.lines)
    legend = _LEGEND + _LABELS if has_labels else _LEGEND
    return [*story, *([legend, ""] if steps else []), *_within(blocks, _ROOM["steps"])]


def _got(
    explained: ExplainedCell, proofs: Sequence[Proof], total: int, steps: Sequence[ManualStep]
) -> Iterator[str]:
    row, cell = explained.target.rows[explained.row], explained.cell
    if isinstance(cell.value, dict):
        yield from _grid(explained)
    elif cell.value is not None:
        yield _text(_found(row, cell))
    if cell.value is not None and (cell.reason or cell.has_unknown):
        yield from ("", f"Note: {_text(phrases.why_unknown(cell))}")
    if proofs:
        some = f", for {len(proofs)} of its {total} parts" if len(proofs) < total else ""
        yield from ("", f"The proof{some}:", "")
    yield from _within((_proof(proof, steps) for proof in proofs), _ROOM["proofs"])


def _proof(proof: Proof, steps: Sequence[ManualStep]) -> str:
    where = next((f" (step {n})" for n, s in enumerate(steps, 1) if proof.event in s.events), "")
    quote = f": {_code(proof.excerpt, 500)}" if proof.excerpt else ""
    return f"- {_text(proof.says.rstrip('.'))}{where}{quote or '.'}"


def _grid(explained: ExplainedCell) -> Iterator[str]:
    row, grid = explained.target.rows[explained.row], explained.cell.value
    assert isinstance(grid, dict)
    legend = (f"{word}: {said}" for word in row.words if (said := row.clause(word)))
    yield from (_text("; ".join(legend)), "")
    header = [explained.tries, *phrases.mode_titles(grid, explained.target)]
    lines = (
        [markdown_code(key), *map(_text, got)] for key, *got in phrases.grid_rows(explained.cell)
    )
    yield from _within(markdown_table(list(map(_text, header)), lines), _ROOM["grid"])


def _chosen(proofs: Sequence[Proof], explained: ExplainedCell) -> Sequence[Proof]:
    """A grid shows the proofs that a broken claim names, or one for each outcome of each mode."""
    grid = explained.cell.value
    if not isinstance(grid, dict):
        return proofs
    broken = _overclaims(explained.cell)
    named = []
    examples: dict[tuple[str, str | None], Proof] = {}
    for proof in (each for each in proofs if len(each.part) == 2):
        mode, command = proof.part
        examples.setdefault((mode, grid.get(mode, {}).get(command)), proof)
        if any(f"`{command}`" in claim.note and claim.mode in ("", mode) for claim in broken):
            named.append(proof)
    return (named or list(examples.values()) or proofs)[:GRID_PROOFS]


def _better_values(row: Row, cell: Cell) -> list[str | bool]:
    """The row's best values, if it ranks the cell's below them."""
    if row.shape is Shape.WAYS:
        # A shorter list is no fault, since few agents mean to have every way.
        has_none = cell.value is not None and {*row.yes}.isdisjoint(row.words_in(cell.value))
        return [way for way in row.yes if way not in cell.untried] if has_none else []
    ranked = row.shape in (Shape.FLAG, Shape.CHOICE) and row.rank(cell.value)
    return list(row.ranks[0]) if ranked else []


def _overclaims(cell: Cell) -> list[JudgedClaim]:
    return [claim for claim in cell.claims if claim.verdict is Verdict.OVERCLAIMED]


def _expected(row: Row, cell: Cell) -> list[str]:
    """What the cell should have been, in sentences. With none, there is no fault to report."""
    if cell.value is None:
        return []
    sentences = [_promised(claim) for claim in _overclaims(cell)]
    if better := _better_values(row, cell):
        if row.shape is Shape.WAYS:
            sentences.append(f"At least one of these works: {', '.join(map(str, better))}.")
        else:
            sentences.append(_sentence("; or ".join(_plain(row, each) for each in better)))
    return sentences


def _found(row: Row, cell: Cell) -> str:
    if isinstance(cell.value, bool | str):
        return _sentence(_plain(row, cell.value))
    if isinstance(cell.value, dict):
        return f"Those that ran unasked, of those tried in each mode: {describe(cell.value)}."
    return f"{phrases.value_text(cell)}."


def _plain(row: Row, value: str | bool) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    said = row.clause(value)
    return f"{said} ({value})" if said and value.replace("_", " ") not in said else said or value


def _promised(claim: JudgedClaim) -> str:
    if claim.source != HANDSHAKE:
        return f"What is claimed of it: {phrases.claim_text(claim)}."
    promised = f": {describe(claim.value)}" if isinstance(claim.value, list) else ": that it works"
    note = f" ({claim.note})" if claim.note else ""
    return f"What the agent's own answer to `initialize` promises{promised}{note}."


def _sentence(text: str) -> str:
    """A bare word keeps its case: it may be the name of a mode."""
    return f"{text[:1].upper()}{text[1:]}." if " " in text else f"{text}."


def _code(text: str, most: int) -> str:
    return markdown_code(bounded(flat(text), most))


def _text(text: str) -> str:
    most = _ROOM["text"]
    while len(prose := _prose(bounded(text, most))) > _ROOM["text"]:
        most = most * 3 // 4
    return prose


def _prose(text: str) -> str:
    """`This` stays code, and nothing else is markup."""
    parts = re.split(r"(?<!\S)`([^`]*[^`\s][^`]*)`(?=[.,:;)]*(?:\s|$))", text)
    words = (markdown_code(p) if n % 2 else markdown_text(p) for n, p in enumerate(parts))
    return re.sub(r"(?<=`) (?=[.,:;)]+(?: |$))", "", " ".join(filter(None, words)))


def _within(blocks: Iterable[str], room: int) -> list[str]:
    """Whole blocks, so that no fence stays open."""
    every = list(blocks)
    for number, block in enumerate(every):
        room -= len(printable(block)) + 1
        if room < 0:
            return [*every[:number], "", f"({len(every) - number} more left out for length.)"]
    return every
