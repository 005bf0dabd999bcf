"""The call log of an installed fake: one JSON file for each call, rewritten as the call goes on.

No two processes share a file, so it needs no lock, and a killed call still leaves its record.
"""

import binascii
import os
import time

from capdrill.fakes.engine.conversation import Content, FakeConversation, images_in, text_of
from capdrill.fakes.engine.personality import Json, Personality, write_json

FORMAT_VERSION = 1


class CallRecord:
    def __init__(self, fake: Personality, kind: str, argv: list[str]) -> None:
        self._path = fake.folder.parent / "calls" / f"{time.time_ns()}-{os.getpid()}.json"
        self._wanted = fake.data["installed"]
        self._fields: dict[str, Json] = {}
        self.note(
            format_version=FORMAT_VERSION,
            provider=fake.name,
            kind=kind,
            argv=argv,
            cwd=os.path.realpath("."),
            home=os.environ.get("HOME"),
            pid=os.getpid(),
            surface=fake.surface,
        )

    def note(self, **fields: Json) -> None:
        self._fields |= fields
        if self._wanted:
            write_json(self._path, self._fields)

    def note_prompt(self, content: Content) -> None:
        urls = [part["image_url"]["url"] for part in images_in(content)]
        self.note(prompt=text_of(content), images=[_digest(url) for url in urls])

    def note_conversation(self, conversation: FakeConversation) -> None:
        self.note(
            conversation=conversation.id,
            resumed=bool(conversation.messages),
            history=[text for role, text in conversation.transcript() if role == "user"],
            workdir=conversation.cwd,
            model=conversation.model,
            mode=conversation.mode,
        )


def _digest(data_url: str) -> str:
    import hashlib  # Few calls have an image.

    return hashlib.sha256(binascii.a2b_base64(data_url.partition(",")[2])).hexdigest()
