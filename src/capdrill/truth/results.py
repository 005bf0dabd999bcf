"""The results that a path holds, whether it is a matrix or a store.

Both are runs, each of one agent in one setup. A matrix is the simplest case: one file, whose runs
need no settling, and each of which has all the rows that were asked for.
"""

# pathlib is slow to import.
# ruff: noqa: PTH118, PTH120

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from capdrill.truth.document import MatrixError, locate, read_document
from capdrill.truth.folding import release_order, settled
from capdrill.truth.lineage import Lineage
from capdrill.truth.records import TargetResult, Through, grouped, rows_in, surfaces_in
from capdrill.truth.rows import Row
from capdrill.truth.store import MARKER, StoreReader, store_folder
from capdrill.truth.versions import order
from capdrill.truth.vocabulary import SURFACES


@dataclass(frozen=True, eq=False, kw_only=True)
class Results:
    """Runs by agent. A store's are read when they are first needed, which can raise MatrixError.

    A method that takes an agent, by its id in lower case, is about all agents without one.
    """

    by_agent: Mapping[str, list[TargetResult]]
    # They were gathered over time, so a version has only the rows that were drilled in it, and
    # the older versions are the past.
    sparse: bool = False
    # (I, N) when this is shard I of N of a run, counted from 1.
    shard: tuple[int, int] | None = None
    # The matrix.json or the store.json.
    path: str = ""
    # It knows its rows and surfaces without reading a run.
    store: StoreReader | None = None
    _settled: dict[str, list[TargetResult]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Results":
        """Read a matrix.json, a store.json, or the folder of either. Raises MatrixError."""
        if folder := store_folder(path):
            store = StoreReader(folder)
            return cls(by_agent=store, sparse=True, path=os.path.join(folder, MARKER), store=store)
        targets, shard = read_document(path)
        return cls.of(targets, shard, path=locate(path))

    @classmethod
    def of(
        cls,
        runs: Iterable[TargetResult],
        shard: tuple[int, int] | None = None,
        *,
        sparse: bool = False,
        path: str = "",
    ) -> "Results":
        by_agent = grouped(runs, lambda run: run.id.lower())
        return cls(by_agent=by_agent, sparse=sparse, shard=shard, path=path)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Results):
            return NotImplemented
        return (self.targets, self.shard) == (other.targets, other.shard)

    @property
    def folder(self) -> str:
        """What the cells' evidence is relative to."""
        return os.path.dirname(self.path) or os.curdir

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(self.by_agent)

    @cached_property
    def rows(self) -> Mapping[str, Row]:
        """The rows that capdrill has, and after them those that the results bring."""
        return rows_in(self.runs()) if self.store is None else self.store.rows

    @cached_property
    def surfaces(self) -> tuple[str, ...]:
        """The surfaces that capdrill has, and after them those that the results bring."""
        if self.store is None:
            return surfaces_in(self.runs())
        return tuple(dict.fromkeys([*SURFACES, *self.store.surfaces]))

    @cached_property
    def targets(self) -> tuple[TargetResult, ...]:
        """One result for each setup and engine, by target and version, the newest engine last."""
        by_engine = sorted(self.settled(), key=release_order)
        return tuple(
            sorted(by_engine, key=lambda it: (it.id, it.surface, order(it.version), it.setup))
        )

    @cached_property
    def gateways(self) -> tuple[Through, ...]:
        """The gateways that some result was drilled through, by name and version."""
        found = {run.through for run in self.runs() if run.through}
        return tuple(sorted(found, key=lambda it: (it.id, it.profile, order(it.version))))

    def through(self, gateway: str | None) -> "Results":
        """Only the results through ID[@VERSION][+PROFILE], or with None only the direct ones.

        Raises MatrixError if no result is through that gateway.
        """
        if gateway is None and not self.gateways:
            return self
        own = [run for run in self.runs() if run.is_through(gateway)]
        if gateway is not None and not own:
            there = ", ".join(each.label for each in self.gateways)
            hint = f"It has: {there}." if there else "`capdrill run --through` drills one."
            place = self.path or "the matrix"
            raise MatrixError(f"{place} has no results through {gateway!r}. {hint}")
        return Results.of(own, self.shard, sparse=self.sparse, path=self.path)

    def runs(self, agent: str | None = None) -> list[TargetResult]:
        """The runs as they were observed."""
        return [run for name in self._named(agent) for run in self.by_agent[name]]

    def settled(self, agent: str | None = None) -> list[TargetResult]:
        """One result for each setup and engine."""
        for name in self._named(agent):
            if name not in self._settled:
                runs = self.by_agent[name]
                self._settled[name] = settled(runs) if self.sparse else runs
        return [result for name in self._named(agent) for result in self._settled[name]]

    def lineages(self, agent: str | None = None) -> list[Lineage]:
        """Each setup across its versions."""
        runs = grouped(self.runs(agent), lambda run: run.lineage)
        in_order = sorted(self.settled(agent), key=release_order)
        results = grouped(in_order, lambda result: result.lineage)
        return [Lineage(results[lineage], runs[lineage]) for lineage in sorted(results)]

    def newest_engines(self) -> "Results":
        """One result for each setup: that of its newest engine."""
        newest = {result.setup: result for result in self.targets}
        return Results.of(newest.values(), self.shard, path=self.path)

    def newest(self) -> "Results":
        """The results without their past: each lineage in its newest version and engine."""
        if not self.sparse:
            return self
        return Results.of((lineage.newest for lineage in self.lineages()), path=self.path)

    def _named(self, agent: str | None) -> list[str]:
        return [name for name in self.by_agent if agent in (None, name)]
