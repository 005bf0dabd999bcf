"""All that the author of a drill imports. docs/drills.md describes it."""

from capdrill.core.errors import Inconclusive, NotUnderstood
from capdrill.core.model import ReplyFeature, new_signature
from capdrill.core.observation import Proof
from capdrill.core.routing import miscounted, strayed
from capdrill.core.turn import Ending, Turn
from capdrill.drill.client_events import Shown, judge_cached, judge_usage
from capdrill.drill.commands import COMMANDS, EVERYDAY, try_commands
from capdrill.drill.conduct import conduct_of
from capdrill.drill.controls import Fork, Resume
from capdrill.drill.declaration import observes
from capdrill.drill.findings import NotApplicable, once_more
from capdrill.drill.grid import EveryMode
from capdrill.drill.held_command import HeldCommand
from capdrill.drill.hooks import Hooks
from capdrill.drill.live import Doubt
from capdrill.drill.mcp import HttpToolServer, McpTrial, ToolServer
from capdrill.drill.model_switch import switch_model
from capdrill.drill.own_tools import ACTIONS, OwnTools, file_steps
from capdrill.drill.question import NeverAsks, Question
from capdrill.drill.records import remove_record
from capdrill.drill.rig import Rig
from capdrill.drill.subagent import Subagent
from capdrill.drill.tool_calls import Toolbox, instructions_of
from capdrill.model.prefix import first_break
from capdrill.model.script import FAILURE, Step
from capdrill.model.tools import ask_user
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
    "NeverAsks",
    "NotApplicable",
    "NotUnderstood",
    "OwnTools",
    "Proof",
    "Question",
    "Refusal",
    "ReplyFeature",
    "Resume",
    "Rig",
    "Shown",
    "Step",
    "Subagent",
    "SwitchRefused",
    "ToolServer",
    "Toolbox",
    "Turn",
    "ask_user",
    "choice",
    "conduct_of",
    "file_steps",
    "first_break",
    "flag",
    "instructions_of",
    "judge_cached",
    "judge_usage",
    "miscounted",
    "new_signature",
    "observes",
    "once_more",
    "remove_record",
    "strayed",
    "switch_model",
    "text",
    "try_commands",
    "ways",
]
