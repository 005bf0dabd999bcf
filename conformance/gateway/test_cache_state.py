"""The cache-state resources hold no text of a prompt or a reply."""

import json
import re

from capdrill.core.history import nonce
from capdrill.gateway.calls import Violation
from capdrill.gateway.cases import case


@case()
def test_after_a_turn(trial):
    parts = {name: nonce("ask") for name in ("system", "context", "task")}
    structured = {"prompt": None, "promptParts": parts} if trial.provider.takes_parts else {}
    conversation = trial.open(**structured)
    call = trial.story[-1]
    private = [*call.child.asks, *filter(None, [call.child.reply])]
    _read(trial, "global", private)
    session = _read(trial, f"session/{call.fields.get('sessionId') or conversation.id}", private)
    for digest in sorted(set(re.findall(r"\b[0-9a-f]{32,}\b", session))):
        _read(trial, f"prefix/{digest}", private)


def _read(trial, path, private):
    uri = f"cache-state://{path}"
    trial.story.append(f"Read the resource {uri}")
    text = json.dumps(trial.bench.client.result_of("resources/read", {"uri": uri}))
    if leaked := [words for words in private if words in text]:
        raise Violation(f"{uri} holds the words {leaked[0]}")
    return text
