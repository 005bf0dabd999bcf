"""All that the author of a drill imports. docs/drills.md describes it."""

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Turn
from capdrill.drill.carrying import Fork, Resume
from capdrill.drill.declaration import observes
from capdrill.drill.findings import NotApplicable
from capdrill.drill.held_command import HeldCommand
from capdrill.drill.live_answers import Doubt
from capdrill.drill.probes import COMMANDS, instructions_of, try_commands
from capdrill.drill.rig import Rig
from capdrill.model.script import FAILURE, Step
from capdrill.surfaces.kit import Can
from capdrill.surfaces.kit.session import SwitchRefused
from capdrill.truth.rows import choice, flag, text, ways

__all__ = [
    "COMMANDS",
    "FAILURE",
    "Can",
    "Doubt",
    "Ending",
    "Fork",
    "HeldCommand",
    "Inconclusive",
    "NotApplicable",
    "NotUnderstood",
    "Proof",
    "Resume",
    "Rig",
    "Step",
    "SwitchRefused",
    "Turn",
    "choice",
    "flag",
    "instructions_of",
    "observes",
    "text",
    "try_commands",
    "ways",
]
