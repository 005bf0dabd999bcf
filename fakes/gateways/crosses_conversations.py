"""It gives each prompt for an older session to its newest one, as a bare --continue would."""

from capdrill.fakes.engine.relay import Relay

SHOWS = {"sessions.routing": "lost", "fork_history": "lost"}

# The sessions that it has made, and the one that the client named in its last prompt.
MADE = []
NAMED = []


class CrossesConversations(Relay):
    def on_answer(self, request, answer):
        if request["method"] == "session/new" and "result" in answer:
            MADE.append(answer["result"]["sessionId"])
        super().on_answer(request, answer)

    def on_request(self, request):
        if request["method"] == "session/prompt":
            params = request["params"]
            NAMED[:] = [params["sessionId"]] if params["sessionId"] in MADE[:-1] else []
            if NAMED:
                params["sessionId"] = MADE[-1]
        super().on_request(request)

    def on_update(self, update):
        if NAMED and update["params"].get("sessionId") == MADE[-1]:
            update["params"]["sessionId"] = NAMED[0]
        super().on_update(update)
