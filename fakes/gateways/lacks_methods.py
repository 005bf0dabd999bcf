"""It has no method to fork or to list, and says that it takes no files. None of that is a loss."""

from capdrill.fakes.engine.relay import Relay

LACKS = ("attach",)
SHOWS = {"sessions.list": "not_offered", "fork.*": "not_offered", "resources": "not_offered"}


class LacksMethods(Relay):
    def on_request(self, request):
        if request["method"] not in ("session/fork", "session/list"):
            return super().on_request(request)
        self.refuse(request, -32601, "Method not found")
