"""What the model says. It is scripted by what a request contains, never by the order of arrival.

The rules:
- Every reply has a nonce of its own, and a request that no rule claims gets nothing more.
- A turn's next step goes to a request that has its prompt, has the result of its last call, and
  looks like a turn's own.
- While a call that tests for a review is open, side requests are held for the drill to judge.

The server's thread and the drill's meet only in Script, under its lock. Only it changes a Plan.
"""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from capdrill.core import limits
from capdrill.core.history import nonce
from capdrill.core.model import ModelRequest, Reply, ReplyOptions, new_call
from capdrill.core.turn import Sent, Turn, result_in
from capdrill.model.provider import ModelExchange
from capdrill.model.requests import Recogniser, Rehearsal, features_of
from capdrill.model.shell_tool import ShellTool, find_shell_tool
from capdrill.model.tools import Use
from capdrill.sandbox.journal import Journal

FAILURE = "The provider failed, as scripted."


@dataclass(frozen=True)
class Step(ReplyOptions):
    """One reply of the model. After its last step, a turn gets plain text."""

    # A command for the agent's shell tool.
    run: str = ""
    # Hold the side requests that arrive during the call, to see if the agent waits for them.
    tests_review: bool = False
    # Let the reply only trickle, from its middle on, until the drill releases it.
    hold: bool = False
    # Drop the connection in the middle of the reply.
    cut: bool = False
    # The input to report, cached or not, in place of the request's own size plus the cached.
    input_tokens: int = 0
    # Lines of filler, to make the reply long.
    filler: int = 0
    # Refuse the request as too long for the context.
    overflow: bool = False
    # Fail every request of the turn with this HTTP status, or with `once` only the next of its own.
    status: int = 200
    # A call to another of the agent's tools.
    use: Use | None = None
    # Called just before the reply goes out, on the server's thread.
    before: Callable[[], object] | None = None
    once: bool = False
    reasoning: str = ""

    def __post_init__(self) -> None:
        self._check(self.input_tokens, self.fails)

    @property
    def fails(self) -> bool:
        return self.cut or self.overflow or self.status != 200


@dataclass(frozen=True, eq=False)
class Review:
    """A side request that is held, because it came while a call had no result yet."""

    side: ModelExchange
    call: Sent


@dataclass(eq=False)
class Plan:
    """The script of one turn."""

    prompt: str
    steps: list[Step]
    # The number of requests before the turn began, and how many it may have.
    start: int
    allowance: int
    taken: list[Step] = field(default_factory=list)
    gate: Future[None] = field(default_factory=Future)
    held: ModelExchange | None = None
    last_call: Sent | None = None
    tests_review: bool = False
    reviews: list[Review] = field(default_factory=list)
    # The side requests that the agent was seen to wait for, by event, each with its call.
    awaited: dict[int, Sent] = field(default_factory=dict)

    @property
    def withheld(self) -> list[str]:
        """The features of the steps that are left, but for repeats of a step that was taken."""
        left = (step for step in self.steps if step not in self.taken)
        return sorted({feature for step in left for feature in step.features})

    def begins_in(self, request: ModelRequest) -> bool:
        """For a subagent. Its parent has the prompt too, but only in a call or in its result."""
        given = request.saying(self.prompt) if self.steps else None
        if not (given and given.role in ("user", "system") and find_shell_tool(request.tools)):
            return False
        return not any(message.calls or message.answers for message in request.after(self.prompt))

    def open_call(self, request: ModelRequest) -> Sent | None:
        call = self.last_call
        return None if call is None or result_in(request, call, self.prompt) else call


