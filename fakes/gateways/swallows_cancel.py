"""It keeps a cancel to itself."""

from capdrill.fakes.engine.relay import Relay

SHOWS = {"interrupt*": "lost", "interrupt.after": "same", "steering.cancel": "changed"}


class SwallowsCancel(Relay):
    def on_notification(self, notification):
        if notification["method"] != "session/cancel":
            super().on_notification(notification)
