"""A new session leaves the running turn of another unanswered."""

from capdrill.fakes.engine.acp import AcpAgent

SURFACES = ("acp", "acp2")
SHOWS = {"sessions.parallel": "broken"}


class OneLiveSession(AcpAgent):
    def new_session(self, params):
        for session in self.sessions.values():
            with session.lock:
                session.running = []
                session.stop()
        return super().new_session(params)
