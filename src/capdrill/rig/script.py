"""What the model says. It is scripted by what a request contains, never by the order of arrival."""

import secrets
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from capdrill.core import limits
from capdrill.core.history import nonce
from capdrill.core.model import ModelRequest, Reply, ToolCall
from capdrill.core.turn import Sent, result_in
from capdrill.judges.requests import Look, is_a_turns, look_of
from capdrill.judges.shell_tool import ShellTool, find_shell_tool
from capdrill.system.journal import Journal
from capdrill.system.model_server import Exchange


@dataclass(frozen=True)
class Step:
    """One reply of the model. After its last step, a turn gets plain text."""

    # A command for the agent's shell tool.
    run: str = ""
    # Hold the side requests that arrive during the call, to see if the agent waits for them.
    tests_review: bool = False
    # Pause in the middle of the reply until the drill releases it.
    hold: bool = False
    # Drop the connection in the middle of the reply.
    cut: bool = False
    input_tokens: int = 100
    # Lines of filler, to make the reply long.
    filler: int = 0
    # Refuse the request as too long for the context.
    overflow: bool = False
    # Fail every request of the turn with this HTTP status.
    status: int = 200


@dataclass(eq=False)
class Plan:
    """The script of one turn."""

    prompt: str
    steps: list[Step]
    # The number of requests before the turn began.
    start: int
    allowance: int
    gate: Future[None] = field(default_factory=Future)
    held: Exchange | None = None
    last_call: Sent | None = None
    tests_review: bool = False
    reviews: list[Exchange] = field(default_factory=list)
    # The last call for which the agent was seen to wait on a side request.
    reviewed: Sent | None = None
    open: bool = True


class Script:
    def __init__(self, journal: Journal) -> None:
        self.sent: list[Sent] = []
        # Answer side requests with something that passes for a summary.
        self.summarises = False
        self._journal = journal
        self._plans: list[Plan] = []
        self._turns: list[Look] = []
        self._sides: list[Look] = []
        self._own: set[int] = set()
        self._sorted = 0
        self._shell: ShellTool | None = None

    @property
    def knows_turns(self) -> bool:
        return bool(self._turns)

    @property
    def has_shell(self) -> bool:
        return self._shell is not None

    def plan(self, *steps: Step) -> Plan:
        allowance = 12 * len(steps) + limits.REQUESTS_IN_TURN
        self._plans.append(Plan(nonce("ask"), list(steps), len(self.sent), allowance))
        return self._plans[-1]

    def learn(self, own: Sent, heard: set[int]) -> None:
        """A turn has ended: `own` was its request, and the client saw the replies to `heard`."""
        self._own |= heard
        self._turns = [*self._turns[-7:], look_of(own.request)]
        self._shell = find_shell_tool(own.request.tools) or self._shell

    def forget(self) -> None:
        """Another agent takes over, whose requests look different."""
        self._turns, self._sides, self._shell, self._sorted = [], [], None, len(self.sent)

    def __call__(self, exchange: Exchange) -> Reply:
        request, token = exchange.request, nonce("reply")
        self.sent.append(Sent(exchange.event, request, token))
        # In a summary, some agents want the tags, and some reject one that is short. A turn can
        # get this reply too, and some agents reject a turn's that starts with a tag.
        summary = f"Noted.\n<summary>\n{token}{_filler(16)}\n</summary>"
        reply = Reply(summary if self.summarises else f"Noted: {token}")
        if self._plans and len(self.sent) - self._plans[-1].start > self._plans[-1].allowance:
            self._journal.fail(f"the agent made over {limits.REQUESTS_IN_TURN} requests in a turn")
        open_plans = [plan for plan in reversed(self._plans) if plan.open]
        plan = next((plan for plan in open_plans if request.has(plan.prompt)), None)
        if plan and plan.steps and plan.steps[0].status != 200:
            return Reply("The provider failed, as scripted.", status=plan.steps[0].status)
        if plan and plan.steps and self._continues(plan, request):
            return self._take_step(plan, exchange, reply)
        for plan in open_plans[:1]:
            call = plan.last_call
            if plan.tests_review and call and not result_in(request, call, plan.prompt):
                if plan.reviewed is call:
                    # A reviewer that cannot parse the answer asks again and again.
                    return Reply("The reviewer is not scripted.", status=400)
                exchange.hold = Future()
                plan.reviews.append(exchange)
        return reply

    def _continues(self, plan: Plan, request: ModelRequest) -> bool:
        if plan.last_call and not result_in(request, plan.last_call, plan.prompt):
            return False
        for earlier in self.sent[self._sorted : plan.start]:
            if earlier.event not in self._own:
                self._sides = [*self._sides[-15:], look_of(earlier.request)]
        self._sorted = max(self._sorted, plan.start)
        return is_a_turns(look_of(request), self._turns, self._sides)

    def _take_step(self, plan: Plan, exchange: Exchange, reply: Reply) -> Reply:
        step = plan.steps.pop(0)
        self._own.add(exchange.event)
        plan.tests_review = step.tests_review
        if step.overflow:
            return Reply(status=400, overflow=True)
        if step.hold:
            exchange.hold, plan.held = plan.gate, exchange
        reply = Reply(
            reply.text + _filler(step.filler), input_tokens=step.input_tokens, cut=step.cut
        )
        if not step.run:
            return reply
        # A mode may withhold the tool. Whether the agent then runs it anyway is worth knowing.
        shell = find_shell_tool(exchange.request.tools) or self._shell
        if shell is None:
            names = ", ".join(sorted(tool.name for tool in exchange.request.tools)[:12]) or "none"
            self._journal.fail(f"the agent offers the model no shell tool. Its tools: {names}")
            return reply
        # Nine letters and digits is the one form of id that every vendor accepts.
        call = ToolCall("c" + secrets.token_hex(4), shell.name, shell.arguments(step.run))
        plan.last_call = self.sent[-1] = replace(self.sent[-1], call=call, command=step.run)
        return replace(reply, call=call)


def _filler(lines: int) -> str:
    """Agents cut off a model that repeats itself, so no two lines are alike."""
    return "".join(f"\nItem {secrets.token_hex(24)}" for _ in range(lines))
