from hypothesis import given
from hypothesis import strategies as st

from capdrill.results.search import search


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
