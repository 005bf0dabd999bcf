"""What a drill leaves to the next one in its sandbox: a running agent, or a copy of a past.

The rules:
- An agent is handed on only if nothing so far was cancelled, failed or killed.
- Its session is handed on too if that is a new one in the workspace, for which no mode or model was
  chosen, and which no other client has opened.
- Whoever takes them over first shows that mode and model are those of the sandbox's first turn.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

from capdrill.core.errors import Inconclusive
from capdrill.core.turn import Turn
from capdrill.drill.agent import Agent
from capdrill.drill.conversation import Conversation
from capdrill.drill.folders import copy_of
from capdrill.sandbox.scratch import remove_tree
from capdrill.surfaces.kit import Can

if TYPE_CHECKING:
    from capdrill.drill.rig import Rig


class Handover:
    def __init__(self, rig: "Rig") -> None:
        self._rig, self._world = rig, rig.world
        # Whether a later drill will ask for a past.
        self.wants_past = False
        # The subject's, on its usual home.
        self.agents: list[Agent] = []
        self._agent: Agent | None = None
        self._past: tuple[Conversation, Turn] | None = None

    @property
    def has_past(self) -> bool:
        return self._past is not None and not self._world.journal.failed

    def keep_agent(self) -> bool:
        """Picks the agent to hand on, and ends the others. False if there is none."""
        rig, world = self._rig, self._world
        # Where the client cannot answer questions, permissions are flags of the process.
        if not (rig.can(Can.ANSWER) and world.is_undisturbed):
            return False
        running = [agent for agent in self.agents if agent.stays_alive and not agent.crashed]
        fit = [it for it in running if it.untouched or rig.can(Can.SHARE_PROCESS)]
        self._agent = max(reversed(fit), key=lambda agent: bool(agent.untouched), default=None)
        for agent in running if self._agent else ():
            if agent is not self._agent:
                agent.stop()
        return self._agent is not None

    def conversation(self, allowing: bool) -> tuple[Conversation, Turn]:
        taken, self._agent = self._agent, None
        agent = taken or self._rig.start()
        agent.driver.allowing = allowing
        session = agent.untouched[-1] if agent.untouched else agent.new_session()
        turn = session.ask()
        if taken and (session.mode, turn.request.model) != self._world.first_settings:
            raise Inconclusive("an earlier drill has changed the mode or the model")
        return session, turn

    def past(self) -> tuple[Conversation, Turn]:
        if self._past is None:
            session, turn = self.conversation(allowing=False)
            self.leave(session, turn)
            return session, turn
        self._world.sandbox.sweep()
        for folder in (self._rig.home, self._rig.workspace):
            remove_tree(folder)
            copy_of(folder.with_name(f".{folder.name}-past"), folder.name)
        self._rig.step("The home and the workspace are again as the first conversation left them")
        return self._past

    def leave(self, session: Conversation, turn: Turn) -> None:
        session.stop()
        if self.wants_past and self._world.is_undisturbed:
            self.wants_past = False
            with suppress(OSError):  # later drills then hold a conversation of their own
                for folder in (self._rig.home, self._rig.workspace):
                    copy_of(folder, f".{folder.name}-past")
                self._past = session, turn
