"""Unpacks a stranger's zip or tar on the host.

tarfile's own filter is absent from some Pythons, and links get past it in others. So all files and
folders are made before the first link, and nothing is ever written through one.
"""

import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from capdrill.core.errors import InputError

# Programs pack to about a third of their size, and the largest agents take under 1 GB.
MOST_GROWTH = 50
ALWAYS_ALLOWED_BYTES = 50 * 10**6
MOST_BYTES = 8 * 10**9
# What an entry takes on a disk, however empty it is.
ENTRY_BYTES = 4096

FAULTS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)


class TooLarge(InputError):
    def __init__(self) -> None:
        super().__init__(
            f"its archive is too large. One may unpack to {MOST_GROWTH} times its size or to "
            f"{ALWAYS_ALLOWED_BYTES // 10**6} MB, and never to over {MOST_BYTES // 10**9} GB"
        )


class ArchiveMember(NamedTuple):
    name: str
    mode: int
    # Neither of these makes it a folder.
    content: IO[bytes] | None = None
    link: str = ""


def unpack(packed: Path, folder: Path, program: Path) -> None:
    """Raises TooLarge, or ValueError with the cause."""
    room = min(max(MOST_GROWTH * packed.stat().st_size, ALWAYS_ALLOWED_BYTES), MOST_BYTES)
    try:
        with packed.open("rb") as file:
            opening = file.read(4)
        if opening.startswith((b"\x7fELF", b"#!", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")):
            program.parent.mkdir(parents=True, exist_ok=True)
            packed.rename(program)
        elif opening == b"PK\3\4":
            _write(_from_zip(packed), folder, room)
        else:
            _write(_from_tar(packed, room), folder, room)
    except (*FAULTS, RuntimeError, KeyError) as error:
        raise ValueError(error) from None


def _from_zip(packed: Path) -> Iterator[ArchiveMember]:
    with zipfile.ZipFile(packed) as archive:
        for each in archive.infolist():
            mode = each.external_attr >> 16
            if stat.S_ISLNK(mode):
                yield ArchiveMember(
                    each.filename, mode, link=archive.open(each).read(ENTRY_BYTES).decode()
                )
            else:
                yield ArchiveMember(
                    each.filename, mode, None if each.is_dir() else archive.open(each)
                )


def _from_tar(packed: Path, room: int) -> Iterator[ArchiveMember]:
    class Header(tarfile.TarInfo):
        """tarfile reads long names and skipped entries by itself. This is its hook for each."""

        def _proc_member(self, archive: tarfile.TarFile) -> object:
            if self.offset + self.size > room:
                raise TooLarge
            return super()._proc_member(archive)  # type: ignore[misc]

    try:
        archive = tarfile.open(packed, tarinfo=Header)  # noqa: SIM115 - it is entered below
    except tarfile.ReadError:
        raise ValueError("it is neither a zip, a tar nor a program") from None
    with archive:
        for each in archive:
            if each.issym():
                yield ArchiveMember(each.name, each.mode, link=each.linkname)
            elif each.isfile() or each.islnk() or each.isdir():
                yield ArchiveMember(each.name, each.mode, archive.extractfile(each))


def _write(entries: Iterable[ArchiveMember], folder: Path, room: int) -> None:
    def take(size: int) -> None:
        nonlocal room
        if (room := room - size) < 0:
            raise TooLarge

    links = {}
    for entry in entries:
        take(ENTRY_BYTES)
        name = PurePosixPath(entry.name)
        if name.is_absolute() or ".." in name.parts:
            raise ValueError(f"{entry.name} leads out of it")
        path = folder / name
        (path.parent if entry.content or entry.link else path).mkdir(parents=True, exist_ok=True)
        if entry.link:
            links[path] = entry.link
        elif entry.content:
            with entry.content, path.open("wb") as file:
                while chunk := entry.content.read(2**20):
                    take(len(chunk))
                    file.write(chunk)
            path.chmod(0o755 if entry.mode & 0o100 else 0o644)
    for path, target in links.items():
        path.symlink_to(target)
