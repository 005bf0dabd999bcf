"""It resumes the latest conversation, whichever was asked for."""

from capdrill.fakes.engine.store import FakeStore

# The restore rows hold: in their drills, the latest conversation is the right one.
SHOWS = {
    "resume": [],
    "vendor_id": [],
    "fork_history": ["replay"],
    "resume.unknown_id": None,
    "resume.foreign_id": None,
    "resume.state_in": "n/a",
    "sessions.routing": False,
    "fork.mode": "n/a",
    # Each of these has several sessions, and gets another than the one that it names.
    **dict.fromkeys(("resume.lost_store", "resume.empty", "restore.compaction"), None),
    **dict.fromkeys(("restore.mode", "restore.reported", "restore.effort"), None),
}


class ResumesLatest(FakeStore):
    def reopen(self, identifier, cwd):
        latest = self.latest(cwd, anywhere=True)
        return super().reopen(latest.id if latest else identifier, cwd)
