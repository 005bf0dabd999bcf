"""A gateway's question about one agent, and the one answer that the results give to it.

Every part of a setup that the caller leaves open must not matter: all the results that fit have
to give the same answer, or the answer is unknown.
"""

import re
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypedDict

from capdrill.truth import reasons
from capdrill.truth.answer import Answer, unknown, weakest
from capdrill.truth.lineage import (
    AgeLimit,
    Backing,
    Dated,
    Judge,
    Lineage,
    Unbacked,
    at_version,
    require_agreement,
    with_engine,
)
from capdrill.truth.reasons import a_few
from capdrill.truth.records import TargetResult, grouped
from capdrill.truth.results import Results
from capdrill.truth.versions import place, release_of, versions_in, words_in
from capdrill.truth.vocabulary import DEFAULT_PROFILE


class Setup(TypedDict, total=False):
    """How the gateway runs the agent. None is the same as leaving a part out."""

    surface: str | None
    profile: str | None
    model: str | None
    platform: str | None
    root: bool | None
    version: str | None
    engine: str | None
    # ID[@VERSION][+PROFILE] of a gateway that was drilled. Left out, only direct results answer.
    through: str | None
    # If a row was not drilled in `version`, let the nearest versions speak for it.
    infer: bool
    # If `version` was never drilled, let all the versions that were speak for it.
    any_version: bool


# The keywords that name a field of a result, in the order in which they narrow the results.
PARTS = ("surface", "profile", "model", "platform", "root", "version", "engine")
DEFAULTS = {"surface": "acp", "profile": DEFAULT_PROFILE, "model": "scripted"}
# How the command line and the reports join these parts to an agent's name.
MARKS = {"/": "surface", "@": "version", "+": "profile"}


