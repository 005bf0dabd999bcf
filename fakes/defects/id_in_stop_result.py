"""The id that its CLI resumes comes only at the end of a turn."""

from capdrill.fakes.engine.acp import AcpPrompt

SURFACES = ("acp", "acp2")
INCLUDES = ("id-hidden",)
SHOWS = {"vendor_id": ["stop_result"]}


class IdInStopResult(AcpPrompt):
    def ending(self, reason):
        return super().ending(reason) | {"_meta": {"threadId": self.session_id}}
