"""A bound on the time that reading one file may take, whichever parser is slow on it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from capdrill.core.errors import InputError
from capdrill.core.limits import READING_SECONDS


class _OutOfTime(BaseException):
    """This is no Exception, so that no parser takes it for a fault of its input and goes on."""


@contextmanager
def time_limit(path: Path, seconds: float = READING_SECONDS) -> Iterator[None]:
    """The limit is of processor time, so a busy machine refuses no file that an idle one reads."""
    is_limited_already = signal.getitimer(signal.ITIMER_VIRTUAL)[0] > 0
    if is_limited_already or threading.current_thread() is not threading.main_thread():
        yield  # only the main thread gets signals
        return
    earlier = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    except _OutOfTime:
        raise InputError(f"{path}: it takes more than {seconds:g} seconds to read") from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def _give_up(*_: object) -> NoReturn:
    raise _OutOfTime
