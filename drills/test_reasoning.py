from capdrill.drill import Can, NotApplicable, Proof, ReplyFeature, Step, new_signature, observes


@observes("restore.reasoning", needs=[Can.RESUME, Can.TELL_ENDING], cost=3)
def test_reasoning_after_restart(rig):
    """The model signs its reasoning in a reply with a tool call, and in a final one.

    After a resume, the request must have both signatures, byte for byte.
    """
    session, first = rig.conversation(allowing=True)
    if ReplyFeature.SIGNATURE not in first.request.features:
        raise NotApplicable(f"its model's API, {first.request.dialect}, has no signed reasoning")
    commands = ("ls", "") if rig.has_shell else ("",)
    steps = [Step(run=it, reasoning="Let me see.", signature=new_signature()) for it in commands]
    signed = session.ask(*steps)
    following = session.ask()
    session.stop()
    _, after = rig.restore(session, signed)

    given = [step.signature for step in steps]
    word, proof = judge(given, after, "After the resume")
    in_session, before = judge(given, following, "In the turn before the break")
    if word != "kept" and in_session != "kept":
        return rig.record(word, proof, before, reason="that is so in the next turn already")
    rig.record(word, proof)


def judge(given, turn, context):
    sent, event = turn.request.signatures, turn.answer.event
    if not (missing := [signature for signature in given if signature not in sent]):
        return "kept", Proof(f"{context}: each signature was sent back", event, " ".join(given))
    if strange := [signature for signature in sent if signature not in given]:
        says = f"{context}: in place of {missing[0]}, another signature was sent"
        return "altered", Proof(says, event, strange[0][:200])
    turn.require_understood()
    says = f"{context}: the request lacks {len(missing)} of {len(given)} signatures"
    return "lost", Proof(says, event, missing[0])
