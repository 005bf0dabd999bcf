"""What an agent may send before its drill gives up. Each is far above what real agents need."""

MIB = 2**20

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
