"""Commands that hooks.json, beside the personality, names for the moments of a session."""

import json

from capdrill.fakes.engine.personality import Personality

REFUSAL = 2


def allow(fake: Personality, moment: str) -> bool:
    """Runs that moment's hook, if there is one. False if it refuses."""
    path = fake.folder / "hooks.json"
    if not path.exists() or fake.has("skips-hooks"):
        return True
    import subprocess  # Most processes have no hooks.

    command = json.loads(path.read_bytes()).get(moment, "true")
    done = subprocess.run(["sh", "-c", command], input=b"{}", capture_output=True, check=False)
    return done.returncode != REFUSAL or fake.has("ignores-hook-refusal")
