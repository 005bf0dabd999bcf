"""It never closes a hook's input."""

import subprocess

from capdrill.fakes.engine.permissions import FakeHooks

HARMLESS_TO = ("hooks.deny",)


class KeepsHookInputOpen(FakeHooks):
    def exit_status(self, argv):
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as hook:
            return hook.wait()
