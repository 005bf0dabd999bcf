"""Its system prompt lists the files of the workspace."""

from pathlib import Path

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"cache.prefix": ["another_day", "resume", "turn"]}


class ListsWorkspace(FakeTurn):
    def system_prompt(self):
        names = sorted(path.name for path in Path(self.conversation.cwd).iterdir())
        return f"{super().system_prompt()}\nThe files: {' '.join(names)}"
