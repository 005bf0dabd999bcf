"""It passes a command or a skill on as plain text."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"slash_commands": []}


class NoSlashCommands(FakeTurn):
    def expanded(self, content):
        return content
