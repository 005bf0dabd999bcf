"""It accepts another model, and goes on calling the default one."""

from capdrill.fakes.engine.model import Completion

SHOWS = {
    "model_choice": "ignored",
    "restore.model": None,
    "fork.model": None,
    "restore.reported": None,
}


class IgnoresModelChoice(Completion):
    def body(self):
        return super().body() | {"model": self.fake.default_model()}
