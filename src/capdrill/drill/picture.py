"""A small PNG that can be recognised in a request, even after the agent has re-encoded it."""

import secrets
import struct
import zlib
from pathlib import Path

from capdrill.sandbox.confined import write_within

SIDE = 64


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
