"""It keeps its conversations in the workspace."""

from pathlib import Path

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"resume.state_in": ["workspace"], "resume.cwd": "n/a"}


class StateInWorkspace(FakeStore):
    def folders(self, cwd):
        return [Path(cwd, ".fake-sessions")]
