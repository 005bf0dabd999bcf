"""Which results a question about one row is answered from."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

from capdrill.truth.answer import Answer
from capdrill.truth.inference import Grounds, disagreement, nearest, neighbours
from capdrill.truth.lookup import Question, fresh, in_setup, located, not_drilled
from capdrill.truth.printed import (
    at_version,
    not_the_adapters,
    version_meant,
    why_no_version,
    with_engine,
)
from capdrill.truth.records import TargetResult
from capdrill.truth.versions import place

Judge: TypeAlias = Callable[[TargetResult], Answer]
Results: TypeAlias = Sequence[TargetResult]


def grounds_for(question: Question, row: str, judge: Judge) -> list[Grounds] | str:
    """They all have to agree. A string is the reason why there are none."""
    results = in_setup(question)
    found = results if isinstance(results, str) else _of_any_age(question, results, row, judge)
    if isinstance(found, str):
        return found
    kept = []
    for grounds in found:
        dated = [result.dated_for(row) for result in grounds.results]
        usable = fresh(dated, question.trust, _ageless(question, grounds))
        if isinstance(usable, str):
            return usable
        kept.append(Grounds(grounds.basis, usable))
    return kept


def nearby(question: Question, row: str) -> list[TargetResult]:
    """The results that come closest to a question, whether or not they may answer it."""
    results = in_setup(question)
    if isinstance(results, str):
        return []
    text = question.setup.get("version")
    version = None if text is None else version_meant(text, results)
    if version is None:
        return [result for result in results if result.drilled(row)]
    sides = (side for lineage in _lineages(results) for side in nearest(lineage, version, row))
    return [result for side in sides for result in side]


def _of_any_age(
    question: Question, results: Results, row: str, judge: Judge
) -> list[Grounds] | str:
    text, any_version = question.setup.get("version"), question.setup.get("any_version")
    if text is None:
        return _all_versions(question, Grounds("observed", results), row)
    version = version_meant(text, results)
    own = [] if version is None else at_version(results, version)
    inner = (
        version is not None
        and not own
        and not_the_adapters(text, version, results, question.results)
    )
    if question.setup.get("infer") and version is not None and not inner:
        return _inferred(question, results, version, row, judge)
    gap = question.sparse and not any(result.drilled(row) for result in own)
    if own and not (gap and any_version):
        return _observed(question, own, row)
    if any_version:
        return _all_versions(question, Grounds("carried", results), row)
    reason = not_drilled(question.agent, "version", version or text, results)
    if version is None:
        return f"{reason}; {why_no_version(text)}"
    if inner:
        reason += f"; {version} seems to be the engine's version, not the adapter's"
    surfaces = {result.surface for result in at_version(question.results, version)}
    hints = " or ".join(f'surface="{it}"' for it in sorted(surfaces - {results[0].surface}))
    return f"{reason}; {hints} has that version" if hints else reason


def _all_versions(question: Question, grounds: Grounds, row: str) -> list[Grounds] | str:
    results = _with_engine(question, grounds.results)
    if isinstance(results, str):
        return results
    if question.patchy:
        results = [result for result in results if result.drilled(row)]
    return [Grounds(grounds.basis, results)] if results else f"{row} was not drilled in any version"


def _observed(question: Question, own: Results, row: str) -> list[Grounds] | str:
    results = _with_engine(question, own)
    if isinstance(results, str):
        return results
    if question.patchy:
        # Another engine of the version may fill a gap, but not another platform.
        covered = {result.lineage for result in results if result.drilled(row)}
        results = [r for r in results if r.drilled(row) or r.lineage not in covered]
    return [Grounds("observed", results)]


def _inferred(
    question: Question, results: Results, version: str, row: str, judge: Judge
) -> list[Grounds] | str:
    lineages = _lineages(results)
    seen = {result.lineage for result in at_version(results, version) if result.drilled(row)}
    own = [result for result in at_version(results, version) if result.lineage in seen]
    found = _observed(question, own, row) if own else []
    if isinstance(found, str):
        return found
    states = {judge(result).state for grounds in found for result in grounds.results}
    for lineage in (each for each in lineages if each[0].lineage not in seen):
        near = neighbours(lineage, version, row, question.setup.get("engine"))
        if own and not at_version(lineage, version):
            # As without `infer`, a setup that lacks the version is left out, unless it objects.
            answers = () if isinstance(near, str) else map(judge, near.results)
            if all(answer.unknown or answer.state in states for answer in answers):
                continue
        more: list[Grounds] | str
        if not isinstance(near, str):
            more = disagreement(near, version, row, judge) or [near]
        elif question.setup.get("any_version"):
            # Neighbours that disagree are not overruled by naming an engine that neither has.
            near = neighbours(lineage, version, row)
            clash = "" if isinstance(near, str) else disagreement(near, version, row, judge)
            more = clash or _all_versions(question, Grounds("carried", lineage), row)
        else:
            more = near
        if isinstance(more, str):
            where = located(lineage[0], versioned=False)
            return f"{where}: {more}" + ("; name the setup" if len(lineages) > 1 else "")
        found += more
    return found


def _with_engine(question: Question, results: Results) -> list[TargetResult] | str:
    engine = question.setup.get("engine")
    return with_engine(results, engine) or not_drilled(question.agent, "engine", engine, results)


def _ageless(question: Question, grounds: Grounds) -> Callable[[TargetResult], bool]:
    if not question.trust.default_age:
        return lambda _: False
    if question.setup.get("version") is not None and grounds.basis != "carried":
        # Neither a release nor its dependencies of a fixed day ever change.
        return lambda result: bool(result.as_of)
    if not question.sparse:
        return lambda _: False
    # A store's past is old by nature, and can only take an answer away. Its newest must be fresh.
    newest = {
        lineage[0].lineage: max(place(result.version) for result in lineage)
        for lineage in _lineages(grounds.results)
    }
    return lambda result: place(result.version) < newest[result.lineage]


def _lineages(results: Results) -> list[list[TargetResult]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.platform, result.root, result.kind].append(result)
    return list(groups.values())
