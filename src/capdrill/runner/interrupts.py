"""Ctrl-C, SIGTERM and a hang-up all end a run in order."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator

# `timeout` signals a process and then its group, and people press the keys twice.
GRACE_SECONDS = 10


class Interrupts:
    def __init__(self) -> None:
        self._quiet_until = 0.0

    def hold(self) -> None:
        """What was observed is being written, which is quick and must not be cut short."""
        self._quiet_until = time.monotonic() + GRACE_SECONDS

    def arrived(self, *_: object) -> None:
        if time.monotonic() >= self._quiet_until:
            self.hold()
            raise KeyboardInterrupt

    def again(self) -> None:
        """Python drops an exception that is raised in a finalizer, so the signal is sent anew."""
        self._quiet_until = 0.0
        main = threading.get_ident()
        threading.Timer(0.05, signal.pthread_kill, (main, signal.SIGINT)).start()


@contextlib.contextmanager
def orderly_interrupts() -> Iterator[Interrupts]:
    interrupts, numbers = Interrupts(), [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, interrupts.arrived) for number in numbers}
    report = sys.unraisablehook
    sys.unraisablehook = lambda lost: (
        interrupts.again() if lost.exc_type is KeyboardInterrupt else report(lost)
    )
    try:
        yield interrupts
    finally:
        sys.unraisablehook = report
        for number, handler in before.items():
            signal.signal(number, handler)
