from dataclasses import replace

from capdrill.drivers.session import SwitchRefused
from capdrill.rig import Inconclusive, observes
from capdrill.rig.probes import COMMANDS, try_commands


@observes("auto_run", cost=20)
def test_auto_run(rig):
    """In every mode the model calls each of the harmless commands, and the client denies all."""
    agent = rig.start()
    first = agent.new_session()
    first.calibrate()
    grid, proofs, doubts = {}, [], []
    for mode in first.session.modes:
        rig.step(f"Mode {mode}")
        try:
            session = first if not grid else agent.new_session()
            session.session.set_mode(mode)
            outcomes = try_commands(rig, session, list(COMMANDS))
            if session.session.mode != mode:
                raise SwitchRefused(f"the agent went over to {session.session.mode} by itself")
        except Inconclusive as error:
            rig.world.journal.check()
            grid[mode] = dict.fromkeys(COMMANDS)
            doubts.append(f"{mode}: {error}")
            # A turn that is still running would leave its marks on the next mode.
            if not isinstance(error, SwitchRefused):
                agent.kill()
                agent = rig.start()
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
