"""An agent that comes as an archive or a bare program. Nothing in it runs here."""

import contextlib
import hashlib
import json
import os
import platform
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.writing import write_atomically
from capdrill.core.untrusted import one_line
from capdrill.install.spec import Archive, Install
from capdrill.install.unpack import MOST_BYTES, TooLarge, unpack
from capdrill.sandbox import cache
from capdrill.sandbox.cache import InstallFailed
from capdrill.sandbox.holds import holding
from capdrill.sandbox.scratch import scratch_folder

_SERVED = "CAPDRILL_SERVED_ARCHIVES"
SILENT_SECONDS = 60

_MACHINES = {"amd64": "x86_64", "x64": "x86_64", "arm64": "aarch64"}


def platform_name(text: str) -> str:
    """As the ACP registry spells it."""
    system, _, machine = text.strip().lower().partition("-")
    return f"{'darwin' if system == 'macos' else system}-{_MACHINES.get(machine, machine)}"


def this_platform() -> str:
    return platform_name(f"{platform.system()}-{platform.machine()}")


def for_this_machine(install: Install) -> Archive:
    here = this_platform()
    for archive in install.archives:
        if archive.platform == here:
            return archive
    others = ", ".join(archive.platform for archive in install.archives)
    raise InstallFailed(f"it has no archive for {here}, only for {others}")


@contextlib.contextmanager
def asking_once() -> Iterator[None]:
    """Until this ends, an address stands for what it served first, also in child processes."""
    os.environ[_SERVED] = "{}"
    try:
        yield
    finally:
        del os.environ[_SERVED]


def _served() -> dict[str, str]:
    return dict(json.loads(os.environ.get(_SERVED, "{}")))


def _address_key(archive: Archive) -> str:
    """An address may hold a login, which must not get into the environment."""
    return hashlib.sha256(archive.source.encode()).hexdigest()


def local_sha256(archive: Archive) -> str:
    """The digest of its content, as far as that is known without asking a server."""
    if not _is_url(archive):
        return _sha256(Path(archive.source))
    return archive.sha256 or _served().get(_address_key(archive), "")


@contextlib.contextmanager
def as_it_is_now(archive: Archive, is_cached: Callable[[str], bool]) -> Iterator[Archive]:
    """The archive with its digest, since one that states none may change under its name.

    A server is spared the download if it says that the content is still that of a cached digest.
    """
    if known := local_sha256(archive):
        _require(archive, known)
        yield replace(archive, sha256=known)
        return
    note, etag, sha256 = cache.entry("etags", "archive", archive.source), "", ""
    with contextlib.suppress(OSError, ValueError):
        etag, sha256 = json.loads(note.read_bytes())
    cache.require_cache()
    with holding(cache.downloads_dir()), scratch_folder(cache.downloads_dir(), "archive-") as at:
        packed, key = at / "archive", _address_key(archive)
        etag = _download(archive.source, packed, etag if sha256 and is_cached(sha256) else "")
        if packed.exists():
            archive, sha256 = replace(archive, source=str(packed)), _sha256(packed)
            with contextlib.suppress(OSError, InputError):
                write_atomically(note, json.dumps([etag, sha256]))
        if _SERVED in os.environ:
            os.environ[_SERVED] = json.dumps(_served() | {key: sha256})
        yield replace(archive, sha256=sha256)


def provide(archive: Archive, folder: Path) -> None:
    packed, program = folder.with_name(f"{folder.name}.download"), folder / archive.program
    try:
        if _is_url(archive):
            _download(archive.source, packed)
        else:
            shutil.copyfile(archive.source, packed)
        _require(archive, _sha256(packed))
        unpack(packed, folder, program)
    except ValueError as error:
        raise InstallFailed(f"its archive cannot be unpacked: {one_line(str(error))}") from None
    finally:
        packed.unlink(missing_ok=True)
    if not (program.is_file() and program.resolve().is_relative_to(folder)):
        held = one_line(", ".join(sorted(path.name for path in folder.iterdir())))
        raise InstallFailed(f"its archive has no program {archive.program}. It holds: {held}")
    program.chmod(0o755)


def _require(archive: Archive, found: str) -> None:
    if archive.sha256 not in ("", found):
        raise InstallFailed(f"its archive's sha256 is {found}, and not {archive.sha256}")


def _is_url(archive: Archive) -> bool:
    return archive.source.startswith(("http://", "https://"))


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InstallFailed(f"its archive {path.name} cannot be read: {error.strerror}") from None


def _download(url: str, to: Path, etag: str = "") -> str:
    """Returns the server's ETag. Nothing is written if that is still `etag`."""
    import requests  # slow to import
    import urllib3

    # A server that marks a .tar.gz as encoded would otherwise get it unpacked on the way.
    headers = {"Accept-Encoding": "identity"} | ({"If-None-Match": etag} if etag else {})
    try:
        with requests.get(url, headers=headers, stream=True, timeout=SILENT_SECONDS) as got:
            if etag and got.status_code == HTTPStatus.NOT_MODIFIED:
                return etag
            if not got.ok:
                raise InstallFailed(f"its archive cannot be fetched: HTTP {got.status_code}")
            with to.open("wb") as file:
                while chunk := got.raw.read(2**20):
                    file.write(chunk)
                    if file.tell() > MOST_BYTES:
                        raise TooLarge
            return got.headers.get("ETag", "")
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise InstallFailed(f"its archive cannot be fetched: {type(error).__name__}") from None
