"""HTTP on a socket, served by one event loop that runs beside the drills."""

import asyncio
import socket
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from capdrill.core import limits

T = TypeVar("T")
# `cache` alone would let two threads each make a loop.
_FIRST_USE = threading.Lock()


@contextmanager
def serving(listener: socket.socket, handle: Handler) -> Iterator[None]:
    """Every request goes to `handle`, whatever its method and path."""

    async def start() -> web.AppRunner:
        app = web.Application(client_max_size=limits.REQUEST_BYTES)
        app.router.add_route("*", "/{path:.*}", handle)
        # Without handler_cancellation, an agent that hangs up goes unseen.
        runner = web.AppRunner(
            app, handler_cancellation=True, access_log=None, shutdown_timeout=0.01
        )
        await runner.setup()
        await web.SockSite(runner, listener).start()
        return runner

    runner = _in_loop(start())
    try:
        yield
    finally:
        _in_loop(runner.cleanup())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model-server", daemon=True).start()
    return loop


def _in_loop(work: Coroutine[Any, Any, T]) -> T:
    with _FIRST_USE:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(work, loop).result()
