"""Starts a gateway's agent inside the sandbox, and reports all that passes between the two.

This process becomes the agent, so the gateway's signals and the agent's exit status need no
passing on. A child copies the two streams, and ends when the agent has closed both.

Usage: tap.py SETTINGS.json [ARGUMENT]... It needs only the standard library.
"""

import contextlib
import json
import os
import select
import signal
import socket
import struct
import sys
import threading

# A report is its way and its length, and then so many bytes.
HEADER = struct.Struct("!BI")
WAYS = ("start", "to_agent", "from_agent")


class Reporter:
    def __init__(self, port: int) -> None:
        self._socket, self._lock = socket.create_connection(("127.0.0.1", port)), threading.Lock()

    def report(self, way: str, data: bytes) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._socket.sendall(HEADER.pack(WAYS.index(way), len(data)) + data)

    def copy(self, way: str, source: int, sink: int) -> None:
        """Until either end closes, which the other then sees as it would without the tap."""
        ends = select.poll()
        ends.register(source, select.POLLIN)
        ends.register(sink, 0)
        with contextlib.suppress(OSError):
            while sink not in dict(ends.poll()) and (data := os.read(source, 2**16)):
                self.report(way, data)
                while data:
                    select.select([], [sink], [])  # the gateway's end may be non-blocking
                    data = data[os.write(sink, data) :]
        self.report(way, b"")  # which ends a last line that has no newline
        os.close(source)
        os.close(sink)


def main(settings_file: str, *arguments: str) -> None:
    with open(settings_file, "rb") as file:  # noqa: PTH123 - pathlib would slow each start
        settings = json.load(file)
    argv = [*settings["program"], *arguments] if arguments else settings["command"]
    env = settings["env"] | dict(os.environ)
    env["PATH"] = f"{settings['env']['PATH']}:{os.environ.get('PATH', '')}".rstrip(":")
    reporter = Reporter(settings["port"])
    started = {"argv": argv, "cwd": os.getcwd(), "pid": os.getpid()}  # noqa: PTH109
    reporter.report("start", json.dumps(started).encode())
    (agent_in, to_agent), (from_agent, agent_out) = os.pipe(), os.pipe()
    if os.fork() == 0:
        # A signal to the whole group is for the agent, whose last words must still get through.
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        for descriptor in (agent_in, agent_out, 2):
            os.close(descriptor)
        threading.Thread(target=reporter.copy, args=("to_agent", 0, to_agent)).start()
        reporter.copy("from_agent", from_agent, 1)
        return
    os.dup2(agent_in, 0)
    os.dup2(agent_out, 1)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main(*sys.argv[1:])
