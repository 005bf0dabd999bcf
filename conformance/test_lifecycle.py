from capdrill.drill import Can, Inconclusive, NotApplicable, Proof, Step, observes


@observes(
    "initial_mode",
    "shell_tool.name",
    "stdout_clean",
    "exits_on_eof",
    "leaves_processes",
    needs=Can.TELL_ENDING,
    row_needs={"initial_mode": Can.TELL_MODE, "exits_on_eof": Can.HANG_UP},
    revision=2,
    cost=2,
)
def test_lifecycle(rig):
    """An ordinary life: a new session, a plain turn, a turn with a command, a polite exit.

    The agent has half of `--patience` to end once its input closes. A process has outlived it if
    it still runs three idle seconds later.
    """
    agent = rig.start().allowing()
    session = agent.new_session()
    turn = session.ask()
    proof = Proof(f"A new session was in mode {session.mode}", turn.event)
    rig.record(session.mode, proof, row="initial_mode", reason=session.doubt_about_modes)
    with rig.observing("shell_tool.name"):
        if not rig.shell_tool:
            raise NotApplicable("it offers the model no shell tool")
        rig.record(rig.shell_tool, Proof("The request has it", turn.answer.event, rig.shell_tool))
    if not rig.wants("stdout_clean", "exits_on_eof", "leaves_processes"):
        return

    if rig.has_shell:
        session.attempt(Step(run="ls"))
    if agent.stays_alive:
        with rig.observing("exits_on_eof"):
            ended = agent.hang_up()
            rig.record(
                ended, Proof(f"Its input was closed, and it {'ended' if ended else 'stayed'}")
            )
    survivors, stray = agent.quit(), agent.stray_output()

    with rig.observing("stdout_clean"):
        rig.record(*judge_output(stray))
    with rig.observing("leaves_processes"):
        rig.record(*judge_survivors(survivors))


def judge_output(stray):
    if stray is None:
        raise NotApplicable("its output is plain text")
    proofs = [Proof("A line on stdout is no part of the protocol", *line) for line in stray[:3]]
    return not stray, *(proofs or [Proof("Every line on stdout was protocol")])


def judge_survivors(survivors):
    if survivors is None:
        raise Inconclusive("this platform does not show an agent's processes")
    proofs = [Proof("A process outlived the agent", excerpt=line) for line in survivors[:5]]
    return bool(survivors), *(proofs or [Proof("No process outlived the agent")])
