"""`diff` blames an agent only under the same digest of the drill, so that must cover all of it."""

import shutil

import pytest

from capdrill.core.places import PACKAGE
from capdrill.rig.drill import drill_of, observes
from capdrill.system import fingerprint


@pytest.mark.parametrize(
    ("edited", "changes"),
    [
        ("judges/commands.py", True),
        ("rig/probes.py", True),
        ("drivers/acp.py", True),
        ("reports/table.py", False),
    ],
)
def test_what_is_part_of_a_drill(edited, changes, tmp_path, monkeypatch):
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(fingerprint, "PACKAGE", copy)
    monkeypatch.setattr("capdrill.rig.drill.of_code", fingerprint.of_code.__wrapped__)

    def digest():
        return drill_of(observes("resume")(lambda rig: None)).digest

    before = digest()
    (copy / edited).write_text("")
    assert (digest() != before) is changes
