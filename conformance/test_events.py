from capdrill.drill import Can, Inconclusive, Proof, Shown, Step, edit_steps, judge_usage, observes

# No sum of some of these is like another, or like a round figure.
TOKENS = (10_007, 20_021, 40_063)
KINDS = {"text_deltas", "reasoning", "tool_calls", "tool_results", "file_changes"}


@observes("usage", "events", needs=Can.TELL_ENDING, cost=2)
def test_events_and_usage(rig):
    """A turn has three requests, each of a known size. Then the model thinks, reads and edits.

    The client allows all. The last reply is held, and its first words must show meanwhile.
    """
    session = rig.start().streaming().allowing().new_session()
    first = session.ask()
    if rig.wants("usage"):
        with rig.observing("usage"):
            observe_usage(rig, session, first)
    if not rig.wants("events"):
        return

    for _ in session.each_mode():
        shown, untried = watch_a_turn(rig, session, first)
        if not untried:
            break
    if "text_deltas" in untried:
        raise Inconclusive("in no mode did a turn reach its last reply")
    proofs = [shown[kind] or Proof(f"Nothing showed {kind}") for kind in sorted(KINDS - untried)]
    rig.record({kind for kind in shown if shown[kind]}, *proofs, row="events", untried=untried)


def observe_usage(rig, session, first):
    if not rig.has_shell:
        raise Inconclusive("without a shell tool, a turn has only one request")
    shown = Shown(session.agent)
    commands = ("ls", "pwd", "")
    turn = session.ask(
        *(Step(run=it, input_tokens=n) for it, n in zip(commands, TOKENS, strict=True))
    )
    if tuple(sent.tokens for sent in (*turn.calls, turn.answer)) != TOKENS:
        raise Inconclusive("the turn did not have the three requests that were scripted")
    # A figure may trail the end of the turn.
    rig.pause()
    word, proof, remark = judge_usage(first, turn, rig.requests, shown.messages)
    sizes = ", ".join(f"{tokens:,}" for tokens in TOKENS)
    given = f"A turn of {first.answer.tokens:,} input tokens, then one with requests of {sizes}"
    rig.record(word, Proof(given, turn.answer.event), proof, reason=remark)


def watch_a_turn(rig, session, first):
    """A proof or None for each kind of event, and the kinds that had no occasion."""
    thought, content, name = rig.nonce(), rig.nonce(), rig.nonce()
    notes, draft = rig.workspace / f"{name}.txt", rig.workspace / f"draft-{name[-6:]}.txt"
    rig.write(notes, f"{content}\n")
    reading = f"cat {notes.name}" if rig.has_shell else ""
    edits = edit_steps(rig, first, draft) if reading else []
    thinks = f"**Planning**\n\nThis is about {thought}.\n"
    steps = [Step(run=reading, reasoning=thinks), *edits] if reading else []
    # Some agents show only whole lines.
    steps.append(Step(hold=True, filler=2, reasoning="" if reading else thinks))

    shown, running = Shown(session.agent), session.begin(*steps)
    if not running.reaches_hold():
        running.finish()
        return {}, KINDS
    turn, held = running.so_far(), running.held_request
    call = turn.calls[0] if turn.calls else None
    occasions = {
        "tool_calls": call,
        "tool_results": held.request.has(content),
        "file_changes": edits and draft.read_text() != "old\n",
    }
    untried = {kind for kind, occurred in occasions.items() if not occurred}
    signs = {
        "text_deltas": lambda: shown.word("text_deltas", held.token),
        "reasoning": lambda: shown.word("reasoning", thought),
        "tool_calls": lambda: shown.word("tool_calls", reading, call.call.id),
        "tool_results": lambda: shown.word("tool_results", content),
        "file_changes": lambda: shown.change_of(draft.name),
    }
    signs = {kind: sign for kind, sign in signs.items() if kind not in untried}
    rig.wait(signs["text_deltas"], rig.patience / 8)
    delta = signs["text_deltas"]()
    # What a process prints as it exits is its result, and no event.
    if not session.agent.stays_alive:
        rig.pause()
        shown.close()
    running.release()
    turn = running.finish()
    if not turn.worked:
        raise Inconclusive(session.agent.diagnosis(turn))
    if session.agent.stays_alive:
        shown.close(before=turn.event)
    return {kind: sign() for kind, sign in signs.items()} | {"text_deltas": delta}, untried
