"""It refuses to reopen a session that it never opened, where the agent would start afresh."""

from pathlib import Path

from capdrill.fakes.engine.relay import Relay

AGENT = "unknown-id-fresh"
SHOWS = {"resume.unknown_id": "repaired"}


class ChecksIds(Relay):
    def on_request(self, request):
        reopens = request["method"] in ("session/load", "session/resume")
        if not reopens or mark(request["params"]).exists():
            return super().on_request(request)
        self.refuse(request, -32002, "No such session")

    def on_answer(self, request, answer):
        if "sessionId" in (answer.get("result") or {}):
            mark(answer["result"]).touch()
        super().on_answer(request, answer)


def mark(session):
    return Path.home() / f".opened-{session['sessionId']}"
