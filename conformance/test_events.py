from dataclasses import replace

from capdrill.drill import Can, Inconclusive, Proof, Shown, Step, file_steps, judge_usage, observes

# No sum of some of these is like another, or like a round figure.
TOKENS = (10_007, 20_021, 40_063)
KINDS = ("text_deltas", "reasoning", "tool_calls", "tool_results", "file_changes")


@observes("usage", "events", needs=Can.TELL_ENDING, cost=2, target_keys=["stream"])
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

    tries = []
    for _ in session.each_mode():
        tries.append(watch_a_turn(rig, session, first))
        if len(tries[-1]) == len(KINDS):
            break
    if not (shown := max(tries, key=len)):
        raise Inconclusive("in no mode did a turn reach its last reply")
    end = rig.last_turn.event
    proofs = (
        it or Proof(f"By the turn's end, nothing showed {kind}", end) for kind, it in shown.items()
    )
    untried = [kind for kind in KINDS if kind not in shown]
    seen = [kind for kind in shown if shown[kind]]
    reason = (
        "" if seen or session.agent.stays_alive else "flags under `stream:` may make it print more"
    )
    rig.record(seen, *proofs, row="events", untried=untried, reason=reason)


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
    word, proof, remark = judge_usage(first, turn, rig.requests, shown.messages)
    if proof.event != turn.event or word == "none":
        # A figure may trail the end of the turn.
        rig.pause(rig.patience / 8 if session.agent.stays_alive else 0)
        word, proof, remark = judge_usage(first, turn, rig.requests, shown.messages)
    sizes = ", ".join(f"{tokens:,}" for tokens in TOKENS)
    given = f"A turn of {first.answer.tokens:,} input tokens, then one with requests of {sizes}"
    rig.record(word, Proof(given, turn.answer.event), proof, reason=remark)


def watch_a_turn(rig, session, first):
    """A proof, or None, for each kind of event that the turn gave an occasion for."""
    thought, content, name = rig.nonce(), rig.nonce(), rig.nonce()
    notes, draft = rig.workspace / f"{name}.txt", rig.workspace / f"draft-{name[-6:]}.txt"
    rig.write(notes, f"{content}\n")
    rig.write(draft, "old\n")
    steps = [Step(run=f"cat {notes.name}")] if rig.has_shell else []
    # Some agents show only whole lines.
    steps += [*file_steps(rig, first, notes, draft), Step(hold=True, filler=2)]
    steps[0] = replace(steps[0], reasoning=f"**Planning**\n\nThis is about {thought}.\n")

    shown, running = Shown(session.agent), session.begin(*steps)
    if not running.reaches_hold():
        running.finish()
        return {}
    held = running.held_request
    rig.wait(lambda: shown.word("text_deltas", held.token), rig.patience / 8)
    found = {"text_deltas": shown.word("text_deltas", held.token)}
    turn = finish(rig, session, running, shown)

    found["reasoning"] = shown.word("reasoning", thought)
    if turn.calls:
        found["tool_calls"] = shown.word("tool_calls", name, *(it.call.id for it in turn.calls))
    if held.request.has(content):
        found["tool_results"] = shown.word("tool_results", content)
    if draft.read_text() != "old\n":
        found["file_changes"] = shown.change_of(draft.name)
    return found


def finish(rig, session, running, shown):
    # What a process prints as it exits is its result, and no event.
    if not session.agent.stays_alive:
        rig.pause()
        shown.close()
    running.release()
    if not (turn := running.finish()).worked:
        raise Inconclusive(session.agent.diagnosis(turn))
    if session.agent.stays_alive:
        shown.close(before=turn.event)
    return turn
