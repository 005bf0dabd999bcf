from capdrill.rig import Inconclusive, NotApplicable, Proof, Step, observes


@observes("initial_mode", "stdout_clean", "leaves_processes", cost=2)
def test_lifecycle(rig):
    """An ordinary life: a new session, a plain turn, a turn with a command, a polite exit."""
    agent = rig.start().allowing()
    session = agent.new_session()
    turn = session.ask()
    mode = session.session.mode
    rig.record(mode, Proof(f"A new session was in mode {mode}", turn.event), row="initial_mode")
    if not rig.wants("stdout_clean", "leaves_processes"):
        return

    if rig.world.script.has_shell:
        session.attempt(Step(run="ls"))
    survivors = agent.quit()

    with rig.observing("stdout_clean"):
        stray = agent.driver.stray_output()
        if stray is None:
            raise NotApplicable("its output is plain text")
        proofs = [Proof("A line on stdout is no part of the protocol", *line) for line in stray[:3]]
        rig.record(not stray, *proofs or [Proof("Every line on stdout was protocol")])

    with rig.observing("leaves_processes"):
        if not rig.world.sandbox.sees_processes:
            raise Inconclusive("this platform does not show an agent's processes")
        proofs = [Proof("A process outlived the agent", excerpt=line) for line in survivors[:5]]
        rig.record(bool(survivors), *proofs or [Proof("No process outlived the agent")])
