import codecs
import re
from pathlib import Path

import pytest

from capdrill.core.errors import InputError
from capdrill.core.files.text import parse_json, read_text
from capdrill.core.files.time_limit import time_limit

TEXT = "café — one\ntwo\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_every_way_of_saving_gives_the_same_text(tmp_path, encoding, newline):
    (tmp_path / "f").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_text(tmp_path / "f") == TEXT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\3\4\0\0\0", "NUL bytes"),
        (codecs.BOM_UTF8 + b"\xff", "f:1: not UTF-8 text"),
        ("✅\n".encode() + b"Andr\xe9", "f:2: not UTF-8 text. Save the file as UTF-8"),
        (b"x" * (2**20 + 1), "larger than 1 MiB"),
    ],
    ids=["archive", "broken", "stray byte", "large"],
)
def test_what_is_not_text_is_refused(tmp_path, content, message):
    (tmp_path / "f").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_text(tmp_path / "f", limit=2**20)


def test_a_small_file_takes_little_memory_whatever_the_limit(tmp_path):
    (tmp_path / "f").write_text(TEXT, "utf-8")
    assert read_text(tmp_path / "f", limit=2**60) == TEXT


def test_a_parser_that_does_not_end_is_stopped():
    with pytest.raises(InputError, match="f: it takes more than"), time_limit(Path("f"), 0.05):
        re.match("(a*)*b", "a" * 100)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        read_text(tmp_path / "absent")
    with pytest.raises(InputError, match="Is a directory"):
        read_text(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": }', "f:2: not valid JSON"),
        ('{"a": 1, "a": 2}', "'a' is given twice"),
        ("[" * 100_000, "nested too deeply"),
        ("9" * 5000, "endless number"),
    ],
    ids=["syntax", "twice", "deep", "long"],
)
def test_bad_json_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_json(text, Path("f"))
