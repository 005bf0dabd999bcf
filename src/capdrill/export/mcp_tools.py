"""The tools of `capdrill serve`. A tool's fields are its arguments, and its docstring is its help.

Each decision of `truth.Agent` is a tool of the same name, made from the method's own signature.
"""

import inspect
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Literal, TypeAlias, cast

from pydantic import BaseModel, ConfigDict, Field, create_model

from capdrill.claims.gateway import CONTROLS, FEATURES
from capdrill.truth import Agent, Answer, Matrix, Setup
from capdrill.truth.question import DEFAULTS

Reply: TypeAlias = dict[str, Any]

HELP = {
    "with_uri": "The image block also has a uri.",
    "unknown_model": "The agent does not know the model.",
    "tool_running": "A running command must stop too.",
    "command": "It is only read.",
    "mode": "Left out, the mode of a new session.",
    "similar": "Let similar commands speak for an untried one.",
    "transport": "stdio or http. Of any other, the answer is unknown.",
    "after_resume": "It must also work when passed on a resume.",
}


class _Arguments(BaseModel):
    # A misspelt `version` that was dropped would get an answer about another version.
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class _SetupArguments(_Arguments):
    version: str | None = Field(
        None, description="Bare, or as the CLI prints it. Left out, all drilled ones must agree."
    )
    infer: bool = Field(False, description="Let the nearest versions speak for an undrilled one.")
    any_version: bool = Field(False, description="Let other versions speak for an undrilled one.")
    surface: str | None = Field(None, description="Left out, acp.")
    profile: str | None = None
    model: Literal["scripted", "live"] | None = None
    platform: str | None = None
    engine: str | None = None
    root: bool | None = None
    through: str | None = Field(
        None, description="A gateway, as ID or ID@VERSION. Left out, the agent itself."
    )

    def setup(self) -> Setup:
        return cast(Setup, self.model_dump(include=set(_SetupArguments.model_fields)))


class AgentArguments(_SetupArguments):
    agent: str = Field(description="capdrill's name or a gateway's, like codex or claude.")

    def find(self, matrix: Matrix) -> Agent:
        return matrix.agent(self.agent, **self.setup())


class McpTool(_Arguments):
    @abstractmethod
    def answer(self, matrix: Matrix) -> Reply: ...


class ProviderToolCapabilities(_SetupArguments, McpTool):
    """Everything that was observed of a provider. `supported` is null where it is unknown."""

    cli: str = Field(description="A gateway's name for the provider, like claude or mistral.")
    surface: str | None = Field(None, description="Left out, every drilled surface.")

    def answer(self, matrix: Matrix) -> Reply:
        setups = matrix.setups(self.cli, through=self.through)
        drilled = [
            name for name in matrix.surfaces if any(one["surface"] == name for one in setups)
        ]
        surfaces = [self.surface] if self.surface else drilled or [DEFAULTS["surface"]]
        agents = {
            name: matrix.agent(self.cli, **(self.setup() | {"surface": name})) for name in surfaces
        }
        # A gateway's features are about the headless CLI, so that speaks for them where it can.
        main = "cli" if "cli" in agents else surfaces[0]
        return {
            "cli": self.cli,
            "agent": agents[main].id,
            "surface": main,
            "features": {name: _feature(agents[main].supports(r)) for name, r in FEATURES.items()},
            "controls": {name: _feature(agents[main].supports(r)) for name, r in CONTROLS.items()},
            "surfaces": {
                name: {row: _feature(agent.supports(row)) for row in matrix.rows}
                for name, agent in agents.items()
            },
            "setups": setups,
        }


class SwapTool(McpTool):
    """A swap from one agent onto another, with a warning if a swap back would start over."""

    source: AgentArguments
    destination: AgentArguments

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.source.find(matrix).swap_plan(self.destination.find(matrix)))


class InstructionsFile(AgentArguments, McpTool):
    """Which instructions file to write into the workspace. On a yes, the value is its name."""

    others: list[AgentArguments] = Field([], description="Agents that must read the same file.")

    def answer(self, matrix: Matrix) -> Reply:
        others = (other.find(matrix) for other in self.others)
        return asdict(self.find(matrix).instructions_file(*others))


def _decision(name: str, method: Callable[..., Any]) -> type[McpTool]:
    """The tool for a method of Agent whose arguments are plain values."""
    _, *parameters = inspect.signature(method).parameters.values()
    arguments: dict[str, Any] = {}
    for each in parameters:
        default = ... if each.default is each.empty else each.default
        arguments[each.name] = each.annotation, Field(default, description=HELP.get(each.name))

    class DecisionTool(AgentArguments, McpTool):
        def answer(self, matrix: Matrix) -> Reply:
            return asdict(method(self.find(matrix), **self.model_dump(include=set(arguments))))

    return create_model(name, __base__=DecisionTool, __doc__=inspect.getdoc(method), **arguments)


def _feature(answer: Answer) -> Reply:
    return {"supported": None if answer.unknown else answer.yes, **asdict(answer)}


_ABOUT_SEVERAL_AGENTS: dict[str, type[McpTool]] = {
    "swap_plan": SwapTool,
    "instructions_file": InstructionsFile,
}
TOOLS: dict[str, type[McpTool]] = {"provider_tool_capabilities": ProviderToolCapabilities}
TOOLS |= {
    name: _ABOUT_SEVERAL_AGENTS.get(name) or _decision(name, method)
    for name, method in vars(Agent).items()
    if not name.startswith("_")
}
