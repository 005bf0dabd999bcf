"""Installing and bisecting, against an npm registry of the test's own on loopback."""

import contextlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from drilling import (
    RUN,
    cells,
    descendants,
    entries,
    environment,
    is_alive,
    started,
    values,
    wait_for,
    wrapped_fake,
)

from capdrill.system import runtimes
from capdrill.system.cache import cache_dir

BREAK_IMAGES = """sed -i 's/"defects": \\[\\]/"defects": ["drops-images"]/' "$HOME"/.fake/*.json"""
# What each version does before it plays the honest fake. None: its download is missing.
VERSIONS = {"1.0.0": "", "1.1.0-beta.1": "", "1.1.0": BREAK_IMAGES, "1.2.0": None}
VERSIONS["1.10.0"] = BREAK_IMAGES


def manifest(version):
    return {"name": "agent", "version": version, "bin": {"agent": "agent.sh"}}


class Registry(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.downloads, self.may_answer = [], threading.Event()
        self.may_answer.set()
        install = {"npm": ["agent@1.0.0"], "engine": {"name": "core", "package": "agent"}}
        self.target = wrapped_fake(folder / "t", install=install, acp={"command": ["agent"]})
        self.cache = folder / "cache"
        self.cache.mkdir()
        (self.cache / "runtimes").symlink_to(cache_dir() / "runtimes")
        self.env = environment(
            CAPDRILL_CACHE=self.cache, npm_config_registry=self.url, npm_config_noproxy="127.0.0.1"
        )

    def run(self, out):
        return [self.target, "--row", "images", "--out", self.folder / out]

    def answer(self, path):
        if path == "/agent":
            tarballs = {v: {"dist": {"tarball": f"{self.url}/{v}.tgz"}} for v in VERSIONS}
            versions = {v: manifest(v) | tarballs[v] for v in VERSIONS}
            tags = {"latest": "1.10.0"}
            return json.dumps({"name": "agent", "dist-tags": tags, "versions": versions}).encode()
        version = path[1:].removesuffix(".tgz")
        if VERSIONS.get(version) is None:
            return None
        self.downloads.append(version)
        self.may_answer.wait()
        package, archive = self.folder / version, io.BytesIO()
        wrapped_fake(package, VERSIONS[version])
        (package / "package.json").write_text(json.dumps(manifest(version)))
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            tar.add(package, "package")
        return archive.getvalue()

    def go_down(self):
        self.may_answer.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.answer(self.path)
        with contextlib.suppress(ConnectionError):
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body or b"{}")

    def log_message(self, *_):
        pass


@pytest.fixture
def registry(tmp_path):
    runtimes.node()
    runtimes.bubblewrap()
    (cache_dir() / "runtimes").mkdir(parents=True, exist_ok=True)
    server = Registry(tmp_path)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    yield server
    server.go_down()


def test_two_runs_share_one_install_which_then_needs_no_registry(registry, capdrill, tmp_path):
    with (
        started([*RUN, *registry.run("a")], env=registry.env) as first,
        started([*RUN, *registry.run("b")], env=registry.env) as second,
    ):
        said = first.communicate()[1] + second.communicate()[1]
    assert values(tmp_path / "a") == values(tmp_path / "b") == {"images": True}, said
    assert (said.count("Installing agent 1.0.0"), registry.downloads) == (1, ["1.0.0"])
    listed = json.loads(capdrill("targets", registry.target, "--json", env=registry.env).stdout)
    assert listed["targets"][0]["surfaces"]["acp"]["state"] == "cached"

    registry.go_down()
    (script,) = {path.resolve() for path in registry.cache.glob("agents/*/node_modules/*/agent.sh")}
    script.write_text(script.read_text().replace("exec", f"{BREAK_IMAGES}\nexec"))
    capdrill("run", *registry.run("a"), "--reuse", tmp_path / "a", env=registry.env)
    assert values(tmp_path / "a") == {"images": False}, "an edited install must not be reused"


def test_a_registry_that_is_down_makes_cells_unknown(registry, capdrill, tmp_path):
    registry.go_down()
    done = capdrill("run", f"{registry.target}@1.0.0", *registry.run("o")[1:], env=registry.env)
    assert done.returncode == 3
    assert "could not be installed" in cells(tmp_path / "o")["images"]["reason"]


def test_a_version_that_was_never_published_is_bad_input(registry, capdrill):
    done = capdrill("run", f"{registry.target}@7.7.7", *registry.run("o")[1:], env=registry.env)
    assert (done.returncode, "agent has no version 7.7.7" in done.stderr) == (2, True)


def test_an_install_that_was_killed_is_done_again(registry, capdrill, tmp_path):
    registry.may_answer.clear()
    env = registry.env | {"TMPDIR": str(tmp_path)}
    with started([*RUN, *registry.run("o")], env=env) as run:
        wait_for(lambda: registry.downloads)
        clients = descendants(run.pid)
        run.kill()
    assert clients
    wait_for(lambda: not any(map(is_alive, clients)), seconds=20)
    (half_built,) = registry.cache.glob("agents/*_*")

    registry.may_answer.set()
    assert capdrill("run", *registry.run("o"), env=env).returncode == 0
    assert not half_built.exists()


def test_bisect_names_the_first_bad_version_and_those_it_skipped(registry, capdrill, tmp_path):
    ends = ["--good", "1.0.0", "--bad", "latest", "--out", tmp_path / "o"]
    done = capdrill("bisect", registry.target, "images", *ends, env=registry.env)
    assert done.returncode == 0, done.stderr
    assert "last good  1.0.0 (core 1.0.0): yes" in done.stdout
    assert "first bad  1.1.0 (core 1.1.0): no" in done.stdout
    assert "skipped    1.2.0: agent 1.2.0 could not be installed" in done.stdout
    assert "1.1.0-beta.1" not in registry.downloads
    assert list(entries(tmp_path / "o/1.1.0")[0]["cells"]) == ["images"]

    ends[1] = "1.1.0"
    done = capdrill("bisect", registry.target, "images", *ends, env=registry.env)
    assert (done.returncode, "do not differ" in done.stderr) == (2, True)
