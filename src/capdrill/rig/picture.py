"""A small PNG that can be recognised in a request, even after the agent has re-encoded it."""

import base64
import binascii
import secrets
import struct
import zlib
from pathlib import Path

from capdrill.core.turn import Turn
from capdrill.system.confined import write_within

SIDE = 64
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"RIFF", b"GIF8")


def draw(path: Path) -> Path:
    """`path` lies in the sandbox's top folder."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = b"".join(b"\0" + secrets.token_bytes(3) * SIDE for _ in range(SIDE))
    header = struct.pack(">IIBBBBB", SIDE, SIDE, 8, 2, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    write_within(path.parent, path, b"\x89PNG\r\n\x1a\n" + chunks)
    return path


def pictures_in(turn: Turn) -> set[bytes]:
    """Pictures whose bytes are in the turn's request. An address or an empty block is none."""
    found = set()
    for image in turn.request.images:
        try:
            data = base64.urlsafe_b64decode(image + "==")
        except (binascii.Error, ValueError):
            continue
        if data.startswith(_SIGNATURES) and len(data) > SIDE:
            found.add(data)
    return found
