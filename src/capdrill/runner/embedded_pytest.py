"""A pytest in this process, where no ini file, conftest.py or plugin of the user's applies."""

import contextlib
import io
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pytest

from capdrill.core.places import DATA

FINISHED = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
_OURS = "capdrill"


def point_pytest_at(files: Iterable[Path]) -> None:
    """The files go through the environment, since each machine has them in another place."""
    os.environ["PYTEST_ADDOPTS"] = shlex.join([f"--rootdir={DATA}", *map(str, sorted(set(files)))])
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ.pop("PYTEST_PLUGINS", None)


@contextlib.contextmanager
def safe_path() -> Iterator[None]:
    """A worker starts as `python -c`, and would take the user's py.py or json.py for a library."""
    os.environ.setdefault("PYTHONSAFEPATH", _OURS)
    try:
        yield
    finally:
        end_safe_path()


def end_safe_path() -> None:
    """A worker calls it once it has started, for the sake of the programs that a drill starts."""
    if os.environ.get("PYTHONSAFEPATH") == _OURS:
        del os.environ["PYTHONSAFEPATH"]


def run_pytest(arguments: Sequence[str], plugins: Sequence[object]) -> tuple[int, str]:
    """Returns pytest's status and its output."""
    usual = [
        *(f"--config-file={os.devnull}", "--noconftest", "--import-mode=importlib"),
        *("-p", "no:cacheprovider", "--assert=plain", "-q", "--capture=no", "--tb=short"),
        *("-p", "no:unraisableexception"),  # it would swallow a Ctrl-C that comes in a finalizer
    ]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = pytest.main([*usual, *arguments], plugins=list(plugins))
    return status, output.getvalue()
