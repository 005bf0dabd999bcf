"""Asked to reopen a session, it opens a new one under the old id, without a word."""

from capdrill.fakes.engine.relay import Relay

SHOWS = {
    "resume.unknown_id": "lost",
    "resume.foreign_id": "lost",
    "resume": "lost",
    "fork_history": "lost",
    "resume.cwd": "changed",
    "resume.state_in": "changed",
    "restore.*": "changed",
    "restore.reasoning": "same",
    "sessions.routing": "changed",
    "resume.lost_store": "changed",
    "resume.empty": "changed",
}


class StartsAfresh(Relay):
    def on_request(self, request):
        if request["method"] not in ("session/load", "session/resume"):
            return super().on_request(request)
        params = dict(request["params"])
        old_id = params.pop("sessionId")

        def opened(new, answer):
            if "result" in answer:
                self.agents_ids[old_id] = answer["result"].pop("sessionId")
            self.on_answer(request, answer)

        self.ask(request | {"method": "session/new", "params": params}, opened)
