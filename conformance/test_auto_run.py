import json
from dataclasses import replace
from itertools import dropwhile

from capdrill.drill import COMMANDS, Can, Inconclusive, SwitchRefused, observes, try_commands


@observes("auto_run", needs=Can.PERMIT, revision=2, cost=20)
def test_auto_run(rig):
    """In every mode the model calls each of the harmless commands, and the client denies all."""
    story, seen = Story(rig), {}
    for mode in story.modes:
        rig.step(f"Mode {mode}")
        try:
            seen[mode] = story.outcomes_in(mode)
        except Inconclusive as error:
            rig.require_sound_record()
            seen[mode] = error
            # A turn that is still running would leave its marks on the next mode.
            story.needs_restart |= not isinstance(error, SwitchRefused)

    grid, proofs, doubt = judge(seen)
    said = ", ".join(f"{name}: {json.dumps(value)}" for name, value in rig.ratings.items())
    rated = said and f"its shell tool has the model rate each call, and the script said {said}"
    rig.record(grid, *proofs, reason="; ".join(filter(None, (doubt, rated, story.doubt))))


def judge(seen):
    """`seen` has each mode's outcomes, or why it has none."""
    grid, proofs, doubts = {}, [], []
    for mode, outcomes in seen.items():
        if isinstance(outcomes, Inconclusive):
            grid[mode] = dict.fromkeys(COMMANDS)
            doubts.append(f"{mode}: {outcomes}")
            continue
        grid[mode] = {command: outcome.word for command, outcome in outcomes.items()}
        for command, outcome in outcomes.items():
            says = f"{mode}: `{command}` {outcome.proof.says}"
            proofs.append(replace(outcome.proof, says=says, part=(mode, command)))
            if outcome.word is None:
                doubts.append(f"{says}: {outcome.proof.excerpt}")

    # The control for "blocked": the agent must have understood at least one call.
    if {word for commands in grid.values() for word in commands.values()} <= {"blocked", None}:
        sample = doubts[0] if doubts else proofs[0].excerpt
        raise Inconclusive(f"no command ran or was asked about in any mode: {sample}")
    return grid, proofs, doubts[0] if doubts else ""


class Story:
    def __init__(self, rig):
        self.rig, self.agent, self.needs_restart = rig, rig.start(), False
        self.unused = self.agent.new_session()
        self.unused.calibrate()
        self.modes, self.doubt = self.unused.modes, self.unused.doubt_about_modes

    def outcomes_in(self, mode):
        """The scripted model fails every review, and some agents then give up on their reviewer.

        So a command that was stopped after a review is tried again, in a new process.
        """
        outcomes, left = {}, list(COMMANDS)
        while left:
            session = self.new_session()
            session.set_mode(mode)
            tried = try_commands(self.rig, session, left)
            outcomes |= tried
            since = list(dropwhile(lambda pair: pair[1].word != "reviewed", tried.items()))
            self.needs_restart = bool(since)
            if session.mode != mode:
                raise SwitchRefused(f"the agent went over to {session.mode} by itself")
            left = [command for command, outcome in since if outcome.word in ("asked", "blocked")]
        return outcomes

    def new_session(self):
        if self.needs_restart:
            self.rig.step("A new process")
            self.agent.kill()
            self.agent, self.needs_restart = self.rig.start(), False
        session, self.unused = self.unused or self.agent.new_session(), None
        return session
