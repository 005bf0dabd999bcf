"""A session's latest compaction, and whether it ended."""

import re
from collections.abc import Mapping

from capdrill.core.jsondata import Json
from capdrill.restore.bounds import short

_TITLE = re.compile(r"(context )?compact(ing|ion|ed)?( conversation| context)?\W*", re.I)


class Compaction:
    def __init__(self) -> None:
        # Its id, status and time. Empty until there has been one.
        self.latest: dict[str, str | None] = {}

    @property
    def unfinished(self) -> bool:
        return self.latest.get("status") in ("pending", "in_progress")

    def report(self, id: Json, status: Json, at: str | None) -> None:
        if status or not self._is_latest(id):
            self.latest = {"id": short(id), "status": short(status) or "in_progress", "at": at}

    def report_call(self, call: Mapping[str, Json], at: str | None) -> None:
        """A client that did not ask for compaction updates is shown a tool call."""
        id = call.get("toolCallId")
        if self._is_latest(id) or _TITLE.fullmatch(short(call.get("title")) or ""):
            self.report(id, call.get("status"), at)

    def abandon(self) -> None:
        if self.unfinished:
            self.latest["status"] = "abandoned"

    def _is_latest(self, id: Json) -> bool:
        return bool(self.latest) and self.latest["id"] == short(id)
