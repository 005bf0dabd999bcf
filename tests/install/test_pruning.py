"""Showing and pruning a cache of the test's own."""

import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from capdrill.cli.app import build
from capdrill.core.errors import InputError
from capdrill.install import pruning
from capdrill.install.inventory import entries
from capdrill.install.pruning import cache_size, parse_size, prune, release
from capdrill.sandbox import cache, holds

SIZE = 200_000
HOLD = """
from capdrill.sandbox import cache
print(cache.provide(cache.entry("agents", "a"), None)[0], flush=True)
input()
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPDRILL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def put(name, kind="agents", used=None, runtime="/usr/bin/node"):
    def fill(folder):
        (folder / "data").write_bytes(os.urandom(SIZE))
        return {"runtime": str(runtime)}

    folder, _ = cache.provide(link := cache.entry(kind, name), fill)
    release(folder)
    if used:
        os.utime(link, (used, used), follow_symlinks=False)
    return folder


def write(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.urandom(SIZE))
    return path


def names():
    return sorted(entry.name for entry in entries())


def test_downloads_go_first_and_then_the_longest_unused(home):
    for used, name in enumerate("abcd", 1):
        put(name, used=used)
    put("a")
    write(home / "downloads/npm/_cacache/content")
    assert prune(cache_size()).removed == ()
    pruned = prune(int(2.5 * SIZE))
    assert [entry.name for entry in pruned.removed] == ["npm", "b", "c"]
    assert (names(), pruned.size) == (["a", "d"], cache_size())
    assert 2 * SIZE <= pruned.size <= 2.5 * SIZE


def test_with_only_nothing_else_goes_however_large_the_cache_is(home):
    put("theirs", used=1)
    write(home / "downloads/npm/_cacache/content")
    prune(0, only=[put("mine")])
    assert names() == ["npm", "theirs"]


def test_a_kept_agent_keeps_its_runtime():
    node, python = put("node", "runtimes", used=1), put("python", "runtimes", used=1)
    kept = put("a", runtime=node / "bin/node")
    put("b", runtime=python / "bin/python")
    pruned = prune(0, keep=[kept])
    assert names() == [entry.name for entry, _ in pruned.spared] == ["a", "node"]


def test_what_another_process_uses_stays_until_it_ends():
    folder = put("a")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLD], **pipes) as user:
        assert user.stdout.readline().strip() == str(folder)
        assert [why for _, why in prune(0).spared] == ["it is in use"]
        user.kill()
    assert (prune(0).size, folder.exists()) == (0, False)


def test_an_install_under_way_stays_with_its_downloads_until_it_is_released(home):
    def fill(_):
        write(home / "downloads/npm/_cacache/content")
        return {"spared": [entry.kind for entry, _ in prune(0).spared]}

    folder, receipt = cache.provide(cache.entry("agents", "a"), fill)
    assert receipt["spared"] == ["unfinished", "downloads"]
    assert [entry.name for entry in prune(0).removed] == ["npm"]
    release(folder)
    assert [entry.name for entry in prune(0).removed] == ["a"]


def test_an_entry_that_goes_while_it_is_taken_is_built_again(monkeypatch):
    first, hold = put("a"), holds.hold
    monkeypatch.setattr(holds, "hold", lambda it: (it == first and prune(0), hold(it)))
    assert ((put("a") / "data").exists(), first.exists()) == (True, False)


def test_a_removal_that_is_cut_off_leaves_no_entry_and_is_finished_later(monkeypatch):
    def cut_off(folder):
        (folder / "data").unlink()
        raise KeyboardInterrupt

    folder = put("a")
    with monkeypatch.context() as patch:
        patch.setattr(pruning, "remove_tree", cut_off)
        with pytest.raises(KeyboardInterrupt):
            prune(0)
    assert cache.look_up(cache.entry("agents", "a")) is None
    assert [entry.path for entry in prune(10**12).removed] == [folder]


def test_only_what_capdrill_made_is_removed(home, tmp_path):
    outside = write(tmp_path / "outside/node-0123abcd_abcdefgh" / cache.RECEIPT)
    (put("a") / "link").symlink_to(outside.parent)
    (home / "runtimes").symlink_to(tmp_path / "outside")
    (home / "agents/b-0123abcd_abcdefgh").symlink_to(outside.parent)
    places = "agents/notes/a", "agents/my-20240301_snapshot/a", "downloads/npm/a", "downloads/a"
    own = [outside, *(write(home / place) for place in places)]
    assert [entry.name for entry in prune(0).removed] == ["a"]
    assert all(path.exists() for path in own)


def test_an_entry_is_measured_once():
    folder, size = put("a"), cache_size()
    (folder / "data").unlink()
    assert cache_size() == size >= SIZE


@pytest.mark.parametrize(
    ("text", "size"), [("10GB", 10**10), (" 1.5 gib", 3 * 2**29), ("500M", 5 * 10**8), ("0", 0)]
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "GB", "-1GB", "1,5GB", "10GB or so", "1e9", "10XB"])
def test_a_bad_size_is_refused(text):
    with pytest.raises(InputError, match="such as 10GB"):
        parse_size(text)


def test_the_command_shows_and_prunes(home):
    def said(*words):
        return CliRunner().invoke(build("cache"), ["cache", *words], catch_exceptions=False).stdout

    assert "It is empty" in said()
    put("a", used=86400)
    put("b")
    shown = json.loads(said("--json"))
    assert (shown["location"], shown["bytes"]) == (str(home), cache_size())
    assert "1970-01-02 00:00  agent       a" in said()
    assert "Freed 0 bytes" in said("prune")
    assert "a (removed)" in said("prune", "--max-size", "300kB")
    assert [each["name"] for each in json.loads(said("prune", "--all", "--json"))["removed"]] == [
        "b"
    ]
