"""Deals each of xdist's workers one drill, and the next one only when it is free.

A worker begins a test only once it knows which comes next. If that were a drill, it would wait
there while other workers are idle. So each drill is sent with a pause, which does nothing.
"""

from typing import Any

import pytest
from xdist.scheduler import LoadScheduling  # type: ignore[import-untyped]


class Pause(pytest.Item):
    """The last item of every worker's collection."""

    def runtest(self) -> None:
        pass


class OneAtATime(LoadScheduling):  # type: ignore[misc]
    """`--dist=loadgroup` would run a drill again after it has killed its worker."""

    collection: list[str] | None
    pending: list[int]

    def schedule(self) -> None:
        if self.collection is None and self._check_nodes_have_same_collection():
            self.collection = collection = next(iter(self.node2collection.values()))
            self.pending = list(range(len(collection)))
        for node in self.nodes:
            self.check_schedule(node)

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        if node.shutting_down or self.collection is None or node not in self.node2collection:
            return
        pause = len(self.collection) - 1
        self.pending = [at for at in self.pending if at != pause]  # a dead worker leaves one
        if set(self.node2pending[node]) - {pause}:
            return
        if not self.pending:
            node.shutdown()
            return
        self.pending.insert(1, pause)
        self._send_tests(node, 2)
