import os
import resource
import tempfile
from contextlib import contextmanager

import pytest

from capdrill.core.errors import InputError
from capdrill.core.files.in_place import rewrite

OLD = b"images: true\n"


@pytest.fixture
def copies(tmp_path, monkeypatch):
    (folder := tmp_path / "copies").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "a.yaml").write_bytes(OLD)
    return tmp_path / "a.yaml"


@contextmanager
def room_for(size):
    earlier = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, earlier[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, earlier)


@pytest.mark.parametrize("new", [b"images: no\n", b"images: false\n"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_it_stays_the_same_file(spec, copies, link, new):
    other, inode = spec.with_name("b.yaml"), spec.stat().st_ino
    link(spec, other)
    rewrite({other: new})
    assert spec.read_bytes() == new
    assert other.stat().st_ino == inode
    assert not list(copies.iterdir())


def test_one_read_only_file_keeps_all_from_being_written(spec):
    locked = spec.with_name("b.yaml")
    locked.touch(0o444)
    with pytest.raises(InputError, match=r"b\.yaml is read-only"):
        rewrite({spec: b"new", locked: b"new"})
    assert spec.read_bytes() == OLD


@pytest.mark.parametrize("size", [0, 10, len(OLD)])
def test_a_write_that_fails_part_way_loses_nothing(spec, copies, size):
    with pytest.raises(InputError, match=r"cannot write .*too large"), room_for(size):
        rewrite({spec: b"images: false\n"})
    assert spec.read_bytes() == OLD
    assert not list(copies.iterdir())
