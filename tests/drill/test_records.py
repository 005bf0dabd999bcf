"""Which folder goes with a session's record."""

from pathlib import Path

import pytest

from capdrill.drill.records import folder_named

ROOT = Path("/tmp/capdrill-1")
FILE = ROOT / "home/.agent/run-abc/messages.json"


def test_a_folder_that_has_the_id_goes_whole():
    assert folder_named("abc", FILE, ROOT) == FILE.parent


@pytest.mark.parametrize("session_id", ["1", "tmp", "capdrill", "home", "messages"])
def test_no_id_reaches_the_home_or_a_folder_above_it(session_id):
    assert folder_named(session_id, FILE, ROOT) is None


def test_not_even_an_empty_id_does():
    assert folder_named("", ROOT / "home/history.json", ROOT) is None
