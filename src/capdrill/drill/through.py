"""What may be concluded from a drill through a gateway.

The drills know nothing of gateways. Afterwards, `as_offered` takes out of their findings whatever
is the shim's doing or could not be asked for, so that neither counts as the gateway's loss.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import dig
from capdrill.core.observation import Observation
from capdrill.core.untrusted import one_line
from capdrill.drill.declaration import Drill
from capdrill.drill.trace import flags_left_out
from capdrill.sandbox.peer import METHOD_NOT_FOUND
from capdrill.surfaces.kit import Can
from capdrill.targets.lacks import LACKS, WAYS_TO_REOPEN, features_lacking, ways_lacking
from capdrill.targets.spec import Gateway

SHIM_FAULT = -32099
OWN_ENGINE = (
    "the gateway reached the model without starting ${agent.command}, so it ran another engine "
    "than the direct run did"
)


def why_not_offered(
    drill: Drill, row: str, features: Collection[Can], lacks: Collection[str]
) -> str:
    if row in lacks and row not in WAYS_TO_REOPEN:
        return f"it lacks {row}"
    return drill.obstacle(row, features, live=False)


def as_offered(
    observations: Sequence[Observation],
    drill: Drill,
    gateway: Gateway,
    events: Sequence[Event],
    made_contact: bool,
) -> list[Observation]:
    """The observations of a drill through a gateway, as far as they are about the gateway."""
    if doubt := _doubt(events, made_contact):
        return [Observation(seen.row, None, doubt) for seen in observations]
    lacks = {*gateway.lacks, *_lacks_shown(events)}
    features = set(Can) - features_lacking(lacks)
    if not gateway.setup.launch.HAS_HANDSHAKE:
        # Outside ACP there is one way to reopen a session, and `native` is its word.
        ways_lacked = (lacks - {"vendor_id"}) | WAYS_TO_REOPEN
        features.discard(Can.USE_VENDOR_CLI)
    else:
        ways_lacked = lacks

    def offered(seen: Observation) -> Observation:
        if why := why_not_offered(drill, seen.row, features, lacks):
            return Observation(seen.row, None, why, applies=False, not_offered=True)
        if not (isinstance(seen.value, list) and (ways := ways_lacking(ways_lacked, seen.row))):
            return seen
        value = [way for way in seen.value if way not in ways]
        return replace(seen, value=value, untried=tuple(sorted({*seen.untried, *ways})))

    return list(map(offered, observations))


def _doubt(events: Sequence[Event], made_contact: bool) -> str:
    for event in events:
        error = dig(event.data, "message", "error")
        if event.kind is Kind.FROM_AGENT and dig(error, "code") == SHIM_FAULT:
            return f"the shim failed: {one_line(str(error.get('message')), 300)}"
    return OWN_ENGINE if made_contact and not is_traced(events) else flags_left_out(events)


def is_traced(events: Sequence[Event]) -> bool:
    return any(event.kind is Kind.TRACE for event in events)


def _lacks_shown(events: Sequence[Event]) -> set[str]:
    """What the shim refused with -32601 and never passed on, and ids that are not the agent's."""
    traced = [event.data for event in events if event.kind is Kind.TRACE]
    passed_on = {str(dig(data, "message", "method")) for data in traced}
    asked: dict[tuple[str, str], str] = {}
    refused, answered, ids = set[str](), set[str](), set[str]()
    for event in events:
        message = dig(event.data, "message")
        call = str(event.data.get("process")), str(dig(message, "id"))
        if event.kind is Kind.TO_AGENT and (method := dig(message, "method")):
            asked[call] = method
        elif event.kind is Kind.FROM_AGENT and call in asked and not dig(message, "method"):
            is_lacking = dig(message, "error", "code") == METHOD_NOT_FOUND
            (refused if is_lacking and asked[call] not in passed_on else answered).add(asked[call])
            if isinstance(name := dig(message, "result", "sessionId"), str):
                ids.add(name)
    lacks = {
        word
        for word, lack in LACKS.items()
        if refused.intersection(lack.methods) and not answered.intersection(lack.methods)
    }
    # The agent to swap with has ids too, so one that the traced agent has said is enough.
    said = (json.dumps(data) for data in traced if data["way"] == "from_agent")
    has_own_ids = ids and traced and not any(name in text for text in said for name in ids)
    return lacks | {"vendor_id"} if has_own_ids else lacks
