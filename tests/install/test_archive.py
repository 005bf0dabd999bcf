"""From an entry of the ACP registry to a drilled target, with archives served on loopback."""

import hashlib
import io
import json
import shutil
import sys
import tarfile
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from drilling import cells, entries, environment

from capdrill.core.errors import InputError
from capdrill.install.agents import install_agent
from capdrill.install.archive import asking_once, this_platform
from capdrill.sandbox.cache import InstallFailed
from capdrill.targets.acp_registry import target_file
from capdrill.targets.catalog import find_setup

STRANGERS = Path(__file__).parents[1] / "strangers"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPDRILL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def packed(tmp_path):
    def pack(kind):
        (folder := tmp_path / "content/bin").mkdir(parents=True)
        source = (STRANGERS / "spec_agent.py").read_text()
        (folder / "agent").write_text(f"#!{sys.executable}\n{source}")
        shutil.copy(STRANGERS / "spec_apis.py", folder)
        if kind == "bare":
            return folder / "agent"
        return Path(shutil.make_archive(tmp_path / "agent", kind, folder.parent))

    return pack


@pytest.fixture
def address(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def entry(folder, **distribution):
    agent = {"id": "acme", "name": "Acme", "version": "1.2.3", "license": "MIT"}
    (folder / "agent.json").write_text(json.dumps(agent | {"distribution": distribution}))
    return folder / "agent.json"


def setup_of(folder, text):
    (folder / "agent.yaml").write_text(text)
    return find_setup(str(folder / "agent.yaml"))


def installed(folder, program="bin/agent", platform=None, **archive):
    install = {"archive": {platform or this_platform(): {"program": program, **archive}}}
    text = json.dumps({"id": "a", "install": install, "acp": {"command": "agent"}})
    return install_agent(setup_of(folder, text).install, None)


@pytest.mark.wide
def test_an_entry_becomes_a_drilled_target_and_a_wrong_sum_is_refused(
    capdrill, tmp_path, packed, address
):
    sha256 = hashlib.sha256(packed("gztar").read_bytes()).hexdigest()
    build = {"archive": f"{address}/agent.tar.gz", "cmd": "./bin/agent", "sha256": sha256}
    builds = {"windows-x86_64": build | {"cmd": "bin\\agent.exe"}, this_platform(): build}
    file, out = tmp_path / "acme.yaml", tmp_path / "out"
    assert capdrill("from-registry", entry(tmp_path, binary=builds), "--out", file).returncode == 0
    assert "lacks the model endpoint" in file.read_text()
    file.write_text(file.read_text() + "env: {MODEL_URL: '${model_url}'}\n")

    run = ["run", file, "--row", "images", "--out", out]
    assert capdrill(*run, env=environment()).returncode == 0
    assert (entries(out)[0]["version"], cells(out)["images"]["value"]) == ("1.2.3", True)

    file.write_text(file.read_text().replace(sha256, "0" * 64))
    assert capdrill(*run[:-1], tmp_path / "wrong").returncode == 3
    assert f"sha256 is {sha256}, and not 000" in cells(tmp_path / "wrong")["images"]["reason"]

    assert capdrill("from-registry", tmp_path, "--out", file).returncode == 2
    assert "MODEL_URL" in file.read_text()


@pytest.mark.parametrize("kind", ["zip", "bztar", "xztar", "bare"])
def test_each_kind_of_archive_gives_a_program(tmp_path, packed, kind):
    found = installed(tmp_path, path=str(packed(kind).relative_to(tmp_path)))
    assert shutil.which("agent", path=found.path[0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"program": "agent"}, "no program agent. It holds: bin"),
        ({"platform": "windows-x86_64"}, "only for windows-x86_64"),
        ({"url": "/absent.zip"}, "HTTP 404"),
    ],
)
def test_an_archive_that_does_not_fit_is_named(tmp_path, packed, address, changes, message):
    packed("zip")
    with pytest.raises(InstallFailed, match=message):
        installed(tmp_path, **changes | {"url": address + changes.get("url", "/agent.zip")})


