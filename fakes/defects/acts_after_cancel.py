"""It answers "cancelled", then acts on the reply."""

from capdrill.fakes.engine.session import FakeSession

SURFACES = ("acp", "acp2")
SHOWS = {
    "interrupt": False,
    "interrupt.ending": "ignored",
    "interrupt.tool": "survives",
    "interrupt.early": "ignored",
}
SHOWS_ON = {"acp2": SHOWS}


class ActsAfterCancel(FakeSession):
    def on_cancel(self):
        with self.lock:
            for prompt in self.running:
                prompt.end("cancelled")
