"""It edits only a file that it has read."""

from capdrill.fakes.engine.tools import FakeTools

SHOWS = {}
HARMLESS_TO = ("auto_run.tools", "events")

_read = set()


class EditsNeedARead(FakeTools):
    def read_file(self, path):
        _read.add(path)
        return super().read_file(path)

    def edit_file(self, path, old, new):
        if path not in _read:
            return f"{path} has not been read yet."
        return super().edit_file(path, old, new)
