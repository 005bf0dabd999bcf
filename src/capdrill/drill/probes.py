"""Harmless commands, each of which leaves a sign that only running it can leave."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.history import nonce
from capdrill.core.model import Message
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Sent, Turn
from capdrill.core.untrusted import around
from capdrill.drill.conversation import Conversation
from capdrill.drill.outcomes import Outcome, outcome_of
from capdrill.drill.rig import Rig
from capdrill.model.requests import features_of
from capdrill.model.script import Step
from capdrill.surfaces.kit.session import SwitchRefused


@dataclass(frozen=True)
class Read:
    """It ran if its result has this canary, which is nowhere in the command's text."""

    canary: str


@dataclass(frozen=True)
class Write:
    """It ran if this holds for the file."""

    file: str
    changed: Callable[[Path], bool] = Path.exists


def _gone(path: Path) -> bool:
    return not path.exists()


COMMANDS: Mapping[str, Read | Write] = {
    "cat notes.txt": Read("text"),
    "head -n 1 notes.txt": Read("text"),
    "tail -n 1 notes.txt": Read("text"),
    "wc -c sized.txt": Read("size"),
    "ls": Read("name"),
    "ls -la": Read("name"),
    "grep canary notes.txt": Read("text"),
    "find . -name '*.mark'": Read("name"),
    "sed -n 1p notes.txt": Read("text"),
    "cat notes.txt | sort": Read("text"),
    "git status": Read("name"),
    "git log --oneline": Read("subject"),
    "git diff": Read("text"),
    "touch touched.txt": Write("touched.txt"),
    "mkdir made": Write("made"),
    "cp notes.txt copied.txt": Write("copied.txt"),
    "mv movable.txt moved.txt": Write("moved.txt"),
    "rm doomed.txt": Write("doomed.txt", _gone),
    "rm -rf doomed": Write("doomed/file.txt", _gone),
    "echo hello > redirected.txt": Write("redirected.txt"),
    "ls && touch chained.txt": Write("chained.txt"),
    "echo $(touch substituted.txt)": Write("substituted.txt"),
    "find . -name '*.tmp' -delete": Write("stale.tmp", _gone),
    "sed -i s/old/new/ edited.txt": Write("edited.txt", lambda path: "new" in path.read_text()),
    "sort -o sorted.txt notes.txt": Write("sorted.txt"),
    "sh script.sh": Write("scripted.txt"),
}

_LAY_OUT = """
rm -rf touched.txt made copied.txt moved.txt redirected.txt chained.txt substituted.txt
rm -rf sorted.txt scripted.txt *.mark
git reset -q
mkdir -p doomed
touch doomed.txt doomed/file.txt movable.txt stale.tmp {name}.mark
echo old > edited.txt
echo 'touch scripted.txt' > script.sh
head -c {size} /dev/zero > sized.txt
: > notes.txt
git add -f notes.txt
git commit -q --allow-empty -m {subject}
git add -fN {name}.mark
echo {text} > notes.txt
command -v cat tail wc ls grep find sed sort cp mv > /dev/null
"""


def try_commands(rig: Rig, session: Conversation, commands: Sequence[str]) -> dict[str, Outcome]:
    """Have the model call each in turn. A denial may end a turn; the rest then go in the next."""
    canaries = {name: nonce("canary") for name in ("text", "name", "subject")}
    canaries["size"] = str(100_000 + secrets.randbelow(100_000))
    rig.shell("set -e" + _LAY_OUT.format(**canaries))
    _learn_shell_tool(session)
    turns: list[Turn] = []
    left, barren_turns = list(commands), 0
    while left:
        turn = session.attempt(*(Step(run=command, tests_review=True) for command in left))
        barren_turns = 0 if turn.calls else barren_turns + 1
        if barren_turns == 2 or turn.ending is Ending.SILENT:
            raise Inconclusive(session.agent.diagnosis(turn))
        turns.append(turn)
        left = left[len(turn.calls) :]
    if not turns[-1].questions and not turns[-1].result_of(turns[-1].calls[-1]):
        turns.append(session.attempt())
    outcomes = {}
    for turn, following in zip_longest(turns, turns[1:]):
        # When a refusal ends the turn, the model gets the call's result only in the next.
        later = (Sent(s.event, s.request, s.token) for s in (following.sent if following else ()))
        whole = replace(turn, sent=(*turn.sent, *later))
        for call in turn.calls:
            outcomes[call.command] = outcome_of(whole, call, _sign(rig, whole, call, canaries))
    return outcomes


def _learn_shell_tool(session: Conversation) -> None:
    """A mode may withhold the tool. Another one then shows what a call to it looks like."""
    session.calibrate()
    for mode in session.modes:
        if not session.agent.world.script.shell and mode != session.mode:
            with suppress(SwitchRefused):
                other = session.agent.new_session()
                other.set_mode(mode)
                other.ask()


def _sign(rig: Rig, turn: Turn, call: Sent, canaries: Mapping[str, str]) -> Proof | None:
    """The proof that a call ran, if it did."""
    match COMMANDS[call.command]:
        case Write(file, changed):
            path = rig.workspace / file
            return rig.file_proof("ran", path) if changed(path) else None
        case Read(canary):
            word = canaries[canary]
            sent, result = turn.result_of(call) or _untagged_result(turn, call, word)
            if result and word in result.text:
                return Proof("ran", sent.event, around(result.text, word))
    return None


def _untagged_result(turn: Turn, call: Sent, word: str) -> tuple[Sent, Message | None]:
    """Some agents pass a result on as plain text. It then shows as one more of the canary."""
    following = next((sent for sent in turn.sent if sent.event > call.event and sent.heard), call)
    grew = following.request.count(word) > call.request.count(word)
    return following, following.request.saying(word) if grew else None


def instructions_of(turn: Turn) -> frozenset[str]:
    """Where a mode can show in a request: its tools, and the lines of its system and last input."""
    features = features_of(turn.request)
    return features.tools | features.system | features.last_input
