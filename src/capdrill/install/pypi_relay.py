"""An index on a sandbox's loopback, which passes on the pages and files of the user's own.

It fetches only what those pages list. No login or address of the user's gets inside.
"""

import contextlib
import json
import re
import secrets
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from pypi_simple import DistributionPackage

from capdrill.core.jsondata import Json
from capdrill.install.pypi_index import Index
from capdrill.sandbox.cache import InstallFailed, cache_dir

_PAGE = re.compile(r"/simple/([A-Za-z0-9][\w.-]*)/")


class IndexRelay(ThreadingHTTPServer):
    def __init__(self, index: Index, listener: socket.socket, scratch: Path) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener.dup()
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/simple"
        # The client can only say that the relay failed. This says why.
        self.failure: InstallFailed | None = None
        self.requests: set[object] = set()
        self._index, self._scratch = index, scratch
        # A path that a page offered -> the address behind it, and its SHA-256.
        self._offered: dict[str, tuple[str, str | None]] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def page(self, project: str) -> bytes | None:
        files = [self._offer(file) for file in self._index.files(project)]
        page = {"meta": {"api-version": "1.0"}, "name": project, "files": files}
        return json.dumps(page).encode() if files else None

    def file(self, path: str) -> Path | None:
        """Kept for later installs if its hash is known. Nothing inside can write to that store."""
        if path not in self._offered:
            return None
        url, sha256 = self._offered[path]
        sha256 = sha256 if re.fullmatch(r"[0-9a-fA-F]{64}", sha256 or "") else None
        kept = cache_dir() / "downloads/pypi" / sha256 if sha256 else None
        if kept and kept.is_file():
            return kept
        draft = self._scratch / secrets.token_hex(8)
        self._index.download(url, draft, sha256)
        if not kept:
            return draft
        kept.parent.mkdir(exist_ok=True)
        return draft.replace(kept)

    def _offer(self, file: DistributionPackage) -> dict[str, Json]:
        path = f"/files/{secrets.token_hex(8)}/{file.filename}"
        self._offered[path] = file.url, file.digests.get("sha256")
        if file.has_metadata:
            sha256 = (file.metadata_digests or {}).get("sha256")
            self._offered[f"{path}.metadata"] = file.metadata_url, sha256
        listed = {
            "filename": file.filename,
            "url": quote(path),
            "hashes": file.digests,
            "requires-python": file.requires_python,
            "yanked": file.is_yanked,
            "core-metadata": bool(file.has_metadata),
            "upload-time": file.upload_time and file.upload_time.isoformat(),
        }
        return {key: value for key, value in listed.items() if value is not None}


class _Handler(BaseHTTPRequestHandler):
    server: IndexRelay

    def do_GET(self) -> None:
        self.server.requests.add(self)
        try:
            with contextlib.suppress(ConnectionError):
                self._answer(unquote(self.path))
        except (InstallFailed, OSError) as error:
            self.server.failure = InstallFailed(getattr(error, "strerror", None) or error)
            self.send_error(424)  # not a 5xx: the index has been asked again already
        finally:
            self.server.requests.discard(self)

    do_HEAD = do_GET

    def _answer(self, path: str) -> None:
        if (project := _PAGE.fullmatch(path)) and (page := self.server.page(project[1])):
            if self._begin("application/vnd.pypi.simple.v1+json", len(page)):
                self.wfile.write(page)
        elif file := self.server.file(path):
            if self._begin("application/octet-stream", file.stat().st_size):
                with file.open("rb") as content:
                    shutil.copyfileobj(content, self.wfile, 2**20)
        else:
            self.send_error(404)

    def _begin(self, content_type: str, length: int) -> bool:
        """Whether a body is to follow."""
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        return self.command == "GET"

    def log_message(self, *_: object) -> None:
        pass
