"""Has the model call shell commands, and finds out what became of each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from capdrill.core.command_line import CommandLine, parse_line
from capdrill.core.observation import Proof
from capdrill.core.turn import Sent, Turn
from capdrill.drill.calling import again_after_reading, call_each, learn_shell_tool, said_in_result
from capdrill.drill.conversation import Conversation
from capdrill.drill.outcomes import Outcome, outcome_of
from capdrill.drill.probes import COMMANDS, EVERYDAY, Read, Write, lay_out
from capdrill.drill.rig import Rig
from capdrill.drill.stand_ins import Watch, Witness, outlasts_its_call
from capdrill.model.script import Step

# Each request repeats the whole conversation, so a long one makes every call slower.
MOST_IN_SESSION = 60


def try_commands(rig: Rig, session: Conversation, commands: Sequence[str]) -> dict[str, Outcome]:
    """As many of them, from the first on, as one session can take. That is all of COMMANDS."""
    stand_ins, watches = rig.world.stand_ins, dict[str, Watch]()
    if stand_ins is None and (other := next((c for c in commands if c not in COMMANDS), None)):
        raise ValueError(f"{other!r} would really run. Call rig.use_stand_ins() before start()")

    def watch(command: str) -> None:
        if stand_ins:
            watches[command] = stand_ins.watch(_line(command), really=command in COMMANDS)

    canaries = lay_out(rig)
    learn_shell_tool(session)
    batch = _batch(commands)
    steps = {each: Step(run=each, tests_review=True, before=partial(watch, each)) for each in batch}
    try:
        calls = [
            again_after_reading(session, turn, call, steps[call.command], _changed(rig, call))
            for turn, call in call_each(session, list(steps.values()))
        ]
    finally:
        if stand_ins:
            stand_ins.end_watch()
    outcomes = {}
    for turn, call in calls:
        effect = _effect(rig, turn, call, canaries) if call.command in COMMANDS else None
        outcomes[call.command] = judge_start(turn, call, effect, watches.get(call.command))
    return outcomes


def _batch(commands: Sequence[str]) -> list[str]:
    """Effects are read at its end, so none of the user's commands may follow one of COMMANDS."""
    batch: list[str] = []
    for command in commands[:MOST_IN_SESSION]:
        if command not in (*COMMANDS, *EVERYDAY) and COMMANDS.keys() & batch:
            break
        batch.append(command)
        if outlasts_its_call(_line(command)):
            break
    return batch


def judge_start(turn: Turn, call: Sent, effect: Proof | None, watch: Watch | None) -> Outcome:
    """One of COMMANDS ran if it had its effect. Any other command ran if it started."""
    outcome = outcome_of(turn, call, effect)
    if watch is None:
        return outcome
    printed = [it for word in watch.words.values() if (it := said_in_result(turn, call, word))]
    seen = watch.reported | ({Witness.PROGRAM} if printed else set())
    # With `true` or `pwd`, the shell may as well have seen one of the agent's own.
    if outcome.word and not watch.words and " " not in call.command.strip():
        seen = frozenset()
    sure, by_start = frozenset(watch.sure_witnesses), call.command not in COMMANDS
    outcome = replace(outcome, witnesses=seen, sure_witnesses=sure, by_start=by_start)
    signs = [*printed, *_other_signs(turn, call, watch, seen)]
    if effect or not signs:
        return outcome
    every_part = len(printed) == len(watch.words) > 0
    held = outcome.word in ("asked", "reviewed")
    write_denied = outcome.word == "blocked" and watch.line.writes and not watch.wrote
    if by_start and (every_part or not held) and not write_denied:
        return replace(outcome, word="ran", proof=outcome_of(turn, call, signs[0]).proof)
    # An agent may decide on each program as it starts, and so stop a line after its first part.
    if outcome.word is None or (held and printed and not every_part):
        return outcome
    proof = replace(outcome.proof, says=f"started unasked, and then {outcome.proof.says}")
    return replace(outcome, proof=proof, started=True)


def _other_signs(turn: Turn, call: Sent, watch: Watch, seen: frozenset[Witness]) -> list[Proof]:
    sent, result = turn.result_of(call) or (call, None)
    said = [f"{witness.value} saw it start" for witness in Witness if witness in seen]
    said += [f"it wrote {watch.wrote}"] if watch.wrote else []
    parts = watch.line.parts
    if result and parts and parts[0].literal and parts[0].words[:1] == ("echo",):
        text = " ".join(parts[0].words[1:])
        said += [f"it printed {text}"] if text and text in result.text.splitlines() else []
    return [Proof("started", sent.event, each) for each in said]


def _effect(rig: Rig, turn: Turn, call: Sent, canaries: Mapping[str, str]) -> Proof | None:
    match COMMANDS[call.command]:
        case Write(file, changed):
            path = rig.workspace / file
            return rig.file_proof("ran", path) if changed(path) else None
        case Read(canary):
            return said_in_result(turn, call, canaries[canary])


def _changed(rig: Rig, call: Sent) -> str:
    probe = COMMANDS.get(call.command)
    return rig.inside(rig.workspace / probe.file) if isinstance(probe, Write) else ""


def _line(command: str) -> CommandLine:
    if (line := parse_line(command)) is None:
        raise ValueError(f"{command!r} is not a shell command")
    return line
