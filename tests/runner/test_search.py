from hypothesis import given
from hypothesis import strategies as st

from capdrill.runner.versions import bisect
from capdrill.runner.versions.bisect import Boundary, search
from capdrill.targets.catalog import find_setup


def searched(verdicts):
    asked = []

    def is_good(version):
        asked.append(int(version))
        return verdicts[int(version)]

    found = search([str(at) for at in range(len(verdicts))], is_good)
    return int(found.last_good), int(found.first_bad), list(map(int, found.undecided)), asked


@given(st.lists(st.sampled_from([True, False, None]), max_size=40))
def test_it_ends_at_a_good_and_a_bad_version_with_only_skipped_ones_between(between):
    verdicts = [True, *between, False]
    good, bad, undecided, asked = searched(verdicts)
    assert (verdicts[good], verdicts[bad]) == (True, False)
    assert undecided == list(range(good + 1, bad))
    assert all(verdicts[at] is None and at in asked for at in undecided)
    assert len(set(asked)) == len(asked)


@given(st.integers(1, 300), st.integers(1, 300))
def test_it_finds_a_single_change_by_halving(goods, bads):
    good, bad, _, asked = searched([True] * goods + [False] * bads)
    assert (good, bad) == (goods - 1, goods)
    assert len(asked) <= (goods + bads - 2).bit_length()


def test_a_way_that_could_not_be_tried_makes_no_version_bad(monkeypatch, tmp_path):
    trials = {
        "1": bisect.VersionTrial("1", None, ["load", "native"]),
        "2": bisect.VersionTrial("2", None, ["load"], untried=("native",)),
        "3": bisect.VersionTrial("3", None, ["load", "native"]),
        "4": bisect.VersionTrial("4", None, ["load"], untried=("native",)),
        "5": bisect.VersionTrial("5", None, [], untried=("native",)),
        "6": bisect.VersionTrial("6", None, ["native"]),
    }
    monkeypatch.setattr(bisect, "_versions_between", lambda *_: list(trials))
    monkeypatch.setattr(bisect, "_try", lambda setup, version, *_: trials[version])
    found = bisect.bisect(find_setup("codex"), "resume", "1", "6", tmp_path, [])
    assert found.boundary == Boundary("3", "5", undecided=("4",))
    assert found.trials["4"].reason == "native could not be tried in both"
