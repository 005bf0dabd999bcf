"""It puts a cancelled prompt into the next one."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"interrupt.after": "repeats"}


class RepeatsCancelledPrompt(FakeTurn):
    # In all the turns of this process.
    cut_short = ()

    def run(self, content):
        earlier, RepeatsCancelledPrompt.cut_short = RepeatsCancelledPrompt.cut_short, ()
        super().run([*earlier, *content])
        if self.cancelled:
            RepeatsCancelledPrompt.cut_short = content
