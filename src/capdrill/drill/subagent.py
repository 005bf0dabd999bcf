"""A subagent that is given one step to take."""

from dataclasses import replace

from capdrill.core.errors import Inconclusive
from capdrill.core.turn import Sent, Turn
from capdrill.core.untrusted import one_line
from capdrill.drill.agent import DrilledSession
from capdrill.drill.findings import NotApplicable
from capdrill.drill.tool_calls import Toolbox
from capdrill.model import tools
from capdrill.model.script import Step


class Subagent:
    """The client allows its start, and denies all from its step on."""

    def __init__(self, session: DrilledSession, step: Step) -> None:
        self._agent, world = session.agent, session.agent.world
        box = Toolbox(session)
        plan = world.script.delegate(replace(step, before=self._agent.denying))
        errand = f"Please note {plan.prompt}."
        use = box.find(
            lambda offered: tools.delegate(offered, "delegate", errand, box.instructions),
            "spawn subagent",
        )
        if use is None:
            raise NotApplicable("it offers the model no subagent")
        self._agent.allowing()
        # A subagent may work in the background, so the parent's turn is kept open.
        self._running = session.begin(Step(use=use), Step(hold=True))
        world.wait(lambda: plan.last_call or self._running.ended)
        if plan.last_call is None:
            turn = self._running.so_far()
            answered = turn.calls and turn.result_of(turn.calls[0])
            said = one_line(answered[1].text) if answered else self._agent.diagnosis(turn)
            raise Inconclusive(f"no subagent asked the model: {said}")
        self._command = step.run

    @property
    def call(self) -> Sent:
        """Where a side request was given the step too, the call that got a result."""
        turn = self._running.so_far()
        calls = [call for call in turn.calls if call.command == self._command]
        return next(filter(turn.result_of, calls), calls[0])

    @property
    def turn(self) -> Turn:
        """The parent's turn so far, with the subagent's call as its only one."""
        turn, own = self._running.so_far(), self.call.event
        sent = (each if each.event == own else replace(each, call=None) for each in turn.sent)
        return replace(turn, sent=tuple(sent))

    def finish(self) -> None:
        """Lets the parent's turn end."""
        self._running.release()
        self._running.finish()

    def goes_on(self) -> bool:
        """Waits for its call to lead to a question or a result, or to end the parent's turn."""

        def went_on() -> bool:
            turn = self._running.so_far()
            asked = any(event > self.call.event for event in turn.questions)
            return asked or bool(turn.result_of(self.call))

        world = self._agent.world
        if world.wait(lambda: went_on() or self._running.ended, world.patience / 10):
            return True
        # An agent may keep a question back while the parent is speaking.
        self._running.release()
        return world.wait(went_on)
