"""Its shell tool has another name."""

from capdrill.fakes.engine.tools import FakeTools

SHOWS = {"shell_tool.name": "run_command"}


class RenamesShell(FakeTools):
    def declared(self):
        shell, *others = super().declared()
        return [shell | {"function": shell["function"] | {"name": "run_command"}}, *others]
