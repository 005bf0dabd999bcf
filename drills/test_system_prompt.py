from capdrill.drill import Can, Inconclusive, NotApplicable, observes


@observes(
    "system_prompt", needs=[Can.APPEND_SYSTEM, Can.RESUME], cost=3, target_keys=["system_prompt"]
)
def test_system_prompt(rig):
    """The client appends text for a new session, resumes it with none, and again with other text.

    The text counts wherever the request has it, since some agents send it as a message.
    """
    word, other = rig.nonce(), rig.nonce()
    session = rig.start().appending(f"Name each branch after {word}.").new_session()
    first = session.ask()
    proofs = [first.proof("In a new session", word, "the text")]
    if not first.model_saw(word):
        return rig.record([], *proofs)
    session.stop()

    try:
        reopened, plain = rig.restore(session, first)
        reopened.stop()
        agent = rig.start().appending(f"Name each tag after {other}.")
        _, changed = rig.restore(session, first, agent)
    except (Inconclusive, NotApplicable) as why:
        doubt = str(why) if isinstance(why, Inconclusive) else ""
        return rig.record(["new"], *proofs, untried=["resume", "changed_on_resume"], reason=doubt)

    is_doubled = times(plain, word) > times(first, word)
    what = f"the text {times(plain, word)} times" if is_doubled else "the text"
    proofs.append(plain.proof("After a resume without it", word, what))
    proofs.append(changed.proof("After a resume with other text", other, "that"))
    ways = {
        "new": True,
        "resume": plain.model_saw(word) and not is_doubled,
        "changed_on_resume": changed.model_saw(other),
    }
    rig.record([way for way, holds in ways.items() if holds], *proofs)


def times(turn, word):
    return sum(message.text.count(word) for message in turn.request.messages)
