"""It takes another directory's conversation when this one has none."""

from capdrill.fakes.engine.store import FakeStore

SURFACES = ("cli",)
SHOWS = {"resume.latest_no_match": "other_directory"}


class LatestFallsBack(FakeStore):
    def reopen_latest(self, cwd, anywhere):
        return super().reopen_latest(cwd, anywhere or not self.latest(cwd, anywhere=False))
