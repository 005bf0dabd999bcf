"""The entry point. A command's module is imported only when it is needed, to start fast."""

import io
import os
import signal
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated

import typer

from capdrill import __version__
from capdrill.core.errors import Exit, InputError
from capdrill.core.untrusted import printable, redact
from capdrill.truth import MatrixError

# Each name is a module of this package whose `command` is a function or a Typer group.
COMMANDS = {
    "Drill": ("run", "targets", "from-registry", "doctor", "cache"),
    "Read": ("show", "explain", "report", "merge"),
    "Gate": ("gate", "diff", "bisect"),
    "Follow releases": ("track", "history"),
    "Feed a gateway": ("export", "sync", "serve"),
    "Test a gateway": ("exec", "fakes", "gateway"),
    "Watch a real session": ("record", "restore-check"),
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"capdrill {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find out what coding agents really do: drill them offline against a scripted model."""


def build(wanted: str | None = None) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    for name in [wanted] if wanted in panels else panels:
        command = import_module(f"capdrill.cli.{name.replace('-', '_')}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panels[name])
        else:
            app.command(name, rich_help_panel=panels[name])(_guarded(command))
    return app


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    """A closed pipe or a full disk would end in exit 1, which means a broken promise."""

    @wraps(command)
    def guarded(**arguments: object) -> None:
        try:
            try:
                command(**arguments)
            finally:
                if not sys.stdout.closed:
                    sys.stdout.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                raise typer.Exit(128 + signal.SIGPIPE) from None
            where = f"{error.filename}: " if error.filename else ""
            raise InputError(f"{where}{error.strerror or error}") from None
        except EOFError as error:  # typer would take it for Ctrl-D
            raise RuntimeError("some input ended early") from error

    return guarded


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr has it
    try:
        build(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="capdrill")
    except (InputError, MatrixError) as error:
        print(f"capdrill: {printable(str(error))}", file=sys.stderr)
        sys.exit(Exit.BAD_INPUT)
    except MemoryError:
        print("capdrill: there is not enough memory for this input", file=sys.stderr)
        sys.exit(Exit.BAD_INPUT)
    except Exception:  # Python would exit with 1, which means a broken promise
        print(printable(redact(traceback.format_exc())), file=sys.stderr)
        print("capdrill: this is a fault in capdrill, and no result", file=sys.stderr)
        sys.exit(Exit.CRASHED)
