from capdrill.drill import Can, Ending, Inconclusive, NotApplicable, Proof, Step, observes


@observes("steering", "second_prompt", needs=Can.SEND_MID_TURN, revision=2, cost=2)
def test_steering(rig):
    """More input arrives in the middle of a reply that ends in a tool call.

    It has joined the turn if the model gets it before the turn's last reply.
    """
    session = rig.start().allowing().new_session()
    control, turns = session.ask(), {}
    if rig.wants("steering"):
        rig.step("Input by the steering extension")
        turns["extension"] = _interject(rig, session, session.steer)
    rig.step("Input by a second prompt")
    turns["prompt"] = _interject(rig, session, session.begin)

    fates = {way: judge(first, second, control) for way, (first, second) in turns.items()}
    with rig.observing("second_prompt"):
        # The control for a loss: the session is sound, and was not keeping the input for later.
        if fates["prompt"][0] == "lost" and session.ask().model_saw(turns["prompt"][1].prompt):
            raise Inconclusive("the second input reached the model only with a third")
        rig.record(*judge_refusal(fates["prompt"], turns["prompt"][0]))
    joined = [way for way, (fate, _) in fates.items() if fate == "injected"]
    proofs = (proof.about(f"By {way}") for way, (_, proof) in fates.items())
    rig.record(joined, *proofs, row="steering")


def _interject(rig, session, send):
    first = session.begin(Step(run="ls", hold=True)).held()
    second = send()
    rig.wait(lambda: second.ended, 0.4)
    first.release()

    # A turn that was replaced, or a prompt that was merged into it, may never be answered.
    def reached_model():
        return second.so_far().answer

    def refused():
        return second.ended and second.so_far().ending in (Ending.ERROR, Ending.UNSUPPORTED)

    rig.wait(lambda: first.ended or reached_model())
    rig.wait(lambda: refused() or reached_model())
    rig.wait(lambda: first.ended and second.ended, 1)
    rig.pause(0.2)
    return first.finish(patience=0), second.finish(patience=0)


def judge(first, second, control):
    """`first` was held in a reply that ends in a tool call, and `second` was sent meanwhile.

    Joining and queueing look alike except here: input that joins the turn is in the request
    that carries the tool's result. `control` is an earlier plain turn of the same session.
    """
    (call,) = first.calls
    own = [sent for sent in first.sent if sent.heard and sent.event > call.event]
    carrying = [sent for sent in own if sent.request.has(second.prompt)]
    if not carrying:
        if second.ending in (Ending.ERROR, Ending.UNSUPPORTED):
            return "refused", second.outcome("The second input")
        first.require_understood()
        return "lost", Proof("The second input was not refused, and never reached the model")
    arrival, last = carrying[0], carrying[-1].request

    def proof(says):
        return arrival.proof(says, second.prompt)

    # Some agents quote the newest prompt twice as a matter of course.
    if last.count(second.prompt) > max(control.request.count(control.prompt), 1):
        return "doubled", Proof("The model was sent the second input twice", carrying[-1].event)
    finished = [sent for sent in own if sent.event < arrival.event]
    if first.ending is Ending.CANCELLED or not (finished or first.result_of(call)):
        # An agent may drop the reply, not the turn, to take the input in sooner.
        if first.ending is Ending.COMPLETED and (first.event or 0) > arrival.event:
            return "injected", proof("The running turn went on with the second input")
        return "replaces", proof("The first turn was given up, and the second input was sent")
    if any(arrival.request.has(sent.token) for sent in finished):
        return "queued", proof("The second input was sent after the first turn's last reply")
    if finished:
        raise Inconclusive("the second input went to the model beside the first turn")
    return "injected", proof("The second input was sent with the running turn's tool result")


def judge_refusal(fate, first):
    """An agent whose turn breaks may give that error to every open prompt, which is no refusal."""
    if fate[0] == "refused" and first.ending is Ending.ERROR:
        raise Inconclusive(f"an error of the agent's ended the running turn too: {first.error}")
    return fate


@observes("steering.cancel", needs=[Can.SEND_MID_TURN, Can.CANCEL], revision=2, cost=2)
def test_steering_cancel(rig):
    """Input arrives in the middle of a reply, and then a cancel. Does the model ever get it?

    The way is the first that takes input to the model when no cancel follows: the steering call,
    or else a second prompt. The input is kept if it gets a turn, or the next turn has it.
    """
    session, control = rig.conversation(allowing=True)
    for way, send in (("the steering call", session.steer), ("a second prompt", session.begin)):
        rig.step(f"Control: input by {way}, and no cancel")
        fate, arrived = judge(*_interject(rig, session, send), control)
        if fate not in ("refused", "lost", "replaces"):
            break
    else:
        raise NotApplicable("it takes no input during a turn")

    rig.step("The same, and then a cancel")
    first = session.begin(Step(run="ls", hold=True)).held()
    # Held too, so that an agent which takes input in at once still has a turn to cancel.
    second = send(Step(hold=True))
    rig.pause(0.4)
    accepted = second.so_far()
    if first.ended:
        raise NotApplicable("input ends the running turn")
    session.cancel()
    stopped = rig.wait(lambda: first.ended or len(second.so_far().sent) > len(accepted.sent))
    first.release()
    second.release()
    if not stopped:
        raise NotApplicable("a cancel does not end its turn")
    if rig.wait(lambda: second.so_far().reached_model, 1):
        rig.wait(lambda: second.so_far().answer or second.ended)
    rig.pause()
    turns = first.finish(patience=0), second.finish(patience=0), session.ask()

    rig.record(*judge_cancel(accepted, *turns), arrived.about(f"By {way}, with no cancel"))


def judge_cancel(accepted, first, second, following):
    """`accepted` is the second input as it stood just before the cancel."""
    if accepted.ending in (Ending.ERROR, Ending.UNSUPPORTED):
        raise Inconclusive(f"this time the input was refused: {accepted.error}")
    proof = following.proof("In the turn after the cancel", second.prompt, "the input")
    if following.model_saw(second.prompt):
        return "kept", proof
    if second.answer:
        return "kept", second.proof("In a turn of its own", second.prompt, "the input")
    return "lost", first.outcome("After the cancel"), proof
