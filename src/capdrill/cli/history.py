"""capdrill history"""

import re
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from capdrill.claims.files import read_claims
from capdrill.claims.names import Naming
from capdrill.cli.layout import Layout, LayoutOption, print_summary
from capdrill.cli.options import ClaimsOption, JsonFlag, ThroughOption, gateway_named, only_one
from capdrill.core.errors import InputError, suggestion
from capdrill.core.files.writing import json_text
from capdrill.core.names import Selector, row_named
from capdrill.install.days import typed_day
from capdrill.matrix.diff import target_of
from capdrill.matrix.gate.gateways import judged_results
from capdrill.matrix.gate.pin import Pin, newest_meeting
from capdrill.matrix.gate.policy import read_policy
from capdrill.matrix.history import Shift, Timeline, tracked, tracked_through
from capdrill.matrix.selection import selects
from capdrill.matrix.store import open_store
from capdrill.matrix.walked import Walked
from capdrill.reports.gate import pin_entries, pin_json
from capdrill.reports.history import ChosenHistory, history_json, history_summary
from capdrill.truth.results import Results
from capdrill.truth.versions import order, release_of
from capdrill.truth.vocabulary import label


def command(
    store: Annotated[Path, typer.Argument(metavar="DIR", help="A store, as `track` makes it.")],
    target: Annotated[
        str | None, typer.Argument(metavar="[TARGET]", help="Only this one, with its spans.")
    ] = None,
    row: Annotated[str | None, typer.Argument(metavar="[ROW]", help="Only this row.")] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION|DAY", help="Only changes after this version, or seen since this day."
        ),
    ] = None,
    policy: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Name the newest release that meets this policy."),
    ] = None,
    claims: ClaimsOption = None,
    through: ThroughOption = None,
    allow_fakes: Annotated[
        bool, typer.Option("--allow-fakes", help="Let a fake meet the policy.")
    ] = False,
    layout: LayoutOption = Layout.TEXT,
    as_json: JsonFlag = False,
) -> None:
    """Tell what changed in which release, and which release to pin."""
    results, gateway = open_store(store), gateway_named(through)
    judged = judged_results(results, gateway)
    timelines = _selected(results, target, gateway) if target else tracked_through(results, gateway)
    if row is not None:
        rows = {name: it for timeline in timelines for name, it in timeline.rows.items()}
        row = row_named(row, rows).name
    is_recent, shown = _recent(since), []
    for timeline in timelines:
        if names := [name for name in timeline.rows if row in (None, name)]:
            shifts = (shift for name in names for shift in timeline.shifts(name))
            shown.append(ChosenHistory(timeline, names, list(filter(is_recent, shifts))))
    rules = only_one("--policy", policy)
    pins = None
    if rules or claims:
        # As the gate does, it names a release of the agent, behind the gateway's newest.
        asked = {target_of(each.newest) for each in timelines}
        own = [each for each in tracked(judged) if target_of(each.newest) in asked]
        pins = _pins(own, rules, claims or (), allow_fakes)
    if as_json:
        pinned = {} if pins is None else {"pins": pin_json(pins)}
        print(json_text(history_json(shown) | pinned), end="")
    else:
        entries = pin_entries(pins or [])
        print_summary(history_summary(shown, store, entries, with_spans=bool(target)), layout)


def _selected(results: Results, text: str, gateway: str | None) -> list[Timeline]:
    """What `run` would take the name for. Failing that, any surface or profile of the agent."""
    selector = Selector.parse(text)
    if selector.version and gateway is None:
        raise InputError(f"a history has all versions, so {text!r} takes no @version")
    own = tracked_through(results, gateway, selector.name)
    if selector.version:
        of_gateway = tracked(results, selector.name, Walked.GATEWAY)
        own = [it for it in of_gateway if all(run.is_through(gateway) for run in it.runs)]
    found = [each for each in own if selects(selector, each.runs[0])]
    if found := found or [each for each in own if selector.matches(each.runs[0])]:
        return found
    runs = (each.runs[0] for each in own)
    labels = {label(it.id, it.surface, selector.version and it.version, it.profile) for it in runs}
    known = labels or results.through(gateway).agents
    hint = suggestion(text, known) if known else "It is empty."
    raise InputError(f"the store has no target {text!r}. {hint}")


def _recent(since: str | None) -> Callable[[Shift], bool]:
    if since is None:
        return lambda _: True
    if re.match(r"\d{4}-", since := since.strip()):
        day = typed_day(since, "--since")
        return lambda shift: shift.found_on >= day
    if not release_of(since):
        raise InputError(f"--since takes a version, or a day such as 2026-12-25, not {since!r}")
    # The second is for a new engine under that very version.
    first = order(since)
    return lambda shift: order(shift.versions[1]) > first or order(shift.versions[0]) == first


def _pins(
    timelines: Sequence[Timeline], policy: Path | None, claims: Sequence[Path], allow_fakes: bool
) -> list[Pin]:
    results = [result for timeline in timelines for result in timeline.results]
    rules = read_policy(policy, Naming.of(results))
    naming = rules.naming.with_aliases({(each.id, each.aliases) for each in results})
    return newest_meeting(timelines, rules, date.today(), read_claims(claims, naming), allow_fakes)
