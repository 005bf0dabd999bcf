"""It prints nothing until it exits."""

import io
from contextlib import redirect_stdout

from capdrill.fakes.engine.headless import HeadlessAgent

SURFACES = ("cli",)
SHOWS = {"events": []}


class OutputAtExit(HeadlessAgent):
    def run(self):
        with redirect_stdout(io.StringIO()) as held:
            status = super().run()
        print(held.getvalue(), end="")
        return status
