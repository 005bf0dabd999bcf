from datetime import date
from pathlib import Path

import pytest

from capdrill.core.errors import InputError
from capdrill.core.files.yamldoc import parse_yaml
from capdrill.matrix.gate.policy import read_policy
from capdrill.matrix.gate.waivers import read_waivers, waiver_for

POLICY = """\
format_version: 1
targets: [claude-code, codex/cli]
rows: [resume, fork_history]
max_age_days: 7
waivers:
  - target: claude-code
    row: fork_history
    versions: 1.10
    expires: 2027-01-31
    reason: Reported upstream
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "p.yml").write_bytes(text.encode(encoding))
        return read_policy(tmp_path / "p.yml")

    return read


def test_a_policy_as_people_save_it(read):
    clean = read(POLICY)
    assert (clean.max_age_days, clean.waivers[0].versions) == (7, "1.10")
    assert read(POLICY.replace("\n", "\r\n"), "utf-16") == clean
    typed = POLICY.replace("claude-code", "Claude").replace("fork_history", "Fork History")
    assert read(typed.replace("rows", "Rows").replace("2027-01-31", "2027/1/31")) == clean


@pytest.mark.parametrize(
    ("versions", "inside", "outside"),
    [
        ("1.10", "1.10.0", "1.1"),
        ("'>=0.71.0, <0.76'", "0.75.1", "0.101.0"),
        ("'>= 0.9 < 0.11'", "0.10.0-rc.1", "0.11.0"),
        ("0.71.x", "0.71.3", "0.72.0"),
        ("0.71.*", "0.71.3", "nightly"),
        ("2026.08.11-e8db854", "2026.08.11-e8db854", "2026.08.11"),
    ],
)
def test_version_ranges(read, versions, inside, outside):
    (waiver,) = read(POLICY.replace("1.10", versions)).waivers
    assert waiver.spans(inside)
    assert not waiver.spans(outside)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("waivers", "wavers", "p.yml:5: unknown key 'wavers'. Did you mean 'waivers'"),
        ("[resume", "[resme", "p.yml:3: unknown row 'resme'. Did you mean 'resume'"),
        ("/cli", "/cil", "p.yml:2: unknown surface"),
        ("format_version: 1", "format_version: 2\nfuture: 1", "p.yml:1: format 2 is newer"),
        ("    reason: Reported upstream\n", "", "p.yml:6: 'reason' is missing"),
        ("Reported upstream", "' '", "p.yml:10: 'reason' is empty"),
        ("1.10", "recent", "p.yml:8: 'recent' is not a range"),
        ("1.10", "','", "p.yml:8: ',' is not a range"),
        ("1.10", ">=1.10", "p.yml:8: .*in quotes"),
        ("2027-01-31", "01/02/2027", "p.yml:9: expected a date like"),
        ("2027-01-31", "2027-02-31", "p.yml:9: expected a date like"),
    ],
)
def test_a_bad_policy_is_refused_with_line_and_cause(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(POLICY.replace(old, new))


def test_waivers_serve_other_names_than_rows():
    text = "- {check: [one, two], versions: '*', expires: 2027-01-31, reason: Known}"
    doc, names = parse_yaml(text, Path("w.yaml")), ["one", "two", "three"]
    waivers = read_waivers(doc, names, name_key="check")
    assert waiver_for(waivers, "two", "", date(2027, 1, 31)).source == "w.yaml:1"
    assert waiver_for(waivers, "two", "", date(2027, 2, 1)) is None
    assert waiver_for(waivers, "three", "", date(2027, 1, 31)) is None