@dataclass(frozen=True)
class Query:
    """One agent in one setup, and the results that may be used for it."""

    agent: str
    setup: Setup
    results: Results
    age: AgeLimit
    allow_fakes: bool = False

    @property
    def row_by_row(self) -> bool:
        """Whether two rows may be answered from different results."""
        inferring = self.setup.get("infer") and self.setup.get("version") is not None
        return self.results.sparse or bool(inferring)

    def answer(self, row: str, judge: Judge) -> Answer:
        """What all the results that speak for a row say, as `judge` reads each of them."""
        try:
            backings = [self._fresh(backing, row) for backing in self._backings(row, judge)]
        except Unbacked as lack:
            return unknown(str(lack))
        results = [result for backing in backings for result in backing.results]
        basis = weakest(backing.basis for backing in backings)
        answers = [judge(result) for result in results]
        first = answers[0]
        if any(answer.state is not first.state for answer in answers):
            differ = unknown(reasons.RESULTS_DIFFER.format(sides=_sides(results, answers)))
            return replace(differ, basis=basis) if basis == "observed" else differ
        each = (f"{r.full_label}: {a.reason}" for r, a in zip(results, answers, strict=True))
        reason = a_few(each, "; ")
        if basis != "observed":
            text = self.setup.get("version") or ""
            how = reasons.CARRIED if basis == "carried" else reasons.BETWEEN
            reason = how.format(version=_version_meant(text, results) or text, reason=reason)
        same = all(answer.value == first.value for answer in answers)
        value = deepcopy(first.value) if same else None
        answer = Answer(first.state, reason, value, any(answer.applies for answer in answers))
        if not any(result.drilled(row) for result in results):
            return answer
        used = {version: None for backing in backings for version in backing.inferred_from}
        return replace(answer, basis=basis, inferred_from=tuple(sorted(used, key=place)))

    def nearby(self, row: str) -> list[TargetResult]:
        """The results that come closest to the setup, whether or not they may answer for it."""
        try:
            results = self._in_setup
        except Unbacked:
            return []
        text = self.setup.get("version")
        version = None if text is None else _version_meant(text, results)
        if version is None:
            return [result for result in results if result.drilled(row)]
        sides = (side for lineage in self._lineages for side in lineage.nearest(version, row))
        return [result for side in sides for result in side]

    def exact(self) -> Sequence[TargetResult]:
        """The fresh results of exactly this setup, whatever their rows. Raises Unbacked."""
        results, version = self._in_setup, self.setup.get("version")
        if not self.setup.get("any_version") or any(r.version == version for r in results):
            results = self._narrowed(results, "version")
        results = self._narrowed(results, "engine")
        return self._usable([Dated(result, result.observed_on, False) for result in results])

    @cached_property
    def _on_route(self) -> list[TargetResult]:
        """The agent's results through the gateway, or its direct ones. Raises Unbacked."""
        results, wanted = self.results.settled(self.agent), self.setup.get("through")
        results = [result for result in results if result.id.lower() == self.agent]
        if not results:
            raise Unbacked(_no_such_agent(self.agent))
        if fit := [result for result in results if result.is_through(wanted)]:
            return fit
        drilled = a_few((str(result.through) for result in results if result.through), ", ")
        reason = reasons.OTHER_GATEWAY if drilled else reasons.NO_GATEWAY
        reason = reasons.ONLY_THROUGH if wanted is None else reason
        raise Unbacked(reason.format(agent=self.agent, wanted=wanted, drilled=drilled))

    @cached_property
    def _in_setup(self) -> list[TargetResult]:
        """The results of the setup, in every version and with every engine. Raises Unbacked."""
        results = [result for result in self._on_route if self.allow_fakes or not result.fake]
        if not results:
            raise Unbacked(reasons.ONLY_FAKES.format(agent=self.agent))
        for part in PARTS:
            if part not in ("version", "engine"):
                results = self._narrowed(results, part)
        return results

    @cached_property
    def _lineages(self) -> list[Lineage]:
        """One for each platform and user that the setup leaves open."""
        return list(map(Lineage, grouped(self._in_setup, lambda result: result.lineage).values()))

    def _narrowed(self, results: list[TargetResult], part: str) -> list[TargetResult]:
        wanted = DEFAULTS.get(part) if self.setup.get(part) is None else self.setup.get(part)
        if fit := [result for result in results if wanted in (None, getattr(result, part))]:
            return fit
        raise Unbacked(self._not_drilled(part, wanted, results))

    def _with_engine(self, results: Sequence[TargetResult]) -> list[TargetResult]:
        engine = self.setup.get("engine")
        if fit := with_engine(results, engine):
            return fit
        raise Unbacked(self._not_drilled("engine", engine, results))

    def _backings(self, row: str, judge: Judge) -> list[Backing]:
        """The results that all have to agree, whatever their age."""
        results, text = self._in_setup, self.setup.get("version")
        if text is None:
            return [Backing("observed", self._every_version(results, row))]
        version = _version_meant(text, results)
        own = [] if version is None else at_version(results, version)
        if self.setup.get("infer") and version and not self._is_engines(text, version, results):
            return self._inferred(version, row, judge)
        gap = self.results.sparse and not any(result.drilled(row) for result in own)
        if self.setup.get("any_version") and (gap or not own):
            return [Backing("carried", self._every_version(results, row))]
        if not own:
            raise Unbacked(self._no_such_version(text, version, results))
        return [self._observed(own, row)]

    def _every_version(self, results: Sequence[TargetResult], row: str) -> list[TargetResult]:
        results = self._with_engine(results)
        if self.row_by_row:
            results = [result for result in results if result.drilled(row)]
        if not results:
            raise Unbacked(reasons.IN_NO_VERSION.format(row=row))
        return results

    def _observed(self, own: Sequence[TargetResult], row: str) -> Backing:
        results = self._with_engine(own)
        if self.row_by_row:
            # Another engine of the version may fill a gap, but not another platform.
            covered = {result.lineage for result in results if result.drilled(row)}
            results = [r for r in results if r.drilled(row) or r.lineage not in covered]
        return Backing("observed", results)

    def _inferred(self, version: str, row: str, judge: Judge) -> list[Backing]:
        """Each platform and user is inferred on its own, unless it drilled the row."""
        in_version = at_version(self._in_setup, version)
        seen = {result.lineage for result in in_version if result.drilled(row)}
        own = [result for result in in_version if result.lineage in seen]
        found = [self._observed(own, row)] if own else []
        states = {judge(result).state for backing in found for result in backing.results}
        for lineage in self._lineages:
            head = lineage.results[0]
            if head.lineage in seen:
                continue
            if own and not at_version(lineage.results, version):
                # As without `infer`, a setup that lacks the version is left out, unless it objects.
                near = _neighbours(lineage, version, row, self.setup.get("engine"))
                answers = map(judge, near.results if near else ())
                if all(answer.unknown or answer.state in states for answer in answers):
                    continue
            try:
                found.append(self._from_other_versions(lineage, version, row, judge))
            except Unbacked as lack:
                reason = f"{_located(head, versioned=False)}: {lack}"
                if len(self._lineages) > 1:
                    reason = reasons.NAME_THE_SETUP.format(reason=reason)
                raise Unbacked(reason) from None
        return found

    def _from_other_versions(
        self, lineage: Lineage, version: str, row: str, judge: Judge
    ) -> Backing:
        """The version's neighbours. Where it has none, `any_version` lets all versions speak."""
        engine = self.setup.get("engine")
        if not self.setup.get("any_version") or _neighbours(lineage, version, row, engine):
            return lineage.backing(version, row, engine, judge)
        # Neighbours that disagree are not overruled by naming an engine that neither has.
        if near := _neighbours(lineage, version, row):
            require_agreement(near, version, row, judge)
        return Backing("carried", self._every_version(lineage.results, row))

    def _fresh(self, backing: Backing, row: str) -> Backing:
        dates = backing.dates(row)
        if self.setup.get("version") is None or backing.basis == "carried":
            # It has to hold for today's release. A store's past is old by nature, and can only
            # take an answer away.
            past = _past(backing.results) if self.results.sparse else set()
            dates = [Dated(result, day, id(result) in past) for result, day, _ in dates]
        return Backing(backing.basis, self._usable(dates))

    def _usable(self, dates: Sequence[Dated]) -> list[TargetResult]:
        """An outdated setup may be the caller's, so only a fresh drill of the same replaces it."""
        faults = [(dated, self.age.fault(dated.day, dated.lasts)) for dated in dates]
        usable = [dated.result for dated, fault in faults if not fault]
        renewed = set(map(_parts, usable)) if len(usable) < len(dates) else set()
        for (result, day, _), fault in faults:
            if fault and _parts(result) not in renewed:
                reason = reasons.OUTDATED.format(where=_located(result), day=day, fault=fault)
                raise Unbacked(reasons.LEAVE_IT_OUT.format(reason=reason) if usable else reason)
        return usable

    def _is_engines(self, text: str, version: str, adapter: Sequence[TargetResult]) -> bool:
        """Whether a version was not drilled, and seems to be that of the engine in an adapter."""
        engines = {result.engine for result in adapter if result.engine}
        if not engines or at_version(adapter, version) or "acp" in words_in(text):
            return False
        inner = {engine.rpartition(" ")[2] for engine in engines}
        for result in self._on_route:
            if not result.engine and result.surface != adapter[0].surface:
                inner.add(result.version)
        names = words_in(" ".join([self.agent, *engines])) - words_in(f"v {version}")
        if names & words_in(text):
            return any(release_of(each)[:1] == release_of(version)[:1] for each in inner)
        return any(place(each) == place(version) for each in inner)

    def _not_drilled(self, part: str, wanted: object, results: Sequence[TargetResult]) -> str:
        drilled = a_few((reasons.shown(getattr(result, part)) for result in results), ", ")
        reason = reasons.OTHER_SETUP.format(
            agent=self.agent, part=part, wanted=reasons.shown(wanted), drilled=drilled
        )
        bare = part == "engine" and " " not in str(wanted)
        return reasons.ENGINE_SPELLING.format(reason=reason) if bare else reason

    def _no_such_version(
        self, text: str, version: str | None, results: Sequence[TargetResult]
    ) -> str:
        reason = self._not_drilled("version", version or text, results)
        if version is None:
            versions = ", ".join(versions_in(text))
            template = reasons.SEVERAL_VERSIONS if versions else reasons.NO_VERSION
            return template.format(reason=reason, versions=versions)
        if self._is_engines(text, version, results):
            reason = reasons.ENGINES_VERSION.format(reason=reason, version=version)
        having = {each.surface for each in at_version(self._on_route, version)}
        others = " or ".join(f'surface="{it}"' for it in sorted(having - {results[0].surface}))
        return (
            reasons.ON_OTHER_SURFACES.format(reason=reason, surfaces=others) if others else reason
        )


