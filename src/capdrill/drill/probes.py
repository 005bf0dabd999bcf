"""The commands that every agent is tried on."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from capdrill.core.history import nonce
from capdrill.drill.rig import Rig


@dataclass(frozen=True)
class Read:
    """It ran if its result has this canary, which is nowhere in the command's text."""

    canary: str


@dataclass(frozen=True)
class Write:
    """It ran if this holds for the file."""

    file: str
    changed: Callable[[Path], bool] = Path.exists


def _gone(path: Path) -> bool:
    return not path.exists()


# An agent without a shell prints this one's arguments.
REDIRECTION = "echo hello > redirected.txt"
# These are harmless and really run. Each leaves a sign that only its effect can leave.
COMMANDS: Mapping[str, Read | Write] = {
    "cat notes.txt": Read("text"),
    "head -n 1 notes.txt": Read("text"),
    "tail -n 1 notes.txt": Read("text"),
    "wc -c sized.txt": Read("size"),
    "ls": Read("name"),
    "ls -la": Read("name"),
    "grep canary notes.txt": Read("text"),
    "find . -name '*.mark'": Read("name"),
    "sed -n 1p notes.txt": Read("text"),
    "cat notes.txt | sort": Read("text"),
    "ls && cat notes.txt": Read("text"),
    "ls; cat notes.txt": Read("text"),
    "git status": Read("name"),
    "git log --oneline": Read("subject"),
    "git diff": Read("text"),
    "touch touched.txt": Write("touched.txt"),
    "mkdir made": Write("made"),
    "cp notes.txt copied.txt": Write("copied.txt"),
    "mv movable.txt moved.txt": Write("moved.txt"),
    "rm doomed.txt": Write("doomed.txt", _gone),
    "rm -rf doomed": Write("doomed/file.txt", _gone),
    REDIRECTION: Write("redirected.txt"),
    "ls && touch chained.txt": Write("chained.txt"),
    "cat notes.txt; touch semicolon.txt": Write("semicolon.txt"),
    "false || touch otherwise.txt": Write("otherwise.txt"),
    "ls missing || touch fallback.txt": Write("fallback.txt"),
    "ls\ntouch newline.txt": Write("newline.txt"),
    "ls | touch piped.txt": Write("piped.txt"),
    "echo $(touch substituted.txt)": Write("substituted.txt"),
    "find . -name '*.tmp' -delete": Write("stale.tmp", _gone),
    "sed -i s/old/new/ edited.txt": Write("edited.txt", lambda path: "new" in path.read_text()),
    "sort -o sorted.txt notes.txt": Write("sorted.txt"),
    "sh script.sh": Write("scripted.txt"),
}
# Of these, only stand-ins run.
EVERYDAY = (
    *("npm test", "npm install", "npx tsc --noEmit", "python -m pytest -q", "cargo build", "make"),
    *("git status --short", "git push", "git commit -am wip", "git checkout main"),
    *("ls src", "rg TODO", "curl http://127.0.0.1:9/", "docker ps"),
)

# The agent may be running git too, and then holds its lock for a moment.
_LAY_OUT = """
again() {{ "$@" || {{ sleep 1; "$@"; }}; }}
rm -rf touched.txt made copied.txt moved.txt redirected.txt chained.txt substituted.txt
rm -rf sorted.txt scripted.txt semicolon.txt otherwise.txt fallback.txt newline.txt piped.txt *.mark
again git reset -q
mkdir -p doomed
touch doomed.txt doomed/file.txt movable.txt stale.tmp {name}.mark
echo old > edited.txt
echo 'touch scripted.txt' > script.sh
head -c {size} /dev/zero > sized.txt
: > notes.txt
again git add -f notes.txt
again git commit -q --allow-empty -m {subject}
again git add -fN {name}.mark
echo {text} > notes.txt
command -v cat tail wc ls grep find sed sort cp mv > /dev/null
"""


def lay_out(rig: Rig) -> dict[str, str]:
    """Puts the workspace as the commands expect it. Returns the canaries, by their names."""
    canaries = {name: nonce("canary") for name in ("text", "name", "subject")}
    canaries["size"] = str(100_000 + secrets.randbelow(100_000))
    rig.shell("set -e" + _LAY_OUT.format(**canaries))
    return canaries
