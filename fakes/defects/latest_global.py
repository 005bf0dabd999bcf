"""The latest conversation is that of any directory."""

from capdrill.fakes.engine.store import FakeStore

SURFACES = ("cli",)
SHOWS = {"resume.latest": "global", "resume.latest_no_match": "other_directory"}


class LatestGlobal(FakeStore):
    def reopen_latest(self, cwd, anywhere):
        return super().reopen_latest(cwd, anywhere=True)
