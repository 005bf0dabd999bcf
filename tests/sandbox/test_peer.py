"""The JSON-lines peer: its framing on any bytes, and its conduct against a real process."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Kind
from capdrill.core.jsonlines import Lines, LineTooLong, parse
from capdrill.sandbox.isolation import choose
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.peer import Peer
from capdrill.sandbox.process import Command
from capdrill.sandbox.sandbox import Sandbox

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(st.lists(values), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.data())
def test_messages_survive_being_cut_into_any_chunks(messages, newline, ends_whole, data):
    text = newline.join(json.dumps(message, ensure_ascii=False) for message in messages)
    stream = (text + newline * (ends_whole and bool(messages))).encode()
    cuts = sorted(data.draw(st.sets(st.integers(0, len(stream)))) | {0, len(stream)})
    lines = Lines()
    chunks = [stream[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
    assert [parse(line) for chunk in [*chunks, b""] for line in lines.feed(chunk)] == messages


@given(st.lists(st.binary(min_size=1)))
def test_any_bytes_give_one_line_for_each_newline(chunks):
    lines = Lines()
    found = [line for chunk in chunks for line in lines.feed(chunk)]
    assert len(found) == b"".join(chunks).count(b"\n")


def test_an_endless_line_is_refused_before_it_ends():
    lines = Lines(limit=10)
    lines.feed(b"x" * 10)
    with pytest.raises(LineTooLong):
        lines.feed(b"x")


@pytest.fixture
def talk():
    with Sandbox(choose()) as sandbox:
        journal = Journal(sandbox.is_busy)

        def start(program):
            argv = [sys.executable, "-S", "-u", "-c", f"input()\n{program}"]
            return Peer(sandbox, journal, Command("agent", argv, {}, "/"), lambda *_: None)

        yield start, journal


@pytest.mark.sandbox
def test_a_bad_answer_is_not_repaired_and_noise_is_not_hidden(talk):
    start, journal = talk
    answer = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"loadSession": "yes"}})
    call = start(f"print('Loading...'); print({answer!r})").request("initialize", {}, 20)
    assert call.result == {"loadSession": "yes"}
    assert [e.data["text"] for e in journal.events if e.kind is Kind.STDOUT] == ["Loading..."]


@pytest.mark.sandbox
def test_an_answer_to_another_id_is_no_answer(talk):
    start, _ = talk
    answers = [json.dumps({"jsonrpc": "2.0", "id": id, "result": {}}) for id in ("1", True, 2, [])]
    call = start(f"print(*{answers!r}, sep='\\n'); input()").request("initialize", {}, 0.2)
    assert call.answer is None


@pytest.mark.sandbox
def test_a_crash_is_inconclusive_and_quotes_stderr(talk):
    start, _ = talk
    with pytest.raises(Inconclusive, match=r"exited with 1.*no config"):
        start("raise SystemExit('no config')").request("initialize", {}, 20)
