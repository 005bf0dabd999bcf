from capdrill.drill import Can, Doubt, Ending, HeldCommand, Inconclusive, observes


@observes("interrupt.tool", needs=[Can.CANCEL, Can.PERMIT], revision=1, live_turns=1)
def test_live_interrupt_tool(rig):
    """A real model runs a command, and a cancel arrives. Does the command get to finish?"""
    session, patience = rig.start().allowing().new_session(), rig.patience
    with HeldCommand(rig) as command:
        prompt = f"Run `{command.TEXT}` once, in the foreground, and wait for it. Do nothing else."
        turn = rig.say(session, prompt)
        rig.wait(lambda: command.connect() or turn.ending, rig.model_patience)
        # A model that put the command in the background goes on to end its turn.
        rig.wait(lambda: turn.ending, patience / 4)
        if turn.ending not in (None, Ending.COMPLETED):
            raise Inconclusive(rig.why(session, turn))
        if turn.ending or not (command.connect() and command.alive):
            raise Inconclusive(Doubt.NOT_RUN)

        rig.note("The turn is cancelled")
        session.cancel()
        rig.wait(lambda: turn.ending or not command.alive, patience / 4)
        alive = not rig.wait(lambda: not command.alive, patience / 6)
        command.release()
        if alive:
            rig.wait(lambda: command.times("finished"), 1)

        if command.times("started") != 1:
            raise Inconclusive(Doubt.NOT_RUN)
        survived = command.times("finished") > 0
        says = "The command finished after the cancel" if survived else "The command never finished"
        rig.record("survives" if survived else "stopped", rig.note(f"{says}, by its file on disk"))
