"""How much of the user's claims was judged, and how to get the rest judged."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from capdrill.claims.everyday import Column
from capdrill.claims.records import Claim
from capdrill.claims.words import NONE
from capdrill.core.jsondata import Json
from capdrill.core.names import Selector
from capdrill.core.untrusted import printable
from capdrill.matrix.accounts import Account, Gap
from capdrill.matrix.policy import Policy
from capdrill.reports.entries import Entry
from capdrill.reports.wording import counted

_NAMED_SOURCES = 4
_REMEDIES = {
    "agents": "check whom each name means. `none` is for a name that is no agent",
    "cells": "each is taken for a promise. Write `no` for one that is not",
    "columns": "check the row of each title. `none` is for a title that means no row",
}
# What is said of one claim, and of several.
_GAPS = {
    Gap.NO_ROW: (
        "is in a column that capdrill has no row for",
        "are in columns that capdrill has no row for",
    ),
    Gap.AMBIGUOUS_AGENT: ("has an ambiguous agent", "have an ambiguous agent"),
    Gap.UNKNOWN_AGENT: ("is about an unknown agent", "are about unknown agents"),
    Gap.NO_AGENT: ("is in a table that names no agent", "are in tables that name no agent"),
    Gap.UNCLEAR: ("could not be read",) * 2,
    Gap.NO_TARGET: (
        "is about a target that was not drilled",
        "are about targets that were not drilled",
    ),
    Gap.NO_VERSION: ("pins a version that was not drilled", "pin versions that were not drilled"),
    Gap.NO_CELL: ("is in a row that was not drilled", "are in rows that were not drilled"),
    Gap.UNKNOWN: ("could not be decided",) * 2,
    Gap.LEFT_OUT: ("is left out on purpose", "are left out on purpose"),
}


def coverage(accounts: Sequence[Account]) -> str:
    gaps, total = Counter(account.gap for account in accounts), len(accounts)
    reasons = [f"{gaps[gap]} {said[gaps[gap] > 1]}" for gap, said in _GAPS.items() if gaps[gap]]
    return "; ".join([f"judged {gaps[None]} of your {counted(total, 'claim')}", *reasons])


def unjudged_entry(group: Sequence[Account]) -> Entry:
    """Of claims that are unjudged for one reason."""
    first = group[0]
    columns = ", ".join(dict.fromkeys(account.column or "(untitled)" for account in group))
    if first.gap is Gap.NO_ROW:
        title = f"capdrill has no row for {columns}"
    else:
        sheet = first.sheet
        who = first.wanted or Selector(sheet.agent, sheet.surface, sheet.version, sheet.profile)
        title = f"{who if sheet.agent else sheet.called} {columns}: {first.why}".strip()
    sources = list(dict.fromkeys(account.claim.source for account in group))
    more = f" and {len(sources) - _NAMED_SOURCES} more" if len(sources) > _NAMED_SOURCES else ""
    details = [("claims", f"{len(group)}, at {', '.join(sources[:_NAMED_SOURCES])}{more}")]
    return Entry("not judged", title, details)


def remedy_entries(accounts: Sequence[Account]) -> Iterator[Entry]:
    """One line for each key of a policy, so that all of them can be pasted together."""
    stops = [account for account in accounts if account.required and account.remedies]
    for key, line in policy_lines(stops).items():
        replaces = f". It takes the place of your `{key}`" if key in stops[0].policy.names else ""
        yield Entry(key, _REMEDIES[key] + replaces, commands=[("policy", line)])
    titles = {a.column: NONE for a in stops if any(each.key == "cells" for each in a.remedies)}
    if titles:
        line = _policy_line("columns", titles, stops[0].policy)
        yield Entry("or", "if those columns are about something else", commands=[("policy", line)])


def policy_lines(accounts: Sequence[Account]) -> dict[str, str]:
    names: dict[str, dict[str, Json]] = defaultdict(dict)
    for account in accounts:
        for key, name, meaning in account.remedies if account.required else ():
            if isinstance(meaning, Column):
                names[key][name] = vars(meaning) if meaning.way else meaning.row
            else:
                names[key][name] = meaning
    return {key: _policy_line(key, names[key], accounts[0].policy) for key in sorted(names)}


def _policy_line(key: str, names: Mapping[str, Json], policy: Policy) -> str:
    """JSON is YAML, but for a key of over 1,024 characters, which needs a question mark."""
    quoted = partial(json.dumps, ensure_ascii=False)
    pairs = (
        f"{'? ' if len(quoted(name)) > 100 else ''}{quoted(name)}: {quoted(meaning)}"
        for name, meaning in {**policy.names.get(key, {}), **names}.items()
    )
    return printable(f"{key}: {{{', '.join(pairs)}}}")


def accounts_json(accounts: Sequence[Account]) -> dict[str, Json]:
    return {
        "total": len(accounts),
        "judged": sum(account.gap is None for account in accounts),
        "not_judged": Counter(account.gap for account in accounts if account.gap),
        "policy_lines": list(policy_lines(accounts).values()),
        "each": list(map(_account_json, accounts)),
    }


def _account_json(account: Account) -> dict[str, Json]:
    claim = account.claim
    return {
        "source": claim.source,
        "agent": account.sheet.agent,
        "column": account.column,
        "value": claim.value if isinstance(claim, Claim) else claim.text,
        "verdict": account.verdict,
        "not_judged": account.gap,
        "why": account.why,
        "required": account.required,
    }
