"""What a headless CLI prints, from the templates of its personality."""

import json
import re
import sys

from capdrill.fakes.engine.conversation import Conversation
from capdrill.fakes.engine.flags import CommandLine
from capdrill.fakes.engine.permissions import Permit
from capdrill.fakes.engine.personality import Json, Personality

_PLACEHOLDER = re.compile(r"\$(id|cwd|model|mode|text)\b")


class Output:
    """A format has templates for the moments `start`, `text`, `end` and `error`."""

    def __init__(self, fake: Personality, line: CommandLine, conversation: Conversation) -> None:
        formats = fake.data["formats"]
        self._fake = fake
        self._format: dict[str, list[Json]] = formats[line.get("format") or next(iter(formats))]
        self._line = line
        self._conversation = conversation
        self._held: list[str] = []

    def accepted(self) -> None:
        pass

    def said(self, text: str) -> None:
        self.show("text", text)

    def tool_began(self, call: str, command: str) -> None:
        pass

    def permits(self, call: str, command: str) -> Permit:
        """Without a terminal there is nobody to ask, so only a flag can have allowed it."""
        return "once" if self._line.allows_shell else "no"

    def tool_ended(self, call: str, succeeded: bool, output: str) -> None:
        pass

    def show(self, moment: str, text: str = "") -> None:
        if moment == "error" and "error" not in self._format:
            print(f"Error: {text}", file=sys.stderr)
        values = {**vars(self._conversation), "text": text}
        for template in self._format.get(moment, ()):
            line = filled(template, values)
            compact = json.dumps(line, separators=(",", ":"))
            self._held.append(line if isinstance(line, str) else compact)
        if not self._fake.has("output-at-exit"):
            self.flush()

    def flush(self) -> None:
        lines, self._held = self._held, []
        if lines and not self._fake.has("empty-output"):
            print(*lines, sep="\n", flush=True)


def filled(template: Json, values: dict[str, Json]) -> Json:
    match template:
        case str():
            return _PLACEHOLDER.sub(lambda match: values[match[1]], template)
        case list():
            return [filled(item, values) for item in template]
        case dict():
            return {key: filled(value, values) for key, value in template.items()}
    return template
