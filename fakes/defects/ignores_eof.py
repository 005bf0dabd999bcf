"""It lives on when its input closes."""

import signal
import sys

from capdrill.fakes.engine.acp import AcpAgent
from capdrill.fakes.engine.defects import is_on

SURFACES = ("acp", "acp2")
SHOWS = {"exits_on_eof": False}


class IgnoresEof(AcpAgent):
    def shut_down(self):
        try:
            # A signal raises SystemExit, which it does obey.
            while is_on("ignores-eof") and not sys.exception():
                signal.pause()
        finally:
            super().shut_down()
