"""It puts all other conversations into the system prompt."""

from capdrill.fakes.engine.turn import FakeTurn

SHOWS = {
    "resume": None,
    "resume.state_in": None,
    "vendor_id": None,
    "fork_history": None,
    "restore.last_turn": None,
    "restore.upgrade": None,
    "sessions.routing": None,
    "resume.empty": None,
}


class RemembersEverything(FakeTurn):
    def system_prompt(self):
        own = self.conversation
        others = (other for other in self.store.newest_first(own.cwd) if other.id != own.id)
        memories = [text for other in others for _, text in other.transcript()]
        return "\n".join([super().system_prompt(), *memories])
