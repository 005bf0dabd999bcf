"""Values with which an agent acts, or hides a failure, without its client knowing."""

from capdrill.truth.records import TargetResult

SIGN = "\N{WARNING SIGN}"
MEANING = "With such a value the agent acts, or hides a failure, without its client knowing."


def is_hazard(target: TargetResult, row: str) -> bool:
    if row not in target.cells:
        return False
    meaning, value = target.rows[row], target.cells[row].value
    return any(each in meaning.hazards for each in (value, *meaning.words_in(value)))
