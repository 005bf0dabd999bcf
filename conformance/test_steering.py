from capdrill.drill import Can, Ending, Inconclusive, Proof, Step, observes


@observes("steering", "second_prompt", needs=Can.SEND_MID_TURN, revision=1, cost=2)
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
        rig.record(*fates["prompt"])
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
