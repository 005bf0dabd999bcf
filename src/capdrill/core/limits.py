"""The limits on input. Each is far above what real files and real agents need."""

MIB = 2**20

# What a user's file may be before it is refused.
FILE_BYTES = 16 * MIB
YAML_CHARACTERS = MIB
TABLE_BYTES = 4 * MIB
VALUES = 200_000  # of a YAML file, and of a page's HTML tables
DIGITS = 1000  # in a row, in claims or a policy
NESTING = 32  # of YAML values, and of HTML tables
READING_SECONDS = 5

# What an agent may send before its drill gives up.
LINE_BYTES = 8 * MIB
OUTPUT_BYTES = 32 * MIB  # of one process, stdout and stderr together
REQUEST_BYTES = 16 * MIB
REQUESTS_IN_TURN = 40  # beyond those that the script itself calls for
JSON_DEPTH = 100
EVENTS = 20_000
EVIDENCE_BYTES = 32 * MIB  # of one drill
# Each scripted call raises those two.
EVENTS_FOR_CALL = 40
EVIDENCE_BYTES_FOR_CALL = MIB // 8
BUSY_SECONDS = 180  # for one wait, however hard the agent works
