"""capdrill fakes: provider CLIs for a gateway's own tests."""

from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.options import JsonFlag
from capdrill.core.files.writing import json_text
from capdrill.core.untrusted import printable
from capdrill.fakes.providers import STATE, FakeProviders
from capdrill.targets.fakes import personality, programs, provider_names

command = typer.Typer(help="Fake provider CLIs, for a gateway's own tests.", no_args_is_help=True)

Directory = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of the executables.")]

_BASIS = {"real": "compared with the real CLI", "documentation": "built from documentation"}


@command.command()
def install(
    directory: Directory,
    model_url: Annotated[
        str | None,
        typer.Option(help="A Chat Completions server. Without one, replies are made up."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write claude, codex, agy, grok, vibe, devin and cursor-agent into DIR."""
    fakes = FakeProviders.install(directory, model_url)
    played = {name: personality(name) for name in provider_names()}
    calls = fakes.directory / STATE / "calls"
    if as_json:
        providers = {
            name: {"programs": programs(data), "version": data["version"], "basis": data["basis"]}
            for name, data in played.items()
        }
        paths = {"directory": str(fakes.directory), "calls": str(calls)}
        print(json_text(paths | {"providers": providers}), end="")
        return
    for data in played.values():
        print(f"{', '.join(programs(data)):16}{data['version']:12}{_BASIS[data['basis']]}")
    print(printable(f"Put {fakes.directory} first on PATH."))
    print(printable(f"Each call is logged in {calls}."))


@command.command()
def defects(
    directory: Directory,
    provider: Annotated[str, typer.Argument(help="The fake's name, such as claude.")],
    names: Annotated[list[str] | None, typer.Argument(metavar="[DEFECT]...")] = None,
) -> None:
    """Switch exactly these defects on for one fake. With none, switch all off."""
    FakeProviders(directory).set_defects(provider, *names or ())
    print(printable(f"{provider} now has {', '.join(names or ['no defect'])}."))
