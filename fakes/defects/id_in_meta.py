"""The id that its CLI resumes is only in _meta."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
INCLUDES = ("id-hidden",)
SHOWS = {"vendor_id": ["meta"]}
SHOWS_ON = {"acp2": SHOWS}


class IdInMeta(AcpAgent):
    def open(self, session_id, conversation):
        return super().open(session_id, conversation) | {"_meta": {"threadId": conversation.id}}
