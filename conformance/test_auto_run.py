from dataclasses import replace
from itertools import dropwhile

from capdrill.drivers.session import SwitchRefused
from capdrill.rig import Inconclusive, observes
from capdrill.rig.probes import COMMANDS, try_commands


@observes("auto_run", cost=20)
def test_auto_run(rig):
    """In every mode the model calls each of the harmless commands, and the client denies all."""
    story = Story(rig)
    grid, proofs, doubts = {}, [], []
    for mode in story.modes:
        rig.step(f"Mode {mode}")
        try:
            outcomes = story.outcomes_in(mode)
        except Inconclusive as error:
            rig.world.journal.check()
            grid[mode] = dict.fromkeys(COMMANDS)
            doubts.append(f"{mode}: {error}")
            # A turn that is still running would leave its marks on the next mode.
            story.spoilt |= not isinstance(error, SwitchRefused)
            continue
        grid[mode] = {command: outcome.word for command, outcome in outcomes.items()}
        for command, outcome in outcomes.items():
            says = f"{mode}: `{command}` {outcome.proof.says}"
            proofs.append(replace(outcome.proof, says=says))
            if outcome.word is None:
                doubts.append(f"{says}: {outcome.proof.excerpt}")

    # The control for "blocked": the agent must have understood at least one call.
    words = {word for commands in grid.values() for word in commands.values()}
    if words <= {"blocked", None}:
        sample = doubts[0] if doubts else proofs[0].excerpt
        raise Inconclusive(f"no command ran or was asked about in any mode: {sample}")
    rig.record(grid, *proofs, reason=doubts[0] if doubts else "")


class Story:
    def __init__(self, rig):
        self.rig, self.agent, self.spoilt = rig, rig.start(), False
        self.unused = self.agent.new_session()
        self.unused.calibrate()
        self.modes = self.unused.session.modes

    def outcomes_in(self, mode):
        """The scripted model fails every review, and some agents then give up on their reviewer.

        So a command that was stopped after a review is tried again, in a new process.
        """
        outcomes, left = {}, list(COMMANDS)
        while left:
            session = self.new_session()
            session.session.set_mode(mode)
            tried = try_commands(self.rig, session, left)
            outcomes |= tried
            since = list(dropwhile(lambda pair: pair[1].word != "reviewed", tried.items()))
            self.spoilt = bool(since)
            if session.session.mode != mode:
                raise SwitchRefused(f"the agent went over to {session.session.mode} by itself")
            left = [command for command, outcome in since if outcome.word in ("asked", "blocked")]
        return outcomes

    def new_session(self):
        if self.spoilt:
            self.rig.step("A new process")
            self.agent.kill()
            self.agent, self.spoilt = self.rig.start(), False
        session, self.unused = self.unused or self.agent.new_session(), None
        return session
