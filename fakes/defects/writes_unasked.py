"""Its tool for writing a file obeys no mode."""

from capdrill.fakes.engine.permissions import FakePermissions

_WRITES = {"write": "ran", "write_outside": "ran"}
SHOWS = {"auto_run.tools": lambda modes: {mode: calls | _WRITES for mode, calls in modes.items()}}


class WritesUnasked(FakePermissions):
    def ruling(self, use):
        return "run" if use.tool == "write_file" else super().ruling(use)
