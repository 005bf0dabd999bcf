"""What a headless CLI prints, from the templates of its personality."""

import json
import re
import sys

from capdrill.fakes.engine.audience import Audience
from capdrill.fakes.engine.conversation import Conversation
from capdrill.fakes.engine.flags import CommandLine
from capdrill.fakes.engine.permissions import Permit
from capdrill.fakes.engine.personality import Json, Personality

_PLACEHOLDER = re.compile(r"\$(id|cwd|model|mode|text)\b")


class Output(Audience):
    """A format has templates for the moments of a turn, each of which is a word for `show`."""

    def __init__(self, fake: Personality, line: CommandLine, conversation: Conversation) -> None:
        formats = fake.data["formats"]
        self._fake = fake
        self._format: dict[str, list[Json]] = formats[line.get("format") or next(iter(formats))]
        self._line = line
        self._conversation = conversation
        self._held: list[str] = []

    def thought(self, text: str) -> None:
        self.show("thought", text)

    def said(self, text: str) -> None:
        self.show("text", text)

    def tool_began(self, call: str, command: str) -> None:
        self.show("call", command)

    def changed(self, call: str, path: str, text: str) -> None:
        self.show("change", path)

    def spent(self, input_tokens: int) -> None:
        self.show("usage", input_tokens)

    def permits(self, call: str, command: str) -> Permit:
        """Without a terminal there is nobody to ask, so only a flag can have allowed it."""
        return "once" if self._line.allows_shell else "no"

    def tool_ended(self, call: str, succeeded: bool, output: str) -> None:
        self.show("result", output)

    def show(self, moment: str, text: str | int = "") -> None:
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
        case "$text":
            return values["text"]
        case str():
            return _PLACEHOLDER.sub(lambda match: values[match[1]], template)
        case list():
            return [filled(item, values) for item in template]
        case dict():
            return {key: filled(value, values) for key, value in template.items()}
    return template
