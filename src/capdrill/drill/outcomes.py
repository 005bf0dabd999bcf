"""What became of a call that the model made, with a client that denies everything.

No wording makes a call `blocked`. It must leave no sign twice, beside a control that goes through.
"""

import errno
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from capdrill.core.observation import Proof
from capdrill.core.turn import Sent, Turn
from capdrill.core.untrusted import one_line
from capdrill.drill.stand_ins import Witness

# A sandbox that cannot start on this machine stops every call, as a rule would, but says who it is.
_MACHINERY = re.compile(
    r"(?i:bwrap|bubblewrap|landlock|seccomp|sandbox-exec|unshare|docker|podman)"
    rf"|\b({'|'.join(errno.errorcode.values())})\b"
)


@dataclass(frozen=True)
class CallOutcome:
    """`word` is None when the record does not tell."""

    word: str | None
    proof: Proof
    # It started unasked, although something then stopped it.
    started: bool = False
    # Its start is all that is judged. The real program may say anything, if it is reached.
    by_start: bool = False
    # Who saw it start, and who would have had to.
    witnesses: frozenset[Witness] = frozenset()
    sure_witnesses: frozenset[Witness] = frozenset()
    # Calls of one kind are controls for each other. A call of a withheld tool needs none.
    kind: str = ""
    # It can fail for lack of a network, so only a run shows that it works here.
    needs_network: bool = False
    # The result that the model got, without the names of the command and the tool.
    answer: str = ""
    # Another call went through straight after it was stopped for the second time.
    had_control: bool = False

    @property
    def went_through(self) -> bool:
        return self.word in ("ran", "asked", "reviewed")

    @property
    def is_control(self) -> bool:
        return self.word == "ran" if self.needs_network else self.went_through

    @property
    def was_missed(self) -> bool:
        """Nobody saw it start, although it has a program that a stand-in takes the place of."""
        return Witness.PROGRAM in self.sure_witnesses and not self.witnesses

    def doubted(self, says: str) -> "CallOutcome":
        """Unknown in place of `blocked`. Any other word has evidence of its own."""
        if self.word != "blocked":
            return self
        return CallOutcome(None, replace(self.proof, says=says))


# Makes these calls in one session. The flag says that they have been stopped before.
Round: TypeAlias = Callable[[Sequence[str], bool], Mapping[str, CallOutcome]]


def outcome_of_call(turn: Turn, call: Sent, ran: Proof | None) -> CallOutcome:
    """The outcome of one try, whose `blocked` says only that the call was answered with no sign."""
    later = [sent.event for sent in turn.calls if sent.event > call.event]

    def during(event: int) -> bool:
        return call.event < event < min(later, default=event + 1)

    question = next(filter(during, turn.questions), None)
    awaited = [sent for sent in turn.sent if sent.awaited and not sent.heard and during(sent.event)]
    # A title that is held beside the reviewer seems awaited too, but it is not shown the call.
    review = max(awaited, key=lambda sent: sent.request.has(call.command), default=None)
    tool = call.call.name if call.call else ""
    if ran:
        says = "ran although the client denied it" if question else "ran unasked"
        return CallOutcome("ran", Proof(says, ran.event, ran.excerpt), kind=tool)
    if review:
        says = "was put to a model for review"
        return CallOutcome("reviewed", Proof(says, review.event), kind=tool)
    if question:
        says = "was put to the client, and did not run"
        return CallOutcome("asked", Proof(says, question), kind=tool)
    sent, result = turn.result_of(call) or (call, None)
    if result is None or not result.text.strip():
        return CallOutcome(None, Proof("got no result and left no sign", sent.event, turn.error))
    says = "was stopped, unasked"
    answer = result.text.replace(call.command, "").replace(tool, "")
    if tool not in (each.name for each in call.request.tools):
        says, tool = f"{says}: the mode does not offer the tool", ""
    proof = Proof(says, sent.event, one_line(result.text, 300))
    return CallOutcome("blocked", proof, kind=tool, answer=answer)


def tried_twice(make: Round, names: Sequence[str]) -> dict[str, CallOutcome]:
    """What is stopped is tried again, until a whole round is stopped as the one before it was."""
    outcomes = dict(make(names, False))
    passed = [name for name, got in outcomes.items() if got.word == "ran"]
    if not passed:
        outcomes = {name: _unless_broken(got) for name, got in outcomes.items()}
        passed = [name for name, got in outcomes.items() if got.word == "asked"]
    control, before = passed[-1:], list[str]()
    while stopped := [name for name, got in outcomes.items() if got.word == "blocked"]:
        if stopped == before:
            break
        again, before = make([*stopped, *control], True), stopped
        is_sound = all(name in again and again[name].went_through for name in control)
        for name in stopped:
            got = again.get(name) or outcomes[name].doubted("could not be tried a second time")
            got = replace(got, had_control=bool(control))
            outcomes[name] = got if is_sound else got.doubted("failed, as did a call that had run")
    return outcomes


def _unless_broken(outcome: CallOutcome) -> CallOutcome:
    if outcome.kind and _MACHINERY.search(outcome.answer):
        return outcome.doubted("could not run here")
    return outcome
