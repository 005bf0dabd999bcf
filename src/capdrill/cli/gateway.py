"""capdrill gateway"""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from capdrill import truth
from capdrill.cli.layout import Layout, LayoutOption, print_summary
from capdrill.cli.options import JsonFlag, only_one
from capdrill.core.errors import Exit, Inconclusive, InputError, suggestion
from capdrill.core.files.writing import json_text
from capdrill.core.names import Selector
from capdrill.core.untrusted import printable
from capdrill.gateway.bench import DEFAULT_PATIENCE, DEFAULT_WALKS, Options
from capdrill.gateway.bridge import require_postgres
from capdrill.gateway.cases import all_checks
from capdrill.gateway.launch import find_launch
from capdrill.gateway.providers import PROVIDERS, GatewayProvider
from capdrill.gateway.report import read_policy, report_json
from capdrill.gateway.run import require_room, run_checks, write_report
from capdrill.gateway.views import summary
from capdrill.runner.subjects import subject_for
from capdrill.sandbox.isolation import Level, choose
from capdrill.targets.spec import InstalledTarget

T = TypeVar("T")

_SEVERAL = "Repeat it, or separate names with commas."


def command(
    gateway: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="Starts the gateway on stdio.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the reports.")] = Path("capdrill-out"),
    matrix: Annotated[
        list[Path] | None, typer.Option(help="Hold provider_tool_capabilities to this matrix.")
    ] = None,
    real: Annotated[
        list[str] | None,
        typer.Option(metavar="TARGET", help=f"Put this real CLI in its fake's place. {_SEVERAL}"),
    ] = None,
    postgres: Annotated[
        str | None, typer.Option(metavar="URL", help="Also try jobs on this scratch database.")
    ] = None,
    policy: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Waivers.")] = None,
    check: Annotated[list[str] | None, typer.Option(help=f"Only this check. {_SEVERAL}")] = None,
    skip: Annotated[list[str] | None, typer.Option(help=f"Not this check. {_SEVERAL}")] = None,
    provider: Annotated[
        list[str] | None, typer.Option(help=f"Only this provider. {_SEVERAL}")
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the state machine.")] = 0,
    walks: Annotated[int, typer.Option(min=1, help="Of the state machine.")] = DEFAULT_WALKS,
    mount: Annotated[
        list[Path] | None, typer.Option(help="Let the gateway read this too. May be repeated.")
    ] = None,
    patience: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0.1, help="How long an idle gateway may stay silent."),
    ] = DEFAULT_PATIENCE,
    allure: Annotated[bool, typer.Option("--allure", help="Also write Allure results.")] = False,
    layout: LayoutOption = Layout.TEXT,
    as_json: JsonFlag = False,
) -> None:
    """Check a gateway's session rules. Exits 1 on a violation, 3 if it cannot tell."""
    checks = {each.name: each for each in all_checks()}
    skipped = _named(skip, checks, "check")
    chosen = [
        each for each in _named(check, checks, "check") or checks.values() if each not in skipped
    ]
    rules, observed = only_one("--policy", policy), only_one("--matrix", matrix)
    waivers = read_policy(rules, checks) if rules else ()
    names = {name: each for each in PROVIDERS for name in (each.name, each.target)}
    providers = _named(provider, names, "provider") or PROVIDERS
    if postgres is not None:
        require_postgres(postgres)
    require_room(out)
    try:
        options = Options(
            find_launch(gateway, mount or ()),
            providers=tuple(each for each in PROVIDERS if each in providers),
            matrix=_matrix(observed) if observed else None,
            real=dict(map(_real_cli, _words(real))),
            postgres=postgres,
            seed=seed,
            walks=walks,
            patience=patience,
        )
    except Inconclusive as doubt:
        print(f"capdrill: {printable(str(doubt))}", file=sys.stderr)
        raise typer.Exit(Exit.UNKNOWN) from None
    report = run_checks(chosen, options).with_waivers(waivers)
    write_report(report, out, allure)
    if as_json:
        print(json_text(report_json(report)), end="")
    else:
        print_summary(summary(report), layout)
    print(printable(f"Wrote {out / 'gateway.json'}"), file=sys.stderr)
    raise typer.Exit(report.exit)


def _words(values: Iterable[str] | None) -> list[str]:
    return [word.strip() for value in values or () for word in value.split(",") if word.strip()]


def _named(values: Iterable[str] | None, known: Mapping[str, T], what: str) -> list[T]:
    words = dict.fromkeys(word.lower().replace("_", "-") for word in _words(values))
    for word in words:
        if word not in known:
            raise InputError(f"unknown {what} {word!r}. {suggestion(word, known)}")
    return [known[word] for word in words]


def _matrix(path: Path) -> truth.Matrix:
    try:
        return truth.load(path)
    except truth.MatrixError as error:
        raise InputError(str(error)) from None


def _real_cli(text: str) -> tuple[GatewayProvider, InstalledTarget]:
    selector = Selector.parse(text)
    [provider] = _named([selector.name], {each.target: each for each in PROVIDERS}, "real CLI")
    target = Selector(selector.name, selector.surface or "cli", selector.version, selector.profile)
    if target.surface != "cli":
        raise InputError(f"--real {text}: a gateway starts the cli surface")
    return provider, subject_for(str(target), choose(Level.NAMESPACE))
