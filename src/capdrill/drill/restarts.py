"""The two kinds of restart, and the client that goes on with its conversations after either.

A gateway can outlive its agent. An error is then no loss: the client reopens its session, and after
another error it reconnects. Only the turn that it finally gets is judged.
"""

import signal
from collections.abc import Iterator

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event, Kind
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Turn
from capdrill.drill.agent import DrilledAgent, DrilledSession
from capdrill.drill.controls import Controls
from capdrill.drill.environment import MOMENT
from capdrill.drill.running_turn import RunningTurn


class ReturningClient:
    """It has one connection at a time, and makes a new one when it needs to."""

    def __init__(self, rig: Controls, has_gateway: bool) -> None:
        self._rig, self._world, self._has_gateway = rig, rig.world, has_gateway
        self._agent: DrilledAgent | None = None
        self._allowing = False
        # Whether a crash now hits only the agent behind the gateway.
        self.agent_alone = False
        # What became of the agent alone, and each failure that the client got over.
        self._mishaps: list[Proof] = []

    @property
    def agent(self) -> DrilledAgent:
        if self._agent is None:
            self._agent = self._rig.start()
            self._agent.driver.allowing = self._allowing
        return self._agent

    def conversation(self, allowing: bool = False) -> tuple[DrilledSession, Turn]:
        """A new session, and a plain turn in it."""
        self._allowing = self.agent.driver.allowing = allowing
        session = self.agent.new_session()
        return session, session.ask()

    def each_restart(self) -> Iterator[None]:
        """For a `for` loop: everything restarts, and then, through a gateway, the agent alone."""
        yield
        if self._has_gateway:
            self._world.step("Now the agent alone is killed, and the gateway lives on")
            self.agent_alone, self._mishaps = True, []
            yield

    def placed(self, *proofs: Proof) -> list[Proof]:
        """The proofs, and then the mishaps. Through a gateway, each names the kind of restart."""
        kind = "With the agent alone killed" if self.agent_alone else "With everything restarted"
        told = [*proofs, *self._mishaps]
        return [proof.about(kind) for proof in told] if self._has_gateway else told

    def stop(self) -> None:
        """Everything is ended politely."""
        if self._agent:
            self._agent.stop()
        self._agent = None

    def crash(self, running: RunningTurn | None = None) -> None:
        """SIGKILL for the present kind of restart. `running` is the turn that it may cut off."""
        if not self.agent_alone:
            self.agent.kill()
            self._agent = None
            return
        # A race with the agent's own write is no doing of the gateway's.
        self._world.pause(1)
        self._kill_behind()
        self.agent.driver.answering = True
        if running and not self._world.wait(lambda: running.ended):
            self._mishaps.append(Proof("The turn never ended, so the client reconnected"))
            self.stop()
        elif self._world.wait(lambda: self.agent.crashed, MOMENT):
            self._mishaps.append(Proof("The gateway ended too, so the client reconnected"))
            self.stop()

    def go_on(self, session: DrilledSession) -> tuple[DrilledSession, Turn]:
        """The session as it is open now, and a plain turn in it, which may have failed."""
        if session.agent is self._agent:
            if turn := self._try(session, "reopened the session"):
                return session, turn
            if not self.agent.crashed:
                reopened = self.agent.reopen(session.id)
                if turn := self._try(reopened, "reconnected"):
                    return reopened, turn
            self.stop()
        reopened = self.agent.reopen(session.id)
        return reopened, reopened.attempt()

    def require_resume(self) -> None:
        """The control for a loss. A gateway may not bear a second of its kind beside it."""
        self.stop()
        self._rig.require_resume()

    def _try(self, session: DrilledSession, remedy: str) -> Turn | None:
        running = session.begin()
        self._world.wait(lambda: running.ended)
        if (turn := running.so_far()).ending is Ending.COMPLETED:
            return running.finish()
        how = "got no answer at all" if turn.ending is Ending.SILENT else "failed"
        says = f"A prompt {how}, so the client {remedy}"
        self._mishaps.append(Proof(says, turn.event, turn.error))
        return None

    def _kill_behind(self) -> None:
        doomed, proof = self._running_behind(), Proof("The gateway had no agent running")
        for name in doomed:
            event = self._world.journal.add(Kind.SIGNAL, process=name, signal=signal.SIGKILL.name)
            proof = Proof(f"SIGKILL went to the agent ({', '.join(doomed)})", event.seq)
        self._mishaps.append(proof)
        self._world.sandbox.kill([start.data["pid"] for start in doomed.values()])
        if not self._world.wait(lambda: doomed.keys().isdisjoint(self._running_behind())):
            raise Inconclusive("the agent behind the gateway could not be ended alone")

    def _running_behind(self) -> dict[str, Event]:
        """The start of each traced process that has not ended, by its name."""
        traced = [event for event in list(self._world.journal.events) if event.kind is Kind.TRACE]
        ended = {event.data["process"] for event in traced if event.data["way"] == "end"}
        starts = {event.data["process"]: event for event in traced if event.data["way"] == "start"}
        return {name: start for name, start in starts.items() if name not in ended}
