"""Its system prompt has today's date."""

import time

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {"cache.prefix": ["changed_workspace", "resume", "turn"]}


class DatesSystemPrompt(FakeTurn):
    def system_prompt(self):
        return f"{super().system_prompt()}\nToday is {time.strftime('%Y-%m-%d')}."
