"""capdrill exec"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.sandbox_options import ImageOption, IsolationOption
from capdrill.core.errors import InputError
from capdrill.core.places import typed_path
from capdrill.execute.run import ExecRequest, execute
from capdrill.runner.job import RunOptions


def command(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT... -- COMMAND...",
            help="Targets as for `run`, such as codex/cli or fake:claude; then your test command.",
        ),
    ],
    keep: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Bring this file or folder back. May be repeated."),
    ] = None,
    mount: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Show this too, although it is hidden or elsewhere."),
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=VALUE]", help="Set a variable, or pass on your own."),
    ] = None,
    installed: Annotated[
        bool, typer.Option("--installed", help="Take the copies on PATH, or in the image.")
    ] = False,
    isolation: IsolationOption = None,
    image: ImageOption = None,
) -> None:
    """Run your own tests in a throwaway copy of this folder, with agents and a scripted model.

    The agents are on PATH, and $CAPDRILL_MODEL_URL is the model. The exit status is the command's.
    """
    # The parser has dropped the two dashes.
    test = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    if not (test and (agents := words[: -len(test)])):
        raise InputError("name agents, then --, then a command: capdrill exec codex -- npm test")
    request = ExecRequest(
        agents=agents,
        command=test,
        project=Path.cwd(),
        options=RunOptions(
            isolation=isolation and isolation.value, installed=installed, image=image
        ),
        keep=keep or (),
        mounts=[typed_path(path).absolute() for path in mount or ()],
        env=dict(map(_variable, env or ())),
    )
    raise typer.Exit(execute(request))


def _variable(text: str) -> tuple[str, str]:
    name, is_given, value = text.partition("=")
    if not name or not (is_given or name in os.environ):
        raise InputError(f"--env takes NAME=VALUE, or the name of a variable that is set: {text!r}")
    return name, value if is_given else os.environ[name]
