"""It needs both the home and the workspace to resume."""

from pathlib import Path

from capdrill.fakes.engine.store import FakeStore

SHOWS = {"resume.state_in": ["home", "workspace"], "resume.cwd": "n/a"}


class StateInBoth(FakeStore):
    def folders(self, cwd):
        return [*super().folders(cwd), Path(cwd, ".fake-sessions")]
