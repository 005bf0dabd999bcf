"""A resume runs the call that was cut off, without a question."""

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
INCLUDES = ("leaves-call-open",)
SHOWS = {"restore.approval": "ran", "restore.effects": "rerun"}


class ResumeApproves(FakeTurn):
    cut_off: tuple[str, ...] = ()

    def begin(self, content):
        calls = self.conversation.open_calls()
        self.cut_off = tuple(call["id"] for call in calls)
        for call in calls:
            self.use_tool(call)
        super().begin(content)

    def authorise(self, use):
        if use.id not in self.cut_off:
            super().authorise(use)
