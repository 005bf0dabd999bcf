"""The programs that a target file's `hooks:` has the agent call. Each notes that it ran."""

import json
import shlex

from capdrill.core.observation import Proof
from capdrill.drill.rig import Rig
from capdrill.sandbox.confined import files_within, write_within
from capdrill.surfaces.kit.template import HOOKS, names_in

# A hook that leaves its input unread may get its caller a broken pipe. Some never close it.
_NOTES = """\
#!/bin/sh
echo {name} >> {folder}/fired
timeout 0.5 cat > /dev/null
"""
# Status 2 and a reason on stderr is what most agents take for a refusal.
_REFUSES = """\
[ -e {folder}/refuse ] || exit 0
echo refusal >> {folder}/fired
echo 'The hook refuses this.' >&2
exit 2
"""


class Hooks:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._folder = rig, rig.hooks_folder
        overlay = rig.setup.section.hooks
        named = set(names_in(json.dumps(vars(overlay)))) if overlay else set()
        self.configured = {name for key, name in HOOKS.items() if key in named}
        for name in HOOKS.values():
            script = _NOTES + (_REFUSES if name == "before_tool" else "")
            script = script.format(name=name, folder=shlex.quote(rig.inside(self._folder)))
            write_within(rig.world.sandbox.root, self._folder / name, script, 0o777)

    @property
    def fired(self) -> set[str]:
        return self._noted() & self.configured

    @property
    def has_refused(self) -> bool:
        return "refusal" in self._noted()

    def refuse(self) -> None:
        """From now on, before_tool does."""
        self._rig.write(self._folder / "refuse", "")

    def proof(self, says: str) -> Proof:
        return self._rig.file_proof(says, self._folder / "fired")

    def _noted(self) -> set[str]:
        logs = files_within(self._folder, "fired")
        return {word for log in logs for word in log.read_text(errors="replace").split()}