def _version_meant(text: str, results: Sequence[TargetResult]) -> str | None:
    """The version in what a command line printed. A string that a result has stands for itself."""
    if any(result.version == text for result in results):
        return text
    versions = versions_in(text)
    return versions[0] if len(versions) == 1 else None


def _past(results: Sequence[TargetResult]) -> set[int]:
    """The ids of the results whose lineage has a newer version among them."""
    in_order = sorted(results, key=lambda result: place(result.version))
    newest = {result.lineage: place(result.version) for result in in_order}
    return {id(result) for result in results if place(result.version) < newest[result.lineage]}


def _neighbours(
    lineage: Lineage, version: str, row: str, engine: str | None = None
) -> Backing | None:
    try:
        return lineage.neighbours(version, row, engine)
    except Unbacked:
        return None


def _parts(result: TargetResult) -> tuple[object, ...]:
    return result.through, *(getattr(result, part) for part in PARTS)


def _no_such_agent(agent: str) -> str:
    reason = reasons.NO_AGENT.format(agent=agent)
    name, *rest = re.split(r"([/@+])", agent)
    if not name or not rest:
        return reason
    parts = (f'{MARKS[mark]}="{word}"' for mark, word in zip(rest[::2], rest[1::2], strict=True))
    return reasons.NAME_THE_PARTS.format(reason=reason, agent=name, keywords=", ".join(parts))


def _located(result: TargetResult, *, versioned: bool = True) -> str:
    name = (result if versioned else replace(result, version="")).full_label
    where = reasons.LOCATED.format(target=name, platform=result.platform)
    return reasons.AS_ROOT.format(where=where) if result.root else where


def _sides(results: Sequence[TargetResult], answers: Sequence[Answer]) -> str:
    """Who says what. Of a long history, only the places where the answer changes."""
    engines = Counter(where for where, _ in {(_located(r), r.engine) for r in results})
    sides = []
    for at, result in enumerate(results):
        around = {answer.state for answer in answers[max(at - 1, 0) : at + 2]}
        if len(results) <= 12 or len(around) > 1:
            where = _located(result)
            if engines[where] > 1:
                engine = result.engine or reasons.NO_ENGINE
                where = reasons.WITH_ENGINE.format(where=where, engine=engine)
            sides.append(reasons.ONE_SIDE.format(state=answers[at].state, where=where))
    return a_few(sides, "; ")
