"""An npm registry on loopback, whose one package plays the honest fake."""

import contextlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from drilling import (
    environment,
    wrapped_fake,
)

from capdrill.sandbox import runtimes
from capdrill.sandbox.cache import cache_dir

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

    def __enter__(self):
        runtimes.node()
        runtimes.bubblewrap()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.go_down()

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
