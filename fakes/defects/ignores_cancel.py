"""It goes on after a cancel."""

from capdrill.fakes.engine.headless import HeadlessAgent
from capdrill.fakes.engine.session import FakeSession

_DEAF = {"interrupt": False, "interrupt.ending": "ignored", "interrupt.tool": "survives"}
SHOWS = _DEAF | {"steering.cancel": "n/a", "interrupt.early": "ignored"}
SHOWS_ON = {"cli": _DEAF | {"interrupt.after": "n/a"}}


class IgnoresCancel(FakeSession):
    def on_cancel(self):
        pass


class IgnoresSignals(HeadlessAgent):
    def on_signal(self, number):
        pass
