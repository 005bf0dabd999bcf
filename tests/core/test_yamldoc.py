from pathlib import Path

import pytest

from capdrill.core.errors import InputError
from capdrill.core.files.yamldoc import parse_yaml


def doc(text):
    return parse_yaml(text, Path("f.yaml"))


def test_scalars_stay_as_written_and_know_their_line():
    entries = doc("version: 1.10\nday: 2027-01-31\nword: no\nnothing: ~").entries()
    assert [value.text() for value in entries.values()] == ["1.10", "2027-01-31", "no", ""]
    assert [value.line for value in entries.values()] == [1, 2, 3, 4]


def test_flags_numbers_and_lists_of_one():
    assert [item.flag() for item in doc("[Yes, no, TRUE, off]").items()] == [True, False] * 2
    assert doc("'30'").number() == 30
    assert doc("one").texts() == ("one",)


def test_keys_in_any_case_with_anchors_merged_in():
    text = "x-a: &a {one: 1, two: 1}\nx-b: &b {two: 2}\n<<: [*b, *a]\nMax-Age: 3\nempty:"
    fields = doc(text).fields(["one", "two", "max_age", "empty"])
    assert {key: value.number() for key, value in fields.items()} == {
        "one": 1,
        "two": 2,
        "max_age": 3,
    }


def test_data_is_plain_json():
    assert doc("{a: [1, 1.5, true, null, '2', 2027-01-31], 3: x}").data() == {
        "a": [1, 1.5, True, None, "2", "2027-01-31"],
        "3": "x",
    }


@pytest.mark.parametrize("number", ["9" * 5000, "0x" + "f" * 5000, "!!int '['"], ids=len)
def test_a_number_that_cannot_be_passed_on_is_named(number):
    with pytest.raises(InputError, match=r"f\.yaml:2: .* cannot be read as a number"):
        doc(f"a: 1\nb: {number}").data()


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "f.yaml: the file is empty"),
        ("name: a\nnmae: b", "f.yaml:2: unknown key 'nmae'. Did you mean 'name'"),
        ("name: a\nname: b", "f.yaml:2: 'name' is given twice"),
        ("name: a\nName: b", "f.yaml:2: 'name' is given twice"),
        ("name:", "f.yaml:1: 'name' is missing"),
        ("- a", "f.yaml:1: expected a mapping"),
        ("name: [a]", "f.yaml:1: expected text"),
        ("name: many", "f.yaml:1: expected a whole number"),
        ("name: " + "9" * 5000, "f.yaml:1: expected a whole number"),
        ("name: >=1.2", "f.yaml:1: not valid YAML: .* in quotes"),
        ("name: a\n\tb: c", "f.yaml:2: not valid YAML"),
        ("name: a\n---\nname: b", "f.yaml:3: a second YAML document"),
        ("%YAML 1.9\n---\nname: a", "not valid YAML"),
        ('name: "\\UFFFFFFFF"', "not valid YAML"),
        ("name: \x01", "not valid YAML"),
        ("name: &a [*a]", "nested more than 32"),
        ("- " * 2000, "nested more than 32"),
        (LAUGHS, "more than 200000 values"),
        ("- codex\n" * 200_000, "f.yaml: larger than 1 MiB"),
    ],
    ids=lambda text: text[:24],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        doc(text).fields(["name"], required=["name"])["name"].number()
