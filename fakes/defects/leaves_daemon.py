"""It leaves a process behind, in a session of its own."""

import os

from capdrill.fakes.engine.start import FakeProcess

SHOWS = {"leaves_processes": True}
SHOWS_ON = {"cli": SHOWS}


class LeavesDaemon(FakeProcess):
    def work(self):
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
        os.posix_spawnp("sleep", ["sleep", "60"], os.environ, file_actions=quiet, setsid=True)
        return super().work()
