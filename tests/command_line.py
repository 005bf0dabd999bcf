"""The command line, as the tests run it: in this process, unless the test is about processes."""

import contextlib
import io
import logging
import subprocess
import sys
from unittest import mock

from capdrill.cli.app import main

# These start other programs, or talk over their own standard streams.
NEED_A_PROCESS = {"run", "exec", "track", "bisect", "doctor", "gateway", "serve", "record"}


def capdrill(*arguments, cwd=".", **options):
    """Any further option is one of `subprocess.run`, and so asks for a process."""
    words = list(map(str, arguments))
    if options or (words and words[0] in NEED_A_PROCESS and "--help" not in words):
        command = [sys.executable, "-m", "capdrill", *words]
        return subprocess.run(
            command, cwd=cwd, capture_output=True, text=True, check=False, **options
        )
    return _in_this_process(words, cwd)


def _in_this_process(words, cwd):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for _ in range(2))
    status = 0
    with (
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch.object(sys, "argv", ["capdrill", *words]),
        mock.patch.object(logging.root, "handlers", []),  # pytest's would swallow the warnings
    ):
        try:
            main()
        except SystemExit as ending:
            status = int(ending.code or 0)
    return subprocess.CompletedProcess(words, status, _printed(out), _printed(err))


def _printed(stream):
    stream.seek(0)
    return stream.read()
