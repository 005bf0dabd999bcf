"""It replays the history to the client, but not to the model."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {
    "resume": ["native"],
    "fork_history": ["fork", "replay"],
    "resume.state_in": "n/a",
    "resume.cwd": "n/a",
    "restore.*": "n/a",
    "sessions.routing": "n/a",
    "resume.lost_store": "n/a",
    "resume.empty": "n/a",
    "system_prompt": ["new"],
    "cache.prefix": ["turn"],
}
SHOWS_ON = {"acp2": SHOWS}


class LoadClientOnly(AcpAgent):
    def reopen(self, params, replay):
        answer = super().reopen(params, replay)
        conversation = self.session(params).conversation
        conversation.messages, conversation.summary, conversation.summarised = [], "", 0
        return answer
