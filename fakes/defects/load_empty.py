"""A load or a resume succeeds, and restores nothing."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
INCLUDES = ("load-client-only",)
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


class LoadEmpty(AcpAgent):
    def reopen(self, params, replay):
        return super().reopen(params, replay=False)
