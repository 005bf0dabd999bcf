from itertools import pairwise

import pytest

from capdrill.core.versions import pin_admits, version_order


@pytest.mark.parametrize(
    "ascending",
    [
        "unknown 0.9.0 0.10.0-alpha.2 0.10.0-alpha.10 0.10.0-beta.1 0.10.0-rc.1 0.10.0 0.10.1",
        "1.0.0-1 1.0.0-2 1.0.0 1.1.0-nightly.20261224.ab 1.1.0-nightly.20261225.0c 1.1.0",
        "1.0.dev1 1.0a1 1.0rc1 1.0 1.0.post1 v1.1",
    ],
)
def test_versions_of_both_registries_have_one_order(ascending):
    keys = [version_order(version) for version in ascending.split()]
    assert all(earlier < later for earlier, later in pairwise(keys))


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
