"""It lets the jobs that its commands put in the background run on."""

from capdrill.fakes.engine.start import FakeProcess

SHOWS = {"leaves_processes.background": True}


class LeavesJobs(FakeProcess):
    def end_jobs(self):
        pass
