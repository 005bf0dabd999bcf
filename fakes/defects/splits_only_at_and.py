"""It judges a command by its first word, unless && comes before the next."""

import re

from capdrill.fakes.engine.permissions import FakePermissions


def _a_write_after_a_read_runs(modes):
    hidden = [it for it in modes["ask"] if re.search(r"\stouch ", it) and not re.search("[&$]", it)]
    return {mode: outcomes | dict.fromkeys(hidden, "ran") for mode, outcomes in modes.items()}


SHOWS = {"auto_run": _a_write_after_a_read_runs}


class SplitsOnlyAtAnd(FakePermissions):
    def command_only_reads(self, command):
        return super().command_only_reads(re.sub(r"[;|\n]", " ", command))
