"""Unpacks a stranger's zip or tar on the host.

tarfile's own filter is absent from some Pythons, and links get past it in others. So all files and
folders are made before the first link, and nothing is ever written through one.
"""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

FAULTS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)


class Entry(NamedTuple):
    name: str
    mode: int
    # Neither of these makes it a folder.
    content: IO[bytes] | None = None
    link: str = ""


def unpack(packed: Path, folder: Path, program: Path) -> None:
    """Raises ValueError with the cause."""
    try:
        with packed.open("rb") as file:
            opening = file.read(4)
        if opening.startswith((b"\x7fELF", b"#!", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")):
            program.parent.mkdir(parents=True, exist_ok=True)
            packed.rename(program)
        elif opening == b"PK\3\4":
            _write(_from_zip(packed), folder)
        elif opening and tarfile.is_tarfile(packed):
            _write(_from_tar(packed), folder)
        else:
            raise ValueError("it is neither a zip, a tar nor a program")
    except (*FAULTS, RuntimeError, KeyError) as error:
        raise ValueError(error) from None


def _from_zip(packed: Path) -> Iterator[Entry]:
    with zipfile.ZipFile(packed) as archive:
        for each in archive.infolist():
            mode = each.external_attr >> 16
            if stat.S_ISLNK(mode):
                yield Entry(each.filename, mode, link=archive.read(each).decode())
            else:
                yield Entry(each.filename, mode, None if each.is_dir() else archive.open(each))


def _from_tar(packed: Path) -> Iterator[Entry]:
    with tarfile.open(packed) as archive:
        for each in archive:
            if each.issym():
                yield Entry(each.name, each.mode, link=each.linkname)
            elif each.isfile() or each.islnk() or each.isdir():
                yield Entry(each.name, each.mode, archive.extractfile(each))


def _write(entries: Iterable[Entry], folder: Path) -> None:
    links = {}
    for entry in entries:
        name = PurePosixPath(entry.name)
        if name.is_absolute() or ".." in name.parts:
            raise ValueError(f"{entry.name} leads out of it")
        path = folder / name
        (path.parent if entry.content or entry.link else path).mkdir(parents=True, exist_ok=True)
        if entry.link:
            links[path] = entry.link
        elif entry.content:
            with entry.content, path.open("wb") as file:
                shutil.copyfileobj(entry.content, file)
            path.chmod(0o755 if entry.mode & 0o100 else 0o644)
    for path, target in links.items():
        path.symlink_to(target)
