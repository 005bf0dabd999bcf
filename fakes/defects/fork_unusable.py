"""A fork cannot be prompted."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"fork_history": ["rebuild", "replay"], "fork.*": "n/a"}
HARMLESS_TO = ("resume",)


class ForkUnusable(AcpAgent):
    def fork_session(self, params):
        answer = super().fork_session(params)
        del self.sessions[answer["sessionId"]]
        return answer
