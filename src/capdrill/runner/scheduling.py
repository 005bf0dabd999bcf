"""Deals tasks to xdist's workers as `--dist=load` does, but never splits a chain."""

from collections.abc import Sequence
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling  # type: ignore[import-untyped]

from capdrill.runner.job import Task


class WholeChains(LoadScheduling):  # type: ignore[misc]
    """`--dist=loadgroup` would run a drill again after it has killed its worker."""

    def __init__(self, config: pytest.Config, log: Any, tasks: Sequence[Task]) -> None:
        super().__init__(config, log)
        self._follows = {at for at, task in enumerate(tasks) if task.after}

    def _send_tests(self, node: Any, num: int) -> None:
        while num < len(self.pending) and self.pending[num] in self._follows:
            num += 1
        super()._send_tests(node, num)
