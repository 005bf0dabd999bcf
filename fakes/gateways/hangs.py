"""It passes on no prompt, and heeds neither the end of its input nor a signal."""

from capdrill.fakes.engine.relay import Relay

SHOWS = {"*": "unknown"}


class Hangs(Relay):
    def on_request(self, request):
        if request["method"] != "session/prompt":
            super().on_request(request)

    def on_end_of_input(self):
        pass

    def on_signal(self, number):
        pass
