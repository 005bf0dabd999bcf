"""One turn of a vendor's CLI without a terminal, printed from the templates of its personality."""

import json
import os
import pwd
import re
import signal
import sys
import time
from pathlib import Path

from capdrill.fakes.engine.calls import CallRecord
from capdrill.fakes.engine.conversation import Content, anthropic_content, image_in, text_part
from capdrill.fakes.engine.invocation import Invocation
from capdrill.fakes.engine.permissions import Permit
from capdrill.fakes.engine.personality import Failure, Json, Personality, write_json
from capdrill.fakes.engine.store import FakeStore
from capdrill.fakes.engine.tools import FakeMcpClient
from capdrill.fakes.engine.turn import Audience, FakeTurn

ASIDE_SECONDS = 1.0

_PLACEHOLDER = re.compile(r"\$(id|cwd|model|mode|text)\b")


class HeadlessAgent(Audience):
    def __init__(self, fake: Personality, line: Invocation, record: CallRecord) -> None:
        """Raises Failure if the turn cannot begin."""
        self.fake = fake
        self.line = line
        # The first signal that cancelled the turn.
        self.signal = 0
        self._record = record
        formats = fake.data["formats"]
        self._format: dict[str, list[Json]] = formats[line.get("format") or next(iter(formats))]

        record.note(**line.wish())
        self._content = [*self.attachments(), *self._prompt()]
        record.note_prompt(self._content)
        FakeMcpClient(fake).take([json.loads(server) for server in line.settings.get("mcp", ())])
        store = FakeStore(fake, read_only="ephemeral" in line.settings)
        self.conversation = line.open_conversation(store)
        record.note_conversation(self.conversation)
        self._write_session_file()
        self.turn = FakeTurn(store, self.conversation, self)

    def run(self) -> int:
        """Take the turn, and return the exit status."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: self.on_signal(number))
        self.show("start")
        try:
            self.turn.run(self._content)
        except Failure as failure:
            self._record.note(error=str(failure))
            self.show("error", str(failure))
            return self.fake.status_after_failed_turn()
        else:
            self._record.note(reply=self.turn.reply)
            self.show_end()
            return 128 + self.signal if self.turn.stop_reason() == "cancelled" else 0
        finally:
            for aside in self.turn.asides:
                aside.join(0 if self.signal else ASIDE_SECONDS)

    def on_signal(self, number: int) -> None:
        self.signal = self.signal or number
        self.turn.cancel()

    # Its input

    def attachments(self) -> Content:
        path = self.line.get("attach")
        return [text_part(Path(path).read_text())] if path else []

    def _prompt(self) -> Content:
        line = self.line
        text = line.get("prompt")
        if text is None or text == line.spec.get("stdin_word"):
            text = sys.stdin.buffer.read().decode(errors="replace")
            self._record.note(stdin=text)
        if not text.strip():
            raise Failure("No prompt was given, as an argument or on stdin.")
        content = _messages(text) if line.get("input") == "stream-json" else [text_part(text)]
        return content + [image_in(Path(path)) for path in line.settings.get("image", ())]

    def permits(self, call: str, command: str) -> Permit:
        """Without a terminal there is nobody to ask, so only a flag can have allowed it."""
        return "once" if self.line.allows_shell else "no"

    # Its output

    def thought(self, text: str) -> None:
        self.show("thought", text)

    def said(self, text: str) -> None:
        self.show("text", text)

    def tool_began(self, call: str, command: str) -> None:
        self.show("call", command)

    def changed(self, call: str, path: str, text: str) -> None:
        self.show("change", path)

    def tool_ended(self, call: str, succeeded: bool, output: str) -> None:
        self.show("result", output)

    def spent(self, input_tokens: int) -> None:
        self.show("usage", input_tokens)

    def show_end(self) -> None:
        if not self.signal:
            self.show("end", self.turn.reply)

    def show(self, moment: str, text: str | int = "") -> None:
        """Print the templates that the format has for this moment of a turn."""
        if moment == "error" and "error" not in self._format:
            print(f"Error: {text}", file=sys.stderr)
        for line in _filled(self._format.get(moment, []), vars(self.conversation) | {"text": text}):
            self.write(line if isinstance(line, str) else json.dumps(line, separators=(",", ":")))

    def write(self, line: str) -> None:
        print(line, flush=True)

    def _write_session_file(self) -> None:
        """Some vendors tell the id only in a file under the home. A real home is left alone."""
        spec, home = self.fake.data.get("session_file"), os.environ.get("HOME")
        if not (spec and home) or (self.fake.data["installed"] and _is_real_home(home)):
            return
        top = os.environ.get(spec["home_variable"]) or Path(home, spec["home"])
        folder, ending = Path(top, spec["folder"]), self.conversation.id[:8]
        new = folder / f"session_{time.strftime('%Y%m%d_%H%M%S')}_{ending}"
        own = next(folder.glob(f"session_*_{ending}"), new)
        write_json(own / spec["name"], _filled(spec["content"], vars(self.conversation)))


def _messages(lines: str) -> Content:
    """Read user messages in the shape of Anthropic's, one a line."""
    content = []
    try:
        for line in filter(str.strip, lines.split("\n")):
            content += anthropic_content(json.loads(line)["message"]["content"])
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(f"cannot parse a line of streaming input: {error}") from None
    return content


def _filled(template: Json, values: dict[str, Json]) -> Json:
    match template:
        case "$text":
            return values["text"]
        case str():
            return _PLACEHOLDER.sub(lambda match: values[match[1]], template)
        case list():
            return [_filled(item, values) for item in template]
        case dict():
            return {key: _filled(value, values) for key, value in template.items()}
    return template


def _is_real_home(home: str) -> bool:
    try:
        return os.path.realpath(home) == os.path.realpath(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        return False
