import pytest

from capdrill.core import limits
from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.sandbox.journal import Journal


def test_silence_from_an_idle_agent_ends_the_wait():
    assert Journal(is_busy=lambda: False).wait(lambda: False, patience=0.05) is False


def test_time_in_which_the_agent_is_busy_does_not_count():
    looks = []
    journal = Journal(is_busy=lambda: looks.append(None) or True)
    # Ten looks take five times the patience.
    assert journal.wait(lambda: len(looks) >= 10, patience=0.04) is True


def test_an_agent_that_stays_busy_is_unknown_not_no(monkeypatch):
    monkeypatch.setattr(limits, "BUSY_SECONDS", 0.05)
    with pytest.raises(Inconclusive, match="stayed busy"):
        Journal(is_busy=lambda: True).wait(lambda: False, patience=0.02)


def test_a_flood_of_events_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "EVENTS", 3)
    journal = Journal()
    for _ in range(10):
        journal.add(Kind.STDOUT, text="noise")
    assert len(journal.events) == 3
    with pytest.raises(Inconclusive, match="flooded"):
        journal.wait(lambda: True, patience=1)


def test_what_scripted_calls_bring_is_no_flood(monkeypatch):
    monkeypatch.setattr(limits, "EVENTS", 1)
    journal = Journal()
    journal.make_room_for_call()
    for _ in range(1 + limits.EVENTS_FOR_CALL):
        journal.add(Kind.STEP, text="")
    assert not journal.failed
    journal.add(Kind.STEP, text="")
    assert journal.failed