class Script:
    def __init__(self, journal: Journal) -> None:
        self.sent: list[Sent] = []
        # Answer side requests with something that passes for a summary.
        self.summarises = False
        self._journal, self._lock = journal, threading.Lock()
        self._latest: Plan | None = None
        # The newest first.
        self._open: list[Plan] = []
        self._delegated: list[Plan] = []
        self._recogniser = Recogniser()
        self._shell: ShellTool | None = None
        # The events of turns' own requests, and how many of `sent` have been sorted by that.
        self._own: set[int] = set()
        self._sorted = 0

    @property
    def knows_turns(self) -> bool:
        return bool(self._recogniser.turns)

    def rehearsal(self) -> Rehearsal:
        with self._lock:
            sides = (sent.request for sent in self.sent if sent.event not in self._own)
            return Rehearsal(list(self._recogniser.turns), list(map(features_of, sides)))

    @property
    def shell(self) -> ShellTool | None:
        return self._shell

    def begin(self, *steps: Step) -> Plan:
        allowance = 12 * len(steps) + limits.REQUESTS_IN_TURN
        with self._lock:
            self._latest = Plan(nonce("ask"), list(steps), len(self.sent), allowance)
            self._open.insert(0, self._latest)
            return self._latest

    def delegate(self, step: Step) -> Plan:
        """For the subagent that is given this plan's prompt.

        Nothing has shown what its own requests look like, so each of its first few gets the step.
        """
        with self._lock:
            self._delegated.append(Plan(nonce("ask"), [step] * 3, len(self.sent), 0))
            return self._delegated[-1]

    def release(self, plan: Plan) -> None:
        with self._lock:
            if not plan.gate.done():
                plan.gate.set_result(None)

    def end_review(self, plan: Plan, review: Review, awaited: bool) -> None:
        with self._lock:
            plan.reviews.remove(review)
            if awaited:
                plan.awaited[review.side.event] = review.call
        assert review.side.hold
        review.side.hold.set_result(None)

    def end(self, plan: Plan, turn: Turn) -> None:
        """Only now is it certain which request was the turn's: the one whose reply was heard."""
        with self._lock:
            self._open = [each for each in self._open if each is not plan]
            if turn.answer:
                self._own |= {sent.event for sent in turn.sent if sent.heard}
                self._recogniser.turns.append(features_of(turn.request))
                self._shell = find_shell_tool(turn.request.tools) or self._shell

    def forget(self) -> None:
        """Another agent takes over, whose requests look different."""
        with self._lock:
            self._recogniser, self._shell, self._sorted = Recogniser(), None, len(self.sent)

    def __call__(self, exchange: ModelExchange) -> Reply:
        with self._lock:
            reply = self._answer(exchange)
            tokens = reply.tokens_for(exchange.request) if reply.status == 200 else 0
            self.sent[-1] = replace(
                self.sent[-1], tokens=tokens, status=reply.status, given=frozenset(reply.features)
            )
            return reply

    def _answer(self, exchange: ModelExchange) -> Reply:
        request, token = exchange.request, nonce("reply")
        self.sent.append(Sent(exchange.event, request, token))
        if self._latest and len(self.sent) - self._latest.start > self._latest.allowance:
            self._journal.fail(f"the agent made over {limits.REQUESTS_IN_TURN} requests in a turn")
        plain = Reply(_summary(token) if self.summarises else f"Noted: {token}")
        if request.compacts:
            return plain
        if errand := next((plan for plan in self._delegated if plan.begins_in(request)), None):
            return self._take_step(errand, exchange, plain)
        plan = next((plan for plan in self._open if request.has(plan.prompt)), None)
        if plan and plan.steps:
            if plan.steps[0].status != 200 and not plan.steps[0].once:
                return Reply(FAILURE, status=plan.steps[0].status)
            if not plan.open_call(request) and self._is_turn(plan, request):
                return self._take_step(plan, exchange, plain)
        return self._hold_for_review(exchange) or plain

    def _is_turn(self, plan: Plan, request: ModelRequest) -> bool:
        sides = (s for s in self.sent[self._sorted : plan.start] if s.event not in self._own)
        self._recogniser.sides.extend(features_of(side.request) for side in sides)
        self._sorted = max(self._sorted, plan.start)
        return self._recogniser.is_turn(request)

    def _hold_for_review(self, exchange: ModelExchange) -> Reply | None:
        plan = next(iter(self._open), None)
        if not (plan and plan.tests_review and (call := plan.open_call(exchange.request))):
            return None
        if any(call is each for each in plan.awaited.values()):
            # A reviewer that cannot parse the answer asks again and again.
            return Reply("The reviewer is not scripted.", status=400)
        exchange.hold = Future()
        plan.reviews.append(Review(exchange, call))
        return None

    def _take_step(self, plan: Plan, exchange: ModelExchange, reply: Reply) -> Reply:
        plan.taken.append(step := plan.steps.pop(0))
        self._own.add(exchange.event)
        plan.tests_review = step.tests_review
        if step.before:
            step.before()
        if step.overflow:
            return Reply(status=400, overflow=True)
        if step.status != 200:
            return Reply(FAILURE, status=step.status)
        if step.hold:
            exchange.hold, plan.held = plan.gate, exchange
        reply = Reply(
            reply.text + _filler(step.filler),
            input_tokens=step.input_tokens,
            cut=step.cut,
            reasoning=step.reasoning,
            **step.options,
        )
        if not (use := self._shell_use(step.run, exchange.request) if step.run else step.use):
            return reply
        self._journal.make_room_for_call()
        call = new_call(use.name, use.arguments)
        plan.last_call = self.sent[-1] = replace(self.sent[-1], call=call, command=use.label)
        return replace(reply, call=call)

    def _shell_use(self, command: str, request: ModelRequest) -> Use | None:
        """A mode may withhold the tool. Whether the agent then runs it anyway is worth knowing."""
        if shell := find_shell_tool(request.tools) or self._shell:
            return Use(command, shell.name, shell.arguments(command))
        names = ", ".join(sorted(tool.name for tool in request.tools)[:12]) or "none"
        self._journal.fail(f"the agent offers the model no shell tool. Its tools: {names}")
        return None


def _summary(token: str) -> str:
    """Some agents want the tags, some reject a short summary, and some a turn's opening tag."""
    return f"Noted.\n<summary>\n{token}{_filler(16)}\n</summary>"


def _filler(lines: int) -> str:
    """Agents cut off a model that repeats itself, so no two lines are alike."""
    return "".join(f"\nItem {secrets.token_hex(24)}" for _ in range(lines))
