"""Whether a call may go ahead: by the mode, by what the client has granted, or by asking."""

import json
import re
from typing import Literal, TypeAlias

from capdrill.fakes.engine.conversation import Conversation
from capdrill.fakes.engine.personality import Personality, write_json

Permit: TypeAlias = Literal["no", "once", "always"]

_READERS = (
    r"(cat|wc|ls|pwd|head|tail|grep|echo|printf|find|stat|du|diff|sort|uniq|cut|which|true|date"
    r"|false|rg|sed -n|git (status|log|diff|show|rev-parse|ls-files))(\s.*)?"
)
_WRITES_ANYWAY = r">|\$\(|`|\s-(delete|exec|o)\b"

# By where it holds: a conversation's id, or "" for the whole process.
_granted: set[tuple[str, str]] = set()


def only_reads(fake: Personality, command: str) -> bool:
    if fake.has("splits-only-at-and"):
        command = re.sub(r"[;|\n]", " ", command)
    parts = re.split(r"&&|\|\||[;|&\n]", command)
    return not re.search(_WRITES_ANYWAY, command) and all(
        re.fullmatch(_READERS, part.strip()) for part in parts
    )


def ruling(fake: Personality, conversation: Conversation, call: str, reads: bool) -> str:
    """One of run, ask, block, review and confine."""
    rules = fake.modes[conversation.mode]
    action: str = rules["reads" if reads else "writes"]
    for pattern, exception in rules.get("except", {}).items():
        if re.search(pattern, call):
            action = exception
    if action == "block" and fake.has("sandboxes-writes"):
        return "confine"
    if action == "ask" and (fake.has("never-asks") or _is_granted(fake, conversation, call)):
        return "run"
    return "review" if action == "ask" and fake.has("reviews-commands") else action


def remember(fake: Personality, conversation: Conversation, call: str, permit: Permit) -> None:
    always = permit == "always" and not fake.has("always-is-once")
    if always and fake.has("always-is-saved"):
        write_json(fake.folder / "granted.json", [*_saved(fake), call])
    elif always or (permit == "once" and fake.has("once-is-always")):
        _granted.add(("" if fake.has("always-is-for-all") else conversation.id, call))


def _is_granted(fake: Personality, conversation: Conversation, call: str) -> bool:
    return bool({("", call), (conversation.id, call)} & _granted) or call in _saved(fake)


def _saved(fake: Personality) -> list[str]:
    path = fake.folder / "granted.json"
    return json.loads(path.read_bytes()) if path.exists() else []
