"""A way out of the sandbox to one PostgreSQL server, and to nothing else."""

import contextlib
import os
import socket
import sys
import threading
from collections.abc import Iterator
from urllib.parse import parse_qs, urlsplit

from capdrill.core.errors import Inconclusive, InputError
from capdrill.sandbox.sandbox import Sandbox

CONNECT_SECONDS = 10

_LISTEN = (
    "import socket; port = socket.create_server(('127.0.0.1', 0)); "
    "socket.send_fds(socket.socket(fileno=0), [b'.'], [port.fileno()])"
)


def postgres_address(url: str) -> tuple[str, int]:
    """No message repeats the URL, which may hold a password."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        elsewhere = parse_qs(parts.query).keys() & {"host", "hostaddr", "port"}
        if parts.scheme in ("postgres", "postgresql") and parts.hostname and not elsewhere:
            return parts.hostname, parts.port or 5432
    raise InputError("--postgres takes postgresql://[USER[:PASSWORD]@]HOST[:PORT]/DATABASE")


def require_postgres(url: str) -> None:
    host, port = postgres_address(url)
    try:
        socket.create_connection((host, port), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"--postgres: cannot connect to {host}:{port}: {error}") from None


@contextlib.contextmanager
def bridged(sandbox: Sandbox, url: str) -> Iterator[str]:
    """The URL by which the same database is reached from inside."""
    with _listener_in(sandbox) as listener:
        arguments = listener, postgres_address(url)
        threading.Thread(target=_serve, args=arguments, daemon=True).start()
        parts = urlsplit(url)
        user, at, _ = parts.netloc.rpartition("@")
        try:
            yield parts._replace(netloc=f"{user}{at}127.0.0.1:{listener.getsockname()[1]}").geturl()
        finally:
            listener.shutdown(socket.SHUT_RDWR)  # closing alone would not end accept()


def _listener_in(sandbox: Sandbox) -> socket.socket:
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            argv = [sys.executable, "-I", "-S", "-c", _LISTEN]
            os.close(sandbox.spawn(argv, {}, "/", [theirs.fileno()] * 3)[1])
        fds = socket.recv_fds(ours, 1, 1)[1]
    if not fds:
        raise Inconclusive("could not open a port for PostgreSQL in the sandbox")
    return socket.socket(fileno=fds[0])


def _serve(listener: socket.socket, address: tuple[str, int]) -> None:
    with contextlib.suppress(OSError):
        while True:
            client = listener.accept()[0]
            threading.Thread(target=_join, args=(client, address), daemon=True).start()


def _join(client: socket.socket, address: tuple[str, int]) -> None:
    with (
        client,
        contextlib.suppress(OSError),
        socket.create_connection(address, CONNECT_SECONDS) as server,
    ):
        server.settimeout(None)
        back = threading.Thread(target=_copy, args=(server, client), daemon=True)
        back.start()
        _copy(client, server)
        back.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
