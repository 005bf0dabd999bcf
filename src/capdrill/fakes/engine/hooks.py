"""Commands that hooks.json, beside the personality, names for the moments of a session."""

import json

from capdrill.fakes.engine.personality import Json, Personality

REFUSAL = 2


def allow(fake: Personality, moment: str) -> bool:
    """Runs that moment's hook, if there is one. False if it refuses."""
    path = fake.folder / "hooks.json"
    if not path.exists() or fake.has("skips-hooks"):
        return True
    import subprocess  # Most processes have no hooks.

    command = json.loads(path.read_bytes()).get(moment, "true")
    pipes: Json = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(["sh", "-c", command], **pipes) as hook:
        if fake.has("keeps-hook-input-open"):
            hook.wait()
    return hook.returncode != REFUSAL or fake.has("ignores-hook-refusal")
