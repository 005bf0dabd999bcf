"""Keeps a page small. What a reader has to open first is packed, and the script unpacks it."""

import zlib
from base64 import b64encode

from markupsafe import Markup

# Up to here, parts stay as they are, so that a small page can be searched as a file.
PLAIN_BYTES = 1_200_000


class Bundle:
    """HTML that knows, while it grows, how large it will be in the page."""

    def __init__(self, html: str = "") -> None:
        self.parts: list[str] = []
        self._packer, self._packed = zlib.compressobj(9), bytearray()
        self.add(html)

    def add(self, html: str) -> None:
        self.parts.append(html)
        self._packed += self._packer.compress(html.encode()) + self._packer.flush(zlib.Z_SYNC_FLUSH)

    @property
    def size(self) -> int:
        return len(self._packed) * 4 // 3

    def finish(self) -> str:
        return b64encode(self._packed + self._packer.flush()).decode()


class Packer:
    def __init__(self) -> None:
        self.plain_left = PLAIN_BYTES
        # The bytes of all that it has given out.
        self.spent = 0

    def fold(self, content: Markup | Bundle) -> Markup:
        bundle = content if isinstance(content, Bundle) else Bundle(content)
        html = "".join(bundle.parts)
        if (size := len(html.encode())) <= self.plain_left:
            self.plain_left -= size
        else:
            html = f'<div data-packed="{bundle.finish()}"></div>'
            size = len(html)
        self.spent += size
        return Markup(html)
