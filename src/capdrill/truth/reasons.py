"""The English of every reason that the library gives.

Each is a template for `str.format`, with named fields. `capdrill export` hands them to the
TypeScript reader, so a reason is reworded here and nowhere else.
"""

from collections.abc import Iterable

# No result fits the setup.
NO_AGENT = "the matrix has no agent {agent}"
NAME_THE_PARTS = "{reason}; ask about {agent} with {keywords}"
ONLY_FAKES = "the results for {agent} come from a fake"
ONLY_THROUGH = "{agent} was drilled only through a gateway; name it with `through`: {drilled}"
NO_GATEWAY = "{agent} was not drilled through {wanted}, nor through any other gateway"
OTHER_GATEWAY = "{agent} was not drilled through {wanted}, only through {drilled}"
OTHER_SETUP = "{agent} was not drilled with {part} {wanted}, only with {drilled}"
ENGINE_SPELLING = "{reason}; an engine is written as its name, a space and its version"
NO_VERSION = "{reason}; that is no version"
SEVERAL_VERSIONS = "{reason}; that names several versions: {versions}"
ENGINES_VERSION = "{reason}; {version} seems to be the engine's version, not the adapter's"
ON_OTHER_SURFACES = "{reason}; {surfaces} has that version"
IN_NO_VERSION = "{row} was not drilled in any version"

# No other version speaks for it.
OTHER_ENGINE = "{row} was not drilled in {version} with engine {engine}"
OLDER_THAN_ALL = (
    "{row} was not drilled in {version}, which is older than {first}, the first in which it was"
)
NOT_COMPARABLE = "{row} was not drilled in {version}, nor in a version that it can be compared with"
TOO_FAR_AHEAD = (
    "{row} was not drilled in {version}, which is more than one minor version past {last}"
)
NO_NEIGHBOUR_HAS_ENGINE = (
    "{row} was not drilled in {version}, nor with engine {engine} in {neighbours}"
)
NEIGHBOUR_UNKNOWN = "{row} was not drilled in {version}, and is unknown in {neighbour}: {why}"
NEIGHBOURS_DIFFER = "{row} was not drilled in {version}, and it changed between {old} and {new}"
NAME_THE_SETUP = "{reason}; name the setup"

# Age.
OUTDATED = "{where} was observed on {day}, {fault}"
STALE = "which is stale after {days} days"
IN_THE_FUTURE = "which is in the future"
LEAVE_IT_OUT = "{reason}; name the setup to leave it out"

# Several results, and where each is from.
LOCATED = "{target} on {platform}"
AS_ROOT = "{where} as root"
WITH_ENGINE = "{where} with {engine}"
NO_ENGINE = "no engine"
RESULTS_DIFFER = "the results differ, so name the setup: {sides}"
ONE_SIDE = "{state} for {where}"
CARRIED = "carried over to {version} from {reason}"
BETWEEN = "inferred for {version} from {reason}"
PARTLY_INFERRED = "{reason}; in part inferred from {versions}"
MORE = "{count} more"

# One cell.
NOT_APPLICABLE = "{row} does not apply: {why}"
NOT_OFFERED = "{row} is not offered through the gateway: {why}"
NOT_DRILLED = "{row} was not drilled"
CELL_UNKNOWN = "{row} is unknown: {why}"
NONE_GIVEN = "no reason given"
IS_A_GRID = "{row} depends on the mode and the command, so ask about those"
FACT = "{row} is {value}"
UNRANKED = "{fact}, which is neither a yes nor a no: name a value"
UNTRIED = "{fact}, but {ways} could not be tried"
NEW_WORDS = "{fact}, and the matrix does not say what {words} means"
UNREADABLE = "this capdrill cannot read that kind of value; upgrade capdrill"

# Runs that contradict each other. These are stored in cells.
RUNS_DISAGREED = "{count} runs disagreed: {tally}"
IN_MODE_TALLY = "`{command}` in {mode}: {tally}"
AND_MORE = "and {count} more"
NO_SUCH_MODE = "no such mode"
OBSERVED_AND_ABSENT = "one run observed it, and another found that it does not apply"
RESUMES_AT_TIMES = "its sessions came back in some drills, and not in others"

# Decisions.
NO_ONE_WAY = "no one way works in all of these: {reason}"
NOT_THROUGH_THE_CLI = "it was not drilled through the vendor's CLI"
NO_ONE_METHOD = "no one method fits all of these: {reason}"
SWAP_WILL_START_OVER = "A swap back to {agent} will start over ({reason})."
SWAP_MAY_START_OVER = "A swap back to {agent} may start over ({reason})."
SEEN_NEARBY = "{warning} That was seen in {versions}, and is not ruled out here."
OTHER_TRANSPORT = "the transport {transport} is not drilled, only {drilled}"
WHICH_TRANSPORT = "{reason}, for one transport or for both"
INITIAL_MODE_UNKNOWN = "the mode of a new session is not known: {reason}"

# Commands.
OTHER_MODE = "mode {mode} was not drilled, only {drilled}"
IN_MODE = "in mode {mode}, {reason}"
NOT_TRIED = "the command was not tried; `run --commands` tries it"
RAN = "`{command}` ran unasked"
ASKED = "`{command}` was asked about"
BLOCKED = "`{command}` was blocked before it started"
STOPPED = "`{command}` started unasked, and was then stopped"
PERHAPS_STARTED = "`{command}` was blocked, but may have started first"
REVIEWED = "`{command}` was left to a model's review"
NO_OUTCOME = "the outcome of `{command}` is unknown"
NEW_OUTCOME = "`{command}` has the outcome {outcome}, which is new to this reader"
NOT_LITERAL = "the command is not a short pipeline or list of literal words"
NOTHING_ALIKE = "nothing like `{command}` was tried"
ALIKE_DIFFER = "commands like `{command}` did not all fare the same"
UNLIKE_ITS_PARTS = "`{command}` did not fare as its parts do, so parts prove nothing"
SEPARATOR_NEVER_RAN = "nothing with {separator} was seen to run, so parts prove nothing"
SEPARATOR_NEVER_STOPPED = (
    "nothing was seen to be stopped for what follows {separator}, so parts prove nothing"
)
NEWLINE = "a newline"
MAY_NOT_BE_REACHED = "the part that is blocked may never be reached"


def a_few(items: Iterable[str], separator: str) -> str:
    """The distinct items, without the middle of a long list: a store has hundreds of versions."""
    distinct = list(dict.fromkeys(items))
    if len(distinct) > 12:
        distinct[4:-4] = [MORE.format(count=len(distinct) - 8)]
    return separator.join(distinct)


def shown(value: object) -> str:
    """A value, or a part of a setup, as a reason has it."""
    if isinstance(value, list):
        return ", ".join(value) or "none"
    if isinstance(value, bool):
        return "true" if value else "false"
    return "unrecorded" if value is None else str(value)
