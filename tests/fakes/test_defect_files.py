"""The form of the files in fakes/defects/ and fakes/gateways/, checked without starting a fake."""

import inspect
import runpy

import pytest
from fakes.expected import CASES

from capdrill.fakes.engine import defects as mechanism
from capdrill.targets.fakes import (
    DEFECTS,
    ENGINE,
    GATEWAYS,
    SURFACES,
    defects,
    descriptions,
    personality,
    provider_names,
    surfaces_of,
)

FILES = [(folder, name) for folder in (DEFECTS, GATEWAYS) for name in defects(folder)]


@pytest.mark.parametrize(("folder", "name"), FILES, ids=lambda it: getattr(it, "name", it))
def test_a_defect_overrides_the_honest_methods_as_they_are(folder, name):
    loaded = mechanism.load(name, folder)
    assert loaded.classes or loaded.includes
    for included in loaded.includes:
        assert not mechanism.load(included, folder).includes, "only one level is followed"
    written = runpy.run_path(defects(folder)[name])
    for faulty in (written[each.__name__] for each in loaded.classes):
        for method, override in vars(faulty).items():
            if inspect.isfunction(override):
                honest = getattr(faulty.__base__, method)
                assert parameters(override) == parameters(honest), method


def parameters(function):
    return list(inspect.signature(function).parameters)


def test_an_override_of_a_method_that_is_gone_is_refused(tmp_path):
    (tmp_path / "stale.py").write_text(
        "from capdrill.fakes.engine.turn import FakeTurn\n"
        "class Stale(FakeTurn):\n"
        "    def renamed(self): pass\n"
    )
    with pytest.raises(TypeError, match=r"FakeTurn has no renamed\(\) to override"):
        mechanism.load("stale", tmp_path)


@pytest.mark.parametrize(
    "case", [it for it in CASES if it.fake != "honest"], ids=lambda it: it.label
)
def test_a_defect_says_what_it_is_and_where_it_shows(case):
    assert descriptions()[case.fake].endswith(".")
    assert case.surface in surfaces_of(case.fake)
    assert set(surfaces_of(case.fake)) <= set(SURFACES)
    assert case.own_rows


@pytest.mark.parametrize("provider", provider_names())
def test_a_provider_names_only_defects_that_exist(provider):
    played = personality(provider)
    for part in (played, *played.get("surfaces", {}).values()):
        assert set(part.get("defects", ())) <= defects().keys()


def test_the_honest_agent_names_no_defect():
    source = "".join(path.read_text() for path in ENGINE.glob("*.py"))
    assert [name for _, name in FILES if f'"{name}"' in source] == []
