"""One turn of a vendor's CLI without a terminal."""

import binascii
import json
import os
import pwd
import signal
import sys
import time
from pathlib import Path

from capdrill.fakes.engine.calls import CallRecord
from capdrill.fakes.engine.conversation import Content, Conversation, image_part, text_part
from capdrill.fakes.engine.flags import CommandLine
from capdrill.fakes.engine.output import Output, filled
from capdrill.fakes.engine.personality import UUID, Failure, Personality, write_json
from capdrill.fakes.engine.store import Store
from capdrill.fakes.engine.turn import Turn

ASIDE_SECONDS = 1.0
AFTER_SIGTERM_SECONDS = 0.2


def run(fake: Personality, line: CommandLine, record: CallRecord) -> int:
    """The exit status. Raises Failure if the turn cannot begin."""
    asked = next((way for way in ("resume", "latest", "new_id") if way in line.settings), "fresh")
    record.note(asked=asked, asked_id=line.get(asked))
    content = _prompt(line, record)
    record.note_prompt(content)
    store = Store(fake, read_only="ephemeral" in line.settings)
    conversation = _conversation(fake, store, line)
    conversation.model = line.get("model") or conversation.model
    if not (conversation.messages and fake.has("resume-ignores-mode-flag")):
        conversation.mode = line.get("mode") or conversation.mode
    if conversation.mode not in fake.modes:
        raise Failure(f"unknown mode '{conversation.mode}'")
    store.hold(conversation.id)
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
    return content + [_image(Path(path)) for path in line.settings.get("image", ())]


def _messages(lines: str) -> Content:
    """User messages in the shape of Anthropic's, one a line."""
    content = []
    try:
        for line in filter(str.strip, lines.split("\n")):
            blocks = json.loads(line)["message"]["content"]
            for block in [text_part(blocks)] if isinstance(blocks, str) else blocks:
                if block["type"] == "image":
                    content.append(
                        image_part(block["source"]["media_type"], block["source"]["data"])
                    )
                else:
                    content.append(text_part(block["text"]))
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(f"cannot parse a line of streaming input: {error}") from None
    return content


def _image(path: Path) -> dict[str, object]:
    try:
        encoded = binascii.b2a_base64(path.read_bytes(), newline=False).decode()
    except OSError as error:
        raise Failure(f"cannot read the image {path}: {error.strerror}") from None
    return image_part(f"image/{path.suffix[1:].lower().replace('jpg', 'jpeg')}", encoded)


def _conversation(fake: Personality, store: Store, line: CommandLine) -> Conversation:
    cwd = os.path.realpath(line.get("cwd") or ".")
    if not Path(cwd).is_dir():
        raise Failure(f"No such directory: {cwd}")
    chosen = line.get("new_id")
    if chosen is not None and not UUID.fullmatch(chosen):
        raise Failure("Invalid session ID. Must be a valid UUID.")
    if "resume" in line.settings:
        found = store.reopen(line.get("resume") or "", cwd)
    elif "latest" in line.settings:
        found = _latest(fake, store, cwd, anywhere="anywhere" in line.settings)
    else:
        return _chosen(fake, store, cwd, chosen) if chosen else Conversation(fake, cwd)
    if "fork" in line.settings or line.spec.get("forks"):
        found = found.forked(fake)
        found.id = chosen or found.id
    return found


def _latest(fake: Personality, store: Store, cwd: str, anywhere: bool) -> Conversation:
    found = store.latest(cwd, anywhere or fake.has("latest-global"))
    if not found and fake.has("latest-falls-back"):
        found = store.latest(cwd, anywhere=True)
    if found:
        return store.restore(found, cwd)
    if fake.has("latest-fresh") or fake.has("silently-fresh"):
        return Conversation(fake, cwd)
    raise Failure("No conversation found to continue in this directory")


def _chosen(fake: Personality, store: Store, cwd: str, identifier: str) -> Conversation:
    """The conversation for an id that the caller chose, which may be in use."""
    found = store.find(identifier, cwd)
    if not found or found.cwd != cwd or fake.has("id-flag-fresh"):
        return Conversation(fake, cwd, identifier)
    if fake.has("id-flag-refuses"):
        raise Failure(f"Session ID {identifier} is already in use.")
    return store.restore(found, cwd)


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
