"""It passes on a prompt without its pictures."""

from capdrill.fakes.engine.relay import Relay

SHOWS = {"images*": "lost"}


class DropsImages(Relay):
    def on_request(self, request):
        if request["method"] == "session/prompt":
            params = request["params"]
            params["prompt"] = [block for block in params["prompt"] if block["type"] != "image"]
        super().on_request(request)
