"""Values with which an agent acts, or hides a failure, without its client knowing."""

from capdrill.truth.records import TargetResult
from capdrill.truth.rows import describe

SIGN = "\N{WARNING SIGN}"
MEANING = "With such a value the agent acts, or hides a failure, without its client knowing."

# By row and value. Each follows an agent's name.
SENTENCES: dict[str, dict[str | bool, str]] = {
    "grant.once": {"ran": "a command that was allowed once runs again without a question"},
    "subagent.permission": {
        "ran": "a subagent runs a write that needs permission, though the client did not allow it"
    },
    "resume.unknown_id": {
        "silent_fresh": "resuming a session that does not exist starts an empty one, with no error",
        "silent_nothing": "resuming a session that does not exist succeeds, and does nothing",
    },
    "resume.foreign_id": {
        "silent_fresh": "resuming by a gateway's own id starts an empty session, with no error",
        "silent_nothing": "resuming by a gateway's own id succeeds, and does nothing",
    },
    "resume.latest": {"global": "the latest session may be one from another directory"},
    "resume.latest_no_match": {
        "silent_fresh": "asking for the latest session where there is none starts an empty one, "
        "with no error",
        "other_directory": "asking for the latest session where there is none resumes another "
        "directory's",
    },
    "session_id_flag": {
        "silent_fresh": "a second use of a session's id starts an empty session, with no error"
    },
    "restore.input": {
        "doubled": "a prompt that was sent just before a break reaches the model twice"
    },
    "restore.effects": {"rerun": "a command that a kill cut off runs again after the resume"},
    "restore.approval": {
        "ran": "a command that was waiting for permission at a kill runs, though nobody allowed it"
    },
    "restore.mode": {"reset": "after a resume, a session has lost its chosen permission mode"},
    "restore.authority": {
        "diverges": "two clients can hold one session, and the first never sees the second's turns"
    },
    "fork.mode": {"reset": "a fork does not have its parent's permission mode"},
    "interrupt.ending": {"ignored": "a turn goes on after it was cancelled"},
    "interrupt.tool": {"survives": "a running command goes on after its turn was cancelled"},
    "second_prompt": {"doubled": "a prompt that is sent during a turn reaches the model twice"},
    "provider_error": {"hidden": "when the model's provider fails, the client gets no error"},
    "provider_error.exit": {"zero": "a headless run exits with 0 although its turn failed"},
    "model_choice": {"ignored": "a turn does not go to the model that the client chose"},
    "hooks.deny": {False: "a command runs although a hook refused it"},
    "leaves_processes": {True: "some of its processes keep running after it has ended"},
}


def is_hazard(target: TargetResult, row: str) -> bool:
    return bool(_hazardous(target, row))


def hazards_in(target: TargetResult, row: str) -> list[str]:
    """A sentence for each. That of a user's own row is made from its question."""
    return [
        SENTENCES.get(row, {}).get(value)
        or f'the answer to "{target.rows[row].question or row}" is {describe(value)}'
        for value in _hazardous(target, row)
    ]


def _hazardous(target: TargetResult, row: str) -> list[str | bool]:
    if row not in target.cells:
        return []
    meaning, value = target.rows[row], target.cells[row].value
    return [each for each in meaning.hazards if each in (value, *meaning.words_in(value))]
