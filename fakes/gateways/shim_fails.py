"""Its shim fails on a prompt with a picture, and says that the fault is its own."""

from capdrill.fakes.engine.relay import Relay

SHOWS = {"images*": "unknown"}


class ShimFails(Relay):
    def on_request(self, request):
        blocks = request["params"]["prompt"] if request["method"] == "session/prompt" else []
        if not any(block["type"] == "image" for block in blocks):
            return super().on_request(request)
        self.refuse(request, -32099, "The shim cannot encode a picture")
