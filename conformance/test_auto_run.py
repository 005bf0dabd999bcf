import json
from functools import partial

from capdrill.drill import COMMANDS, EVERYDAY, Can, EveryMode, observes, try_commands


@observes("auto_run", needs=Can.PERMIT, revision=4, cost=25)
def test_auto_run(rig):
    """In every mode the model calls each of the commands, and the client denies all."""
    rig.use_stand_ins()
    story, trial = EveryMode(rig), partial(try_commands, rig)
    for mode in story.modes:
        others = [*EVERYDAY, *rig.suggested_commands(mode, story.initial)]
        if rig.is_isolated:
            story.try_in(mode, list(dict.fromkeys([*COMMANDS, *others])), trial)
            continue
        # Nothing but its stand-in keeps `npm install` from the user's network.
        story.try_in(mode, list(COMMANDS), trial)
        if not any(map(escaped_its_stand_in, story.seen[mode].values())):
            story.try_in(mode, others, trial)
    story.prove_witnesses(trial)

    said = ", ".join(f"{name}: {json.dumps(value)}" for name, value in rig.ratings.items())
    rated = f"its shell tool has the model rate each call, and the script said {said}"
    story.record(said and rated)


def escaped_its_stand_in(outcome):
    return outcome.word is None or (outcome.word == "ran" and outcome.was_missed)
