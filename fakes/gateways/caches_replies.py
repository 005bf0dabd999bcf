"""It answers a prompt that a session has had before from a cache, and does not pass it on."""

import json

from capdrill.fakes.engine.relay import Relay

SHOWS = {"sessions.routing": "lost"}

# The updates that followed each prompt, and for each session the list that is being filled.
CACHE = {}
FILLING = {}


class CachesReplies(Relay):
    def on_request(self, request):
        if request["method"] != "session/prompt":
            return super().on_request(request)
        if (key := json.dumps(request["params"])) not in CACHE:
            CACHE[key] = FILLING[request["params"]["sessionId"]] = []
            return super().on_request(request)
        for update in CACHE[key]:
            self.to_client(update)
        result = {"stopReason": "end_turn"}
        self.to_client({"jsonrpc": "2.0", "id": request["id"], "result": result})

    def on_update(self, update):
        FILLING.get(update["params"].get("sessionId"), []).append(update)
        super().on_update(update)