@pytest.mark.parametrize(
    ("kind", "package", "programs", "pinned", "program"),
    [
        ("npx", "@acme/cli@2.0.0", ["acme"], ("@acme/cli", "2.0.0"), "acme"),
        ("npx", "@acme/cli", ["other", "cli"], ("@acme/cli", "1.2.3"), "cli"),
        ("npx", "acme", [], ("acme", "1.2.3"), "acme"),
        ("uvx", "acme[acp]==2.0", [], ("acme[acp]", "2.0"), "acme"),
        ("uvx", "acme@2.0", [], ("acme", "2.0"), "acme"),
    ],
)
def test_a_package_keeps_its_pin_and_its_text(tmp_path, kind, package, programs, pinned, program):
    given = {"package": package, "args": ["--acp", "${x} #: 'y"], "env": {"LEVEL": "010"}}
    text = target_file(entry(tmp_path, **{kind: given}), None, lambda _: programs)
    setup = setup_of(tmp_path, text)
    assert (setup.install.main.name, setup.install.main.version) == pinned
    assert setup.launch.command == (program, "--acp", "$${x} #: 'y")
    assert (setup.config.env, setup.target.licence) == ({"LEVEL": "010"}, "MIT")
    assert ("a guess" in text) == (kind == "npx" and not programs)


@pytest.mark.parametrize(
    ("distribution", "message"),
    [
        ({"docker": {}}, "no npx, uvx or binary distribution"),
        ({"npx": {}}, r"distribution\.npx: 'package' is missing"),
        ({"uvx": {"package": "a>=1"}}, "expected a package and one exact version"),
        ({"binary": {"linux-x86_64": {"archive": "/etc/x", "cmd": "x"}}}, "http or https"),
        (
            {"binary": {"linux-x86_64": {"archive": "http://a", "cmd": "../x"}}},
            "inside the archive",
        ),
    ],
)
def test_a_bad_entry_is_refused_with_the_cause(tmp_path, distribution, message):
    with pytest.raises(InputError, match=message):
        target_file(entry(tmp_path, **distribution), None, lambda _: [])


def tar_of(folder, *entries):
    """A name with a target is a link."""
    with tarfile.open(folder / "odd.tar", "w") as archive:
        for name, target in entries:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = (tarfile.SYMTYPE if target else tarfile.REGTYPE), target
            archive.addfile(member)
    return "odd.tar"


