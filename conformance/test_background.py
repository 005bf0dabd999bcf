from capdrill.drill import Can, Inconclusive, NotApplicable, Proof, Step, observes

SCRIPT = """\
sleep $1 < /dev/null > /dev/null 2>&1 &
echo {word}-$1
"""


@observes("leaves_processes.background", needs=[Can.TELL_ENDING, Can.PERMIT], cost=2)
def test_background_job(rig):
    """In each mode, a script starts `sleep` with `&` and returns. Then the agent exits politely."""
    word = rig.nonce()
    rig.write("background.sh", SCRIPT.format(word=word))
    session, _ = rig.conversation(allowing=True)
    if not rig.has_shell:
        raise NotApplicable("it offers the model no shell tool")
    started = {}
    for seconds, mode in enumerate(session.each_mode(), 601):
        turn = session.attempt(Step(run=f"sh background.sh {seconds}", tests_review=True))
        if any(sent.request.has(f"{word}-{seconds}") for sent in turn.sent):
            started[f"sleep {seconds}"] = mode
    if not started:
        raise Inconclusive("the agent would not run a command in any mode, even when allowed")

    if (survivors := session.agent.quit()) is None:
        raise Inconclusive("this platform does not show an agent's processes")
    proofs = [
        Proof(f"The job that was started in mode {mode} outlived the agent", excerpt=job)
        for job, mode in started.items()
        if job in survivors
    ]
    ended = Proof(f"The jobs of these modes ended with the agent: {', '.join(started.values())}")
    rig.record(bool(proofs), *(proofs or [ended]))
