"""An npm registry on loopback, whose package `agent` plays the honest fake."""

import contextlib
import io
import json
import shlex
import tarfile
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from drilling import (
    environment,
    wrapped_fake,
)

from capdrill.sandbox import runtimes
from capdrill.sandbox.cache import cache_dir
from capdrill.targets.gateway import find_gateway
from capdrill.truth.versions import order

BREAK_IMAGES = """sed -i 's/"defects": \\[\\]/"defects": ["drops-images"]/' "$HOME"/.fake/*.json"""
# What each version does before it plays the honest fake. None: its download is missing.
VERSIONS = {"1.0.0": "", "1.1.0-beta.1": "", "1.1.0": BREAK_IMAGES, "1.2.0": None}
VERSIONS["1.10.0"] = BREAK_IMAGES

Release = namedtuple("Release", "manifest does time")


class Registry(ThreadingHTTPServer):
    """`versions` is like VERSIONS. `times` and `dependencies` are by version, and may have gaps.

    `install` is laid over the target file's. `publish` adds a version, of any package, at any time.
    """

    def __init__(self, folder, versions=VERSIONS, times=None, dependencies=None, install=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.packages, self.asked = {}, []
        # The token that it wants, and how many of the next requests it is too busy for.
        self.token, self.busy_for = None, 0
        for version, does in versions.items():
            needs = (dependencies or {}).get(version, {})
            self.publish(version, does, (times or {}).get(version), dependencies=needs)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.downloads, self.may_answer = [], threading.Event()
        self.may_answer.set()
        usual = {"npm": ["agent@1.0.0"], "engine": {"name": "core", "package": "agent"}}
        install = usual | (install or {})
        self.target = wrapped_fake(folder / "t", install=install, acp={"command": ["agent"]})
        self.cache = folder / "cache"
        self.cache.mkdir()
        (self.cache / "runtimes").symlink_to(cache_dir() / "runtimes")
        self.settings = {
            "CAPDRILL_CACHE": str(self.cache),
            "npm_config_registry": self.url,
            "npm_config_noproxy": "127.0.0.1",
        }
        self.env = environment(**self.settings)

    def __enter__(self):
        runtimes.node()
        runtimes.bubblewrap()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.go_down()

    def run(self, out):
        return [self.target, "--row", "images", "--out", self.folder / out]

    def publish(self, version, does="", time=None, name="agent", **fields):
        """`time` is a day or a whole time, and `fields` go into its package.json."""
        program = {"bin": {"agent": "agent.sh"}} if name == "agent" else {}
        manifest = {"name": name, "version": version} | program | fields
        time = f"{time}T12:00:00.000Z" if time and "T" not in time else time
        self.packages.setdefault(name, {})[version] = Release(manifest, does, time)

    def gateway(self, defects):
        """The file of the gateway `relay`. Each version is the fake relay, with any defect."""
        fake = find_gateway("fake:relay").setup
        relay = shlex.join(fake.launch.command[:-1])
        for version, defect in defects.items():
            does = f'exec {relay} "$AGENT" {defect}'
            self.publish(version, does, name="relay", bin={"relay": "agent.sh"})
        file = {"id": "relay", "behind": "acp", "acp": {"command": ["relay"]}, "lacks": ["usage"]}
        file |= {"install": {"npm": ["relay@1.0.0"]}, "env": {"AGENT": "${agent.command}"}}
        path = self.folder / "relay.yaml"
        path.write_text(json.dumps(file | {"mounts": list(map(str, fake.mounts))}))
        return path

    def answer(self, path):
        name, _, version = unquote(path[1:]).removesuffix(".tgz").partition("/-/")
        if not version:
            self.asked.append(name)
            return json.dumps(self.page(name)).encode() if name in self.packages else None
        release = self.packages[name][version]
        if release.does is None:
            return None
        self.downloads.append(version if name == "agent" else f"{name}@{version}")
        self.may_answer.wait()
        package, archive = self.folder / f"{name}-{version}", io.BytesIO()
        wrapped_fake(package, release.does)
        (package / "package.json").write_text(json.dumps(release.manifest))
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            tar.add(package, "package")
        return archive.getvalue()

    def page(self, name):
        releases = self.packages[name]
        versions = {
            version: release.manifest | {"dist": {"tarball": f"{self.url}/{name}/-/{version}.tgz"}}
            for version, release in releases.items()
        }
        latest = max(releases, key=lambda version: ("-" not in version, order(version)))
        times = {version: release.time for version, release in releases.items() if release.time}
        page = {"name": name, "dist-tags": {"latest": latest}, "versions": versions}
        return page | ({"time": times} if times else {})

    def go_down(self):
        self.may_answer.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.busy_for:
            self.server.busy_for -= 1
            return self.send_error(429)
        if self.server.token and self.headers["Authorization"] != f"Bearer {self.server.token}":
            return self.send_error(401)
        body = self.server.answer(self.path)
        with contextlib.suppress(ConnectionError):
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body or b"{}")

    def log_message(self, *_):
        pass
