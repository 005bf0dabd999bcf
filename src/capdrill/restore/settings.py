"""A session's model and permission mode: what they are, and what they were before a reopening."""

from capdrill.core.jsondata import Json, dig, objects
from capdrill.restore.bounds import identity, short

NAMES = ("model", "mode")


class Settings:
    def __init__(self) -> None:
        self.current: dict[str, str | None] = {}
        # What the client has reason to believe. It stays behind when a reopening resets a value.
        self.expected: dict[str, str | None] = {}
        # Settings that the client asked to change, with no answer yet.
        self.asked: set[str] = set()
        self.just_reopened = False
        self._option_names: dict[str, str] = {}

    def reopen(self) -> None:
        self.current.clear()
        self.asked.clear()
        self.just_reopened = True

    def report(self, body: Json) -> None:
        """Take in any answer or update in which an agent may state its settings."""
        stated = {
            "model": dig(body, "models", "currentModelId"),
            "mode": dig(body, "modes", "currentModeId") or dig(body, "currentModeId"),
        }
        # Where several options share a category, the first is the main one.
        for option in reversed(objects(dig(body, "configOptions"))):
            option_id = option.get("configId", option.get("id"))
            if (name := option.get("category") or option_id) in NAMES:
                self._option_names[name] = identity(option_id)
                stated[name] = option.get("currentValue")
        for name, value in stated.items():
            if text := short(value):
                undisputed = self.expected.get(name) == self.current.get(name)
                if name not in self.expected or (undisputed and not self.just_reopened):
                    self.expected[name] = text
                self.current[name] = text

    def choice(self, method: str, params: Json) -> tuple[str, str | None] | None:
        """The setting that a request changes, and the value that it asks for."""
        if method == "session/set_mode":
            return "mode", short(dig(params, "modeId"))
        if method == "session/set_model":
            return "model", short(dig(params, "modelId"))
        for name, option_id in self._option_names.items():
            if option_id == identity(dig(params, "configId")):
                return name, short(dig(params, "value"))
        return None

    def choose(self, name: str, value: str | None, answer: Json) -> None:
        self.current[name] = value
        self.report(answer)
        self.expected[name] = self.current[name]
