from capdrill.drill import FAILURE, Can, Ending, Inconclusive, Proof, Step, observes

# A client takes these for the user's cancel, or for something that the model did.
OTHER_CAUSES = ("cancelled", "refusal", "max_tokens", "max_turn_requests")


@observes(
    "provider_error",
    "provider_error.exit",
    needs=Can.TELL_ENDING,
    row_needs={"provider_error.exit": Can.TELL_EXIT_STATUS},
    revision=3,
)
def test_provider_error(rig):
    """Every request of a turn gets HTTP 400, which is not worth a retry.

    An ordinary end of turn hides that, even if the error's text is shown as a reply. So does a
    stop reason that names another cause, such as a cancel or the model's refusal. An error
    counts only if a second session, in which a plain turn works, gets one too.
    """
    agent = rig.start()
    turn = fail_a_turn(agent)
    if turn.ending is Ending.ERROR:
        turn = fail_a_turn(agent)

    if turn.exit_status is not None:
        proof = Proof(f"After HTTP 400, the process exited with {turn.exit_status}", turn.event)
        rig.record("nonzero" if turn.exit_status else "zero", proof, row="provider_error.exit")
    rig.record(*judge(turn, FAILURE in agent.stderr), row="provider_error")


def fail_a_turn(agent):
    session = agent.new_session()
    session.ask()
    turn = session.attempt(Step(status=400))
    if turn.ending is Ending.SILENT or not turn.reached_model:
        raise Inconclusive(f"the turn did not meet the error: {agent.diagnosis(turn)}")
    return turn


@observes("provider_retry", needs=Can.TELL_ENDING)
def test_provider_retry(rig):
    """A turn's request gets one HTTP 429 with `Retry-After: 1`, and a good reply if it comes again.

    An agent may ignore that header and wait a minute. So it hangs only after four times
    `--patience`.
    """
    session, _ = rig.conversation()
    turn = session.begin(Step(status=429, once=True)).finish(patience=4 * rig.patience)
    limited = next((sent for sent in turn.sent if sent.status == 429), None)
    if not limited:
        raise Inconclusive(f"the turn did not meet the error: {session.agent.diagnosis(turn)}")

    proofs = Proof("The request got HTTP 429", limited.event), turn.outcome("Then")
    if turn.worked:
        rig.record("recovered", *proofs, turn.proof("Again", turn.prompt, "the prompt"))
    else:
        rig.record("hangs" if turn.ending is Ending.SILENT else "failed", *proofs)


def judge(turn, is_on_stderr):
    proof = turn.outcome("After HTTP 400")
    if turn.exit_status == 0 and turn.ending is Ending.COMPLETED and is_on_stderr:
        raise Inconclusive("it succeeded, and only its stderr has the error, maybe as a log")
    if turn.ending is Ending.COMPLETED:
        return "hidden", proof
    if turn.stop_reason in OTHER_CAUSES:
        return "hidden", Proof(f"After HTTP 400, it stopped for {turn.stop_reason}", turn.event)
    named = not turn.stop_reason or "error" in turn.stop_reason or "fail" in turn.stop_reason
    if turn.ending is Ending.ERROR and named:
        return "reported", proof
    raise Inconclusive(f"it is not clear what a client makes of this ending: {turn.error}")
