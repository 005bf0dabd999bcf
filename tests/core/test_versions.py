from itertools import pairwise

import nodesemver
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from capdrill.core.versions import picked, pin_admits
from capdrill.truth.versions import is_prerelease, order

ASCENDING = [
    "unknown 0.9.0 0.10.0-alpha.2 0.10.0-alpha.10 0.10.0-beta.1 0.10.0rc1 0.10.0 0.10.1 0.100.0",
    "1.0.0-1 1.0.0-2 1.0.0-beta 1.0.0-beta.1 1.0.0-dev.1 1.0.0-nightly.2 1.0.0-post.1 1.0.0",
    "1.1.0-nightly.9 1.1.0-nightly.10 1.1.0-nightly.10.0c 1.1.0-preview.2 1.1.0-rc.1 1.1.0",
    "1.0.dev1 1.0a1.dev1 1.0a1 1.0a1.post1 1.0rc1 1.0 1.0.post1.dev1 1.0.post1 v1.1 1!0.1",
]
NUMBER = "(0|1|2|10)"
ON_NPM = st.from_regex(
    rf"1\.{NUMBER}\.0(-(rc|dev|post|2|10)(\.(0c|a|a-b|a9|a10|B|dev|2|10)){{0,2}})?", fullmatch=True
)
ON_PYPI = st.from_regex(
    rf"(1!)?1(\.[01])?((a|b|rc){NUMBER})?(\.post{NUMBER})?(\.dev{NUMBER})?", fullmatch=True
)


@pytest.mark.parametrize("ascending", ASCENDING)
def test_versions_of_both_registries_have_one_order(ascending):
    for earlier, later in pairwise(ascending.split()):
        assert order(earlier) < order(later)


@given(ON_NPM, ON_NPM)
def test_the_order_is_npms(one, other):
    assert (order(one) < order(other)) == nodesemver.lt(one, other, loose=False)


@given(ON_PYPI, ON_PYPI)
def test_the_order_is_pypis(one, other):
    assert (order(one) < order(other)) == (Version(one) < Version(other))


@given(ON_PYPI)
def test_a_pre_release_is_one_that_pip_passes_over(version):
    assert is_prerelease(version) == Version(version).is_prerelease


@pytest.mark.parametrize(
    ("pin", "inside", "outside"),
    [
        ("^0.2.1", "0.2.9", "0.3.0"),
        ("1.x || 3", "3.1.0", "2.0.0"),
        (">=1.2,<2", "1.9", "2.0"),
        ("~=1.2", "1.9.0", "2.0.0"),
        ("*", "1.0.0", "1.0.0-rc.1"),
    ],
)
def test_a_pin_is_read_as_its_installer_reads_it(pin, inside, outside):
    assert (pin_admits(pin, inside), pin_admits(pin, outside)) == (True, False)


@pytest.mark.parametrize(
    ("pin", "version"), [("^1.0.0", "1.0.0"), ("^1.1.0", "1.10.0"), ("2.x", "2.0.0"), ("3.x", "")]
)
def test_a_range_takes_latest_or_else_the_newest_that_is_not_deprecated(pin, version):
    versions = ["1.0.0", "1.9.0", "1.10.0", "1.11.0", "2.0.0"]
    assert picked(pin, versions, "1.0.0", {"1.11.0", "2.0.0"}) == version
