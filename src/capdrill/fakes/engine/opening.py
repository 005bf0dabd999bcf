"""The conversation that a command line asks for."""

import os
from pathlib import Path

from capdrill.fakes.engine.calls import CallRecord
from capdrill.fakes.engine.conversation import Conversation
from capdrill.fakes.engine.flags import CommandLine
from capdrill.fakes.engine.personality import UUID, Failure, Personality
from capdrill.fakes.engine.store import Store


def note_wish(line: CommandLine, record: CallRecord) -> None:
    asked = next((way for way in ("resume", "latest", "new_id") if way in line.settings), "fresh")
    record.note(asked=asked, asked_id=line.get(asked))


def open_conversation(fake: Personality, line: CommandLine) -> tuple[Store, Conversation]:
    store = Store(fake, read_only="ephemeral" in line.settings)
    conversation = _find(fake, store, line)
    conversation.model = line.get("model") or conversation.model
    if not (conversation.messages and fake.has("resume-ignores-mode-flag")):
        conversation.mode = line.get("mode") or conversation.mode
    if conversation.mode not in fake.modes:
        raise Failure(f"unknown mode '{conversation.mode}'")
    store.hold(conversation.id)
    return store, conversation


def _find(fake: Personality, store: Store, line: CommandLine) -> Conversation:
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
