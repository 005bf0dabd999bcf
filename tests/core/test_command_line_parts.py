import pytest
from hypothesis import given
from hypothesis import strategies as st

from capdrill.core.command_line import is_understood, parse_line


@pytest.mark.parametrize(
    ("text", "words", "writes"),
    [
        ("A=1 npm test > log 2>&1 | tail -5", [("npm", "test"), ("tail", "-5")], ("log",)),
        ("git commit -m 'a; b' >/dev/null", [("git", "commit", "-m", "a; b")], ()),
        ("echo $(cat a) b", [("echo",), ("cat", "a")], ()),
        ("time -p command make *.o", [("make",)], ()),
        ("for f in a; do rm -f $f; done", [("rm", "-f")], ()),
        ("cat <<EOF >> a\nrm b\nEOF", [("cat",)], ("a",)),
        ("ls | find . 2>/dev/null -delete", [("ls",), ("find", ".", "-delete")], ()),
        ("git 2>&- push && ls", [("git", "push"), ("ls",)], ()),
        ("sed <<EOF -i a\nb\nEOF", [("sed", "-i", "a")], ()),
        ("ls > /dev/../tmp/a", [("ls",)], ("/dev/../tmp/a",)),
    ],
)
def test_a_line_has_its_programs_and_their_literal_words(text, words, writes):
    line = parse_line(text)
    assert ([part.words for part in line.parts], line.writes) == (words, writes)


@pytest.mark.parametrize(
    "text",
    [
        "cat <<EOF\n`rm a`\nEOF",
        "echo `echo \\`rm a\\``",
        "echo ${a:-`rm a`}",
        "echo `ls` `rm a`",
        "ls\n\\rm a",
        "find . -del\\\nete",
        "ls \\ #; rm a",
    ],
)
def test_what_the_grammar_misreads_is_not_understood(text):
    assert not is_understood(text)


@pytest.mark.parametrize(
    "text",
    [
        "cat <<'EOF'\n`rm a`\nEOF",
        "cat <<EOF\n$HOME and $(ls)\nEOF",
        "grep '`a` $(b)' c",
        'git commit -m "a\n\nb $c" \\\n  --amend>log # note',
        "if [ -f a ]; then echo $((1 + 2)) `ls`; fi",
    ],
)
def test_ordinary_commands_are_understood(text):
    assert is_understood(text)


_PIECES = ["a", "A=1", "time", "-p", "exec", " ", " ", "\n", *";|&<>()$`'\"\\#*{}[]", "2>&1", "ü"]


@given(st.lists(st.sampled_from(_PIECES), max_size=8).map("".join))
def test_any_text_is_refused_or_has_parts_that_are_in_it(text):
    line = parse_line(text)
    for part in line.parts if line else ():
        assert set(part.text) <= set(f"{text} ")
