"""One turn of a vendor's CLI without a terminal."""

import json
import os
import pwd
import signal
import sys
import time
from pathlib import Path

from capdrill.fakes.engine import mcp
from capdrill.fakes.engine.calls import CallRecord
from capdrill.fakes.engine.conversation import (
    Content,
    Conversation,
    anthropic_content,
    image_in,
    text_part,
)
from capdrill.fakes.engine.flags import CommandLine
from capdrill.fakes.engine.opening import note_wish, open_conversation
from capdrill.fakes.engine.output import Output, filled
from capdrill.fakes.engine.personality import Failure, Personality, write_json
from capdrill.fakes.engine.turn import Turn

ASIDE_SECONDS = 1.0
AFTER_SIGTERM_SECONDS = 0.2


def run(fake: Personality, line: CommandLine, record: CallRecord) -> int:
    """The exit status. Raises Failure if the turn cannot begin."""
    note_wish(line, record)
    content = _prompt(line, record)
    if (attached := line.get("attach")) and not fake.has("drops-attachments"):
        content.insert(0, text_part(Path(attached).read_text()))
    record.note_prompt(content)
    mcp.load(fake, [json.loads(server) for server in line.settings.get("mcp", ())])
    store, conversation = open_conversation(fake, line)
    record.note_conversation(conversation)
    _announce(fake, conversation)

    output = Output(fake, line, conversation)
    turn = Turn(fake, store, conversation, output)
    signals = _cancel_on_signal(fake, turn)
    output.show("start")
    try:
        turn.run(content)
    except Failure as failure:
        record.note(error=str(failure))
        output.show("error", str(failure))
        return 0 if fake.has("error-exit-0") or fake.has("fails-with-0") else 1
    else:
        record.note(reply=turn.reply)
        if not signals:
            output.show("end", turn.reply)
        elif fake.has("output-after-sigterm"):
            time.sleep(AFTER_SIGTERM_SECONDS)
            output.show("end", "Written after the signal.")
        return 128 + signals[0] if signals and not fake.has("cancel-ends-normally") else 0
    finally:
        output.flush()
        for aside in turn.asides:
            aside.join(0 if signals else ASIDE_SECONDS)


def _cancel_on_signal(fake: Personality, turn: Turn) -> list[int]:
    received: list[int] = []

    def cancel(number: int, _frame: object) -> None:
        if not fake.has("ignores-cancel"):
            received.append(number)
            turn.cancel()

    signal.signal(signal.SIGINT, cancel)
    signal.signal(signal.SIGTERM, cancel)
    return received


def _prompt(line: CommandLine, record: CallRecord) -> Content:
    text = line.get("prompt")
    if text is None or text == line.spec.get("stdin_word"):
        text = sys.stdin.buffer.read().decode(errors="replace")
        record.note(stdin=text)
    if not text.strip():
        raise Failure("No prompt was given, as an argument or on stdin.")
    content = _messages(text) if line.get("input") == "stream-json" else [text_part(text)]
    return content + [image_in(Path(path)) for path in line.settings.get("image", ())]


def _messages(lines: str) -> Content:
    """User messages in the shape of Anthropic's, one a line."""
    content = []
    try:
        for line in filter(str.strip, lines.split("\n")):
            content += anthropic_content(json.loads(line)["message"]["content"])
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(f"cannot parse a line of streaming input: {error}") from None
    return content


def _announce(fake: Personality, conversation: Conversation) -> None:
    """Some vendors tell the id only in a file under the home. A real home is left alone."""
    spec, home = fake.data.get("session_file"), os.environ.get("HOME")
    if not (spec and home) or (fake.data["installed"] and _is_real_home(home)):
        return
    folder = Path(os.environ.get(spec["home_variable"]) or Path(home, spec["home"]), spec["folder"])
    ending = conversation.id[:8]
    new = folder / f"session_{time.strftime('%Y%m%d_%H%M%S')}_{ending}"
    own = next(folder.glob(f"session_*_{ending}"), new)
    write_json(own / spec["name"], filled(spec["content"], vars(conversation)))


def _is_real_home(home: str) -> bool:
    try:
        return os.path.realpath(home) == os.path.realpath(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        return False
