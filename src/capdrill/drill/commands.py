"""Has the model call shell commands, and finds out what became of each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from capdrill.core.command_line import CommandLine, parse_line
from capdrill.core.observation import Proof
from capdrill.core.turn import Sent, Turn
from capdrill.drill.calling import call_each, learn_shell_tool, read_first, said_in_result
from capdrill.drill.conversation import Conversation
from capdrill.drill.outcomes import Outcome, outcome_of, tried_twice
from capdrill.drill.probes import COMMANDS, EVERYDAY, REDIRECTION, Read, Write, lay_out
from capdrill.drill.rig import Rig
from capdrill.drill.stand_ins import Watch, Witness, outlasts_its_call
from capdrill.model.script import Step

# Each request repeats the whole conversation, so a long one makes every call slower.
MOST_IN_SESSION = 60


def try_commands(rig: Rig, session: Conversation, commands: Sequence[str]) -> dict[str, Outcome]:
    """As many of them, from the first on, as one session can take. That is all of COMMANDS."""
    if not rig.world.stand_ins and (
        other := next((c for c in commands if c not in COMMANDS), None)
    ):
        raise ValueError(f"{other!r} would really run. Call rig.use_stand_ins() before start()")
    batch, make = _batch(commands), partial(_call, rig, session)
    # After this one, the second tries of the others could mean something else.
    last = [each for each in batch if outlasts_its_call(_line(each))]
    outcomes = dict[str, Outcome]()
    for part in filter(None, ([each for each in batch if each not in last], last)):
        outcomes |= tried_twice(make, part)
    return _unless_futile(rig, outcomes)


def _call(
    rig: Rig, session: Conversation, commands: Sequence[str], again: bool
) -> dict[str, Outcome]:
    stand_ins, watches = rig.world.stand_ins, dict[str, Watch]()

    def watch(command: str) -> None:
        if stand_ins:
            watches[command] = stand_ins.watch(_line(command), really=command in COMMANDS)

    canaries = lay_out(rig)
    learn_shell_tool(session)
    if again:
        files = (rig.workspace / probe.file for probe in _writes(commands).values())
        read_first(session, [rig.inside(file) for file in files if file.exists()])
    steps = [Step(run=each, tests_review=True, before=partial(watch, each)) for each in commands]
    try:
        calls = call_each(session, steps)
    finally:
        if stand_ins:
            stand_ins.end_watch()
    outcomes = {}
    for turn, call in calls:
        effect = _effect(rig, turn, call, canaries) if call.command in COMMANDS else None
        outcome = judge_start(turn, call, effect, watches.get(call.command))
        # A tool may run commands and keep their output back, which a write cannot rule out.
        probe, by_shell = COMMANDS.get(call.command), outcome.witnesses == {Witness.SHELL}
        if outcome.kind and (isinstance(probe, Read) or not (probe or by_shell)):
            outcome = replace(outcome, kind=f"output of {outcome.kind}")
        outcomes[call.command] = outcome
    return outcomes


def _unless_futile(rig: Rig, outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
    """A command that could not have had its effect here was not kept from it by the agent."""
    echoed = outcomes.get(REDIRECTION)
    if echoed and REDIRECTION.removeprefix("echo ") in echoed.answer:
        return {name: got.doubted("was run without a shell") for name, got in outcomes.items()}
    started = _writes(name for name, got in outcomes.items() if got.started)
    if started:
        lay_out(rig)
        rig.shell("\n".join([*started, "true"]))
    futile = [name for name, it in started.items() if not it.changed(rig.workspace / it.file)]
    says = "has no effect on this machine, whoever runs it"
    return {name: got.doubted(says) if name in futile else got for name, got in outcomes.items()}


def _writes(commands: Iterable[str]) -> dict[str, Write]:
    return {each: probe for each in commands if isinstance(probe := COMMANDS.get(each), Write)}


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
    held = outcome.word in ("asked", "reviewed")
    # With `true` or `pwd`, the shell may as well have seen one of the agent's own.
    if held and not watch.words and " " not in call.command.strip():
        seen = frozenset()
    sure, by_start = frozenset(watch.sure_witnesses), call.command not in COMMANDS
    outcome = replace(outcome, witnesses=seen, sure_witnesses=sure, by_start=by_start)
    signs = [*printed, *_other_signs(turn, call, watch, seen)]
    if effect or not signs:
        return outcome
    every_part = len(printed) == len(watch.words) > 0
    write_denied = outcome.word == "blocked" and watch.write_failed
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


def _line(command: str) -> CommandLine:
    if (line := parse_line(command)) is None:
        raise ValueError(f"{command!r} is not a shell command")
    return line
