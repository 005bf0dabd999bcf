"""One answer from all the results that speak for a question.

Every part of a setup that the caller leaves open must not matter: all the results that fit have
to give the same answer, or the answer is unknown.
"""

from collections import Counter
from copy import deepcopy
from dataclasses import replace

from capdrill.truth.answer import Answer, unknown, weakest
from capdrill.truth.grounds import Judge, grounds_for
from capdrill.truth.lookup import Question, a_few, located
from capdrill.truth.printed import version_meant
from capdrill.truth.records import TargetResult
from capdrill.truth.versions import place


def consult(question: Question, row: str, judge: Judge) -> Answer:
    found = grounds_for(question, row, judge)
    if isinstance(found, str):
        return unknown(found)
    results = [result for grounds in found for result in grounds.results]
    basis = weakest(grounds.basis for grounds in found)
    answers = [judge(result) for result in results]
    first = answers[0]
    if any(answer.state is not first.state for answer in answers):
        differ = unknown(f"the results differ, so name the setup: {_sides(results, answers)}")
        return replace(differ, basis=basis) if basis == "observed" else differ
    reasons = (f"{r.full_label}: {a.reason}" for r, a in zip(results, answers, strict=True))
    reason = a_few(reasons, "; ")
    if basis != "observed":
        text = question.setup.get("version") or ""
        how = "carried over to" if basis == "carried" else "inferred for"
        reason = f"{how} {version_meant(text, results) or text} from {reason}"
    same = all(answer.value == first.value for answer in answers)
    value = deepcopy(first.value) if same else None
    answer = Answer(first.state, reason, value, any(answer.applies for answer in answers))
    if not any(result.drilled(row) for result in results):
        return answer
    sources = {version: None for grounds in found for version in grounds.inferred_from}
    return replace(answer, basis=basis, inferred_from=tuple(sorted(sources, key=place)))


def _sides(results: list[TargetResult], answers: list[Answer]) -> str:
    engines = Counter(where for where, _ in {(located(r), r.engine) for r in results})
    sides = [
        f"{answer.state} for {located(result)}"
        + (f" with {result.engine or 'no engine'}" if engines[located(result)] > 1 else "")
        for result, answer in zip(results, answers, strict=True)
    ]
    if len(sides) > 12:
        # Of a long history, the places where it changes.
        near = (answers[max(n - 1, 0) : n + 2] for n in range(len(sides)))
        changes = (len({answer.state for answer in three}) > 1 for three in near)
        sides = [side for side, changed in zip(sides, changes, strict=True) if changed]
    return a_few(sides, "; ")
