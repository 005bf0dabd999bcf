"""An agent that comes as an archive or a bare program. Nothing in it runs here."""

import hashlib
import platform
import shutil
from pathlib import Path

from capdrill.core.untrusted import one_line
from capdrill.install.spec import Archive, Install
from capdrill.install.unpack import unpack
from capdrill.sandbox.cache import InstallFailed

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


def identity(archive: Archive) -> tuple[str, ...]:
    """A file on this machine may change under its name."""
    content = "" if _is_url(archive) else _sha256(Path(archive.source))
    return archive.source, archive.sha256, archive.program, content


def provide(archive: Archive, folder: Path) -> None:
    packed, program = folder.with_name(f"{folder.name}.download"), folder / archive.program
    try:
        _fetch(archive, packed)
        if archive.sha256 not in ("", found := _sha256(packed)):
            raise InstallFailed(f"its archive's sha256 is {found}, and not {archive.sha256}")
        unpack(packed, folder, program)
    except ValueError as error:
        raise InstallFailed(f"its archive cannot be unpacked: {one_line(str(error))}") from None
    finally:
        packed.unlink(missing_ok=True)
    if not (program.is_file() and program.resolve().is_relative_to(folder)):
        held = one_line(", ".join(sorted(path.name for path in folder.iterdir())))
        raise InstallFailed(f"its archive has no program {archive.program}. It holds: {held}")
    program.chmod(0o755)


def _is_url(archive: Archive) -> bool:
    return archive.source.startswith(("http://", "https://"))


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InstallFailed(f"its archive {path.name} cannot be read: {error.strerror}") from None


def _fetch(archive: Archive, to: Path) -> None:
    import requests  # slow to import
    import urllib3

    if not _is_url(archive):
        shutil.copyfile(archive.source, to)
        return
    try:
        # A server that marks a .tar.gz as encoded would otherwise get it unpacked on the way.
        url, headers = archive.source, {"Accept-Encoding": "identity"}
        with requests.get(url, headers=headers, stream=True, timeout=SILENT_SECONDS) as got:
            if not got.ok:
                raise InstallFailed(f"its archive cannot be fetched: HTTP {got.status_code}")
            with to.open("wb") as file:
                shutil.copyfileobj(got.raw, file)
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise InstallFailed(f"its archive cannot be fetched: {type(error).__name__}") from None
