"""A resume runs the call that was cut off, without a question."""

from capdrill.fakes.engine.turn import FakeTurn

SURFACES = ("acp", "acp2")
INCLUDES = ("leaves-call-open",)
SHOWS = {"restore.approval": "ran", "restore.effects": "rerun"}


class ResumeApproves(FakeTurn):
    cut_off = ()

    def begin(self, content):
        self.cut_off = self.conversation.open_calls()
        for call in self.cut_off:
            self.use_tool(call)
        super().begin(content)

    def authorise(self, use):
        if all(use.id != call["id"] for call in self.cut_off):
            super().authorise(use)