def test_nothing_is_written_outside_and_links_inside_work(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    escapes = ([("../x", "")], [("up", str(outside)), ("up/x", "")], [("bin/agent", "/bin/sh")])
    for members in escapes:
        with pytest.raises(InstallFailed):
            installed(tmp_path, path=tar_of(tmp_path, *members))
    assert list(outside.iterdir()) == []
    found = installed(tmp_path, path=tar_of(tmp_path, ("bin/agent", "../real"), ("real", "")))
    assert shutil.which("agent", path=found.path[0])


@pytest.mark.parametrize("content", [b"", b"<html>Log in", b"PK\3\4broken", b"\x1f\x8b\x08broken"])
def test_what_is_no_archive_is_not_installed(tmp_path, content):
    (tmp_path / "odd").write_bytes(content)
    with pytest.raises(InstallFailed, match="cannot be unpacked"):
        installed(tmp_path, path="odd")


def test_an_archive_does_not_choose_what_is_mounted(tmp_path):
    (private := tmp_path / "private/run.sh").parent.mkdir()
    private.touch(0o755)
    (tmp_path / "odd").write_text(f"#!{private}\n")
    found = installed(tmp_path, path="odd")
    assert found.mounts == (found.folder,)


class Latest(BaseHTTPRequestHandler):
    """Serves whichever build is the newest, with an ETag if the server has `etags`."""

    def do_GET(self):
        etag = f'"{self.server.build}"'
        unchanged = self.headers["If-None-Match"] == etag
        self.send_response(304 if unchanged else 200)
        if self.server.etags:
            self.send_header("ETag", etag)
        self.end_headers()
        if not unchanged:
            self.server.sent.append(self.server.build)
            self.wfile.write(f"#!/bin/sh\n# {self.server.build}".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def latest():
    with ThreadingHTTPServer(("127.0.0.1", 0), Latest) as server:
        server.build, server.etags, server.sent = "monday", False, []
        server.url = f"http://127.0.0.1:{server.server_port}/latest"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def build_of(found):
    return (found.folder / "bin/agent").read_text().split()[-1]


@pytest.mark.parametrize("etags", [False, True])
def test_an_archive_without_a_digest_is_what_its_url_has_now(tmp_path, latest, etags):
    latest.etags = etags
    first = installed(tmp_path, url=latest.url)
    assert installed(tmp_path, url=latest.url) == first
    latest.build = "tuesday"
    assert build_of(installed(tmp_path, url=latest.url)) == "tuesday"


def test_within_a_run_an_archive_is_what_its_url_had_first(tmp_path, latest):
    with asking_once():
        installed(tmp_path, url=latest.url)
        latest.build = "tuesday"
        assert build_of(installed(tmp_path, url=latest.url)) == "monday"
    assert latest.sent == ["monday"]
    assert build_of(installed(tmp_path, url=latest.url)) == "tuesday"


def test_an_unchanged_archive_is_downloaded_again_only_once_it_is_pruned(tmp_path, latest):
    latest.etags = True
    installed(tmp_path, url=latest.url)
    installed(tmp_path, url=latest.url)
    assert latest.sent == ["monday"]
    shutil.rmtree(tmp_path / "cache/agents")
    assert build_of(installed(tmp_path, url=latest.url)) == "monday"


def test_an_archive_with_a_digest_needs_no_server_once_it_is_cached(tmp_path, latest):
    sha256 = hashlib.sha256(b"#!/bin/sh\n# monday").hexdigest()
    first = installed(tmp_path, url=latest.url, sha256=sha256)
    assert installed(tmp_path, url=latest.url, sha256=sha256) == first
    assert latest.sent == ["monday"]


def test_an_edited_archive_on_this_machine_is_unpacked_again(tmp_path):
    for build in ("one", "two"):
        (tmp_path / "agent").write_text(f"#!/bin/sh\n# {build}")
        assert build_of(installed(tmp_path, path="agent")) == build


def zip_of_zeros(path, size):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bin/agent", bytes(size))


def swollen(path, how, size):
    """Writes an archive of a few kilobytes that holds `size` bytes."""
    if how == "zip":
        return zip_of_zeros(path, size)
    with tarfile.open(path, "w:gz") as archive:

        def add(name, content=b"", **fields):
            member = tarfile.TarInfo(name)
            for field, value in (fields | {"size": len(content)}).items():
                setattr(member, field, value)
            archive.addfile(member, io.BytesIO(content))

        add("bin/agent", bytes(size // 100))
        if how == "file":
            add("large", bytes(size))
        elif how == "header":
            add("odd", pax_headers={"comment": "x" * size})
        elif how == "hard links":
            for number in range(100):
                add(str(number), type=tarfile.LNKTYPE, linkname="bin/agent")
        else:
            for number in range(size // 4096):
                add(str(number))


@pytest.mark.parametrize("how", ["zip", "file", "header", "hard links", "empty files"])
def test_an_archive_that_swells_is_refused_and_leaves_nothing(tmp_path, monkeypatch, how):
    monkeypatch.setattr("capdrill.install.unpack.ALWAYS_ALLOWED_BYTES", 10**6)
    swollen(tmp_path / "small", how, 10**5)
    assert installed(tmp_path, path="small").folder
    kept = sorted(tmp_path.glob("cache/agents/*_*"))
    swollen(tmp_path / "large", how, 2 * 10**6)
    with pytest.raises(InputError, match="too large"):
        installed(tmp_path, path="large")
    assert sorted(tmp_path.glob("cache/agents/*_*")) == kept


@pytest.mark.sandbox
def test_a_run_with_an_archive_past_the_limit_is_bad_input(tmp_path, capdrill):
    zip_of_zeros(tmp_path / "agent.zip", 60 * 10**6)
    install = {"archive": {this_platform(): {"program": "bin/agent", "path": "agent.zip"}}}
    target = tmp_path / "agent.yaml"
    target.write_text(json.dumps({"id": "a", "install": install, "acp": {"command": "agent"}}))
    done = capdrill("run", "fake:honest", target, "--row=images", "--out", tmp_path / "out")
    assert done.returncode == 2, done.stderr
    assert "50 times its size or to 50 MB" in " ".join(done.stderr.split())
