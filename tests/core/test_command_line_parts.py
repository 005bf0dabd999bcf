import pytest
from hypothesis import given
from hypothesis import strategies as st

from capdrill.core.command_line import parse_line


@pytest.mark.parametrize(
    ("text", "words", "writes"),
    [
        ("A=1 npm test > log 2>&1 | tail -5", [("npm", "test"), ("tail", "-5")], ("log",)),
        ("git commit -m 'a; b' >/dev/null", [("git", "commit", "-m", "a; b")], ()),
        ("echo $(cat a) b", [("echo",), ("cat", "a")], ()),
        ("time -p command make *.o", [("make",)], ()),
        ("for f in a; do rm -f $f; done", [("rm", "-f")], ()),
        ("cat <<EOF >> a\nrm b\nEOF", [("cat",)], ("a",)),
    ],
)
def test_a_line_has_its_programs_and_their_literal_words(text, words, writes):
    line = parse_line(text)
    assert ([part.words for part in line.parts], line.writes) == (words, writes)


_PIECES = ["a", "A=1", "time", "-p", "exec", " ", " ", "\n", *";|&<>()$`'\"\\#*{}[]", "2>&1", "ü"]


@given(st.lists(st.sampled_from(_PIECES), max_size=8).map("".join))
def test_any_text_is_refused_or_has_parts_that_are_in_it(text):
    line = parse_line(text)
    for part in line.parts if line else ():
        assert set(part.text) <= set(f"{text} ")
