"""Keeps `make unit` honest: a test with no mark cannot start a sandbox, an install or a server."""

import os
import re
import sys

import pytest

MARKS = ("sandbox", "real", "wide")
NOT_IN_A_UNIT_TEST = re.compile(
    r"^(\S*/)?(bwrap|unshare|podman|docker|npm|uv) "
    r"|capdrill (run|exec|track|bisect|doctor|gateway|serve|record)\b| -m pytest "
)
_in_unit_test = False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    global _in_unit_test
    _in_unit_test = not any(map(item.get_closest_marker, MARKS))
    try:
        return (yield)
    finally:
        _in_unit_test = False


def _audit(event, arguments):
    if event == "subprocess.Popen" and _in_unit_test:
        command = " ".join(map(os.fsdecode, arguments[1]))
        if NOT_IN_A_UNIT_TEST.search(command):
            pytest.fail(f"this test needs @pytest.mark.sandbox, for it starts: {command[:200]}")


sys.addaudithook(_audit)
