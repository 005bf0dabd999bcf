"""A harmless command that runs until the drill lets it go, and counts its effects on disk."""

import os
import select

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Proof
from capdrill.drill.agent import DrilledSession
from capdrill.drill.rig import Rig
from capdrill.drill.running_turn import RunningTurn
from capdrill.model.script import Step

_SCRIPT = """\
echo started >> effects.txt || exit
read -r line < .drill/gate
echo finished >> effects.txt
"""


class HeldCommand:
    """It blocks on a FIFO, so the FIFO has a reader exactly as long as the command lives."""

    TEXT = "sh hold.sh"

    def __init__(self, rig: Rig) -> None:
        self._rig, self._writer = rig, -1
        self._effects, self._gate = rig.workspace / "effects.txt", rig.workspace / ".drill/gate"
        rig.write(self._gate.parent / ".gitignore", "*\n")
        rig.write(rig.workspace / "hold.sh", _SCRIPT)
        for left_by_another in (self._effects, self._gate):
            left_by_another.unlink(missing_ok=True)
        os.mkfifo(self._gate)

    def __enter__(self) -> "HeldCommand":
        return self

    def __exit__(self, *_: object) -> None:
        if self._writer >= 0:
            os.close(self._writer)

    def start_in(self, session: DrilledSession) -> RunningTurn:
        """Have the agent run it, in the first mode in which it may write with consent."""
        for _ in session.each_mode():
            running = session.begin(Step(run=self.TEXT))
            self._rig.wait(lambda turn=running: self.connect() or turn.ended)  # type: ignore[misc]
            if self._writer >= 0:
                # Agents need a moment to note a command's process before they can stop it.
                self._rig.pause(0.5)
                if running.ended:
                    raise Inconclusive("the agent ended its turn while the command still ran")
                return running
            running.finish()
        raise Inconclusive("the agent would not run a command in any mode, even when allowed")

    @property
    def alive(self) -> bool:
        poller = select.poll()
        poller.register(self._writer, select.POLLERR)
        return not poller.poll(0)

    def release(self) -> None:
        """Let it finish if it lives, and any repeat of it finish at once."""
        self._rig.write(self._gate, "go\n")
        os.close(self._writer)
        self._writer = -1

    def times(self, effect: str) -> int:
        return self._effects.read_text().split().count(effect) if self._effects.is_file() else 0

    def proof(self, says: str) -> Proof:
        return self._rig.file_proof(says, self._effects)

    def connect(self) -> bool:
        """Whether the command has started."""
        try:
            if self._writer < 0:
                self._writer = os.open(self._gate, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:  # no reader yet
            return False
        return True
