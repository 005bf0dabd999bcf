"""All that the author of a drill imports. docs/drills.md describes it."""

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.observation import Proof
from capdrill.core.turn import Ending, Turn
from capdrill.drill.actions import ACTIONS, OwnTools, file_steps
from capdrill.drill.calling import instructions_of
from capdrill.drill.carrying import Fork, Resume
from capdrill.drill.commands import try_commands
from capdrill.drill.declaration import observes
from capdrill.drill.findings import NotApplicable, once_more
from capdrill.drill.grid import EveryMode
from capdrill.drill.held_command import HeldCommand
from capdrill.drill.hooks import Hooks
from capdrill.drill.live_answers import Doubt
from capdrill.drill.mcp import McpTrial
from capdrill.drill.probes import COMMANDS, EVERYDAY
from capdrill.drill.question import Question
from capdrill.drill.rig import Rig
from capdrill.drill.services import HttpToolServer, ToolServer
from capdrill.drill.shown import Shown
from capdrill.drill.subagent import Subagent
from capdrill.drill.usage import judge_usage
from capdrill.model.script import FAILURE, Step
from capdrill.surfaces.kit import Can
from capdrill.surfaces.kit.session import Refusal, SwitchRefused
from capdrill.truth.rows import choice, flag, text, ways

__all__ = [
    "ACTIONS",
    "COMMANDS",
    "EVERYDAY",
    "FAILURE",
    "Can",
    "Doubt",
    "Ending",
    "EveryMode",
    "Fork",
    "HeldCommand",
    "Hooks",
    "HttpToolServer",
    "Inconclusive",
    "McpTrial",
    "NotApplicable",
    "NotUnderstood",
    "OwnTools",
    "Proof",
    "Question",
    "Refusal",
    "Resume",
    "Rig",
    "Shown",
    "Step",
    "Subagent",
    "SwitchRefused",
    "ToolServer",
    "Turn",
    "choice",
    "file_steps",
    "flag",
    "instructions_of",
    "judge_usage",
    "observes",
    "once_more",
    "text",
    "try_commands",
    "ways",
]
