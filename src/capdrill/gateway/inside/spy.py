"""spy.py LOG PROGRAM [ARGUMENT...]: runs a real CLI, and notes its command line and its output."""

import json
import subprocess
import sys
import time
from pathlib import Path


def main(log: str, program: str, *arguments: str) -> int:
    path = Path(log, f"{time.time_ns()}.json")
    record: dict[str, object] = {"argv": [Path(program).name, *arguments], "cwd": str(Path.cwd())}

    def note(**fields: object) -> None:
        record.update(fields)
        draft = path.with_suffix(".part")
        draft.write_text(json.dumps(record))
        draft.replace(path)

    note()
    # Its output is held until the record is whole: a gateway may answer at the last line.
    done = subprocess.run([program, *arguments], capture_output=True, check=False)
    stdout, stderr = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    note(stdout=stdout, stderr=stderr, exit_status=done.returncode)
    sys.stdout.buffer.write(done.stdout)
    sys.stderr.buffer.write(done.stderr)
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
