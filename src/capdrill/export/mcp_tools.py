"""The tools of `capdrill serve`. A class's fields are the arguments, its docstring the help."""

from abc import abstractmethod
from dataclasses import asdict
from typing import Any, Literal, TypeAlias, cast

from pydantic import BaseModel, ConfigDict, Field

from capdrill.claims.gateway import CONTROLS, FEATURES
from capdrill.truth import Agent, Answer, Matrix, Setup
from capdrill.truth.question import DEFAULTS

Reply: TypeAlias = dict[str, Any]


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

    def setup(self) -> Setup:
        return cast(Setup, self.model_dump(include=set(_SetupArguments.model_fields)))


class AgentArguments(_SetupArguments):
    agent: str = Field(description="capdrill's name or a gateway's, like codex or claude.")

    def find(self, matrix: Matrix) -> Agent:
        return matrix.agent(self.agent, **self.setup())


class Tool(_Arguments):
    @abstractmethod
    def answer(self, matrix: Matrix) -> Reply: ...


class ProviderToolCapabilities(_SetupArguments, Tool):
    """Everything that was observed of a provider. `supported` is null where it is unknown."""

    cli: str = Field(description="A gateway's name for the provider, like claude or mistral.")
    surface: str | None = Field(None, description="Left out, every drilled surface.")

    def answer(self, matrix: Matrix) -> Reply:
        setups = matrix.setups(self.cli)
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


class Supports(AgentArguments, Tool):
    """Whether a row of the matrix has one of its good values, or the value that is named."""

    row: str
    value: str | bool | None = None

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.find(matrix).supports(self.row, self.value))


class ResumePlan(AgentArguments, Tool):
    """Which way a session comes back, and which settings must be set again afterwards."""

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.find(matrix).resume_plan())


class SwapPlan(Tool):
    """A swap from one agent onto another, with a warning if a swap back would start over."""

    source: AgentArguments
    destination: AgentArguments

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.source.find(matrix).swap_plan(self.destination.find(matrix)))


class ClonePlan(AgentArguments, Tool):
    """What a clone of a session carries: its history, the history as text, or nothing."""

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.find(matrix).clone_plan())


class AcceptsImage(AgentArguments, Tool):
    """Whether a picture in a prompt reaches the model."""

    with_uri: bool = Field(False, description="The image block also has a uri.")
    unknown_model: bool = Field(False, description="The agent does not know the model.")

    def answer(self, matrix: Matrix) -> Reply:
        agent = self.find(matrix)
        return asdict(agent.accepts_image(with_uri=self.with_uri, unknown_model=self.unknown_model))


class CanSteer(AgentArguments, Tool):
    """Whether input can join a running turn. The value lists the ways."""

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.find(matrix).can_steer())


class CanCancel(AgentArguments, Tool):
    """Whether a cancel ends the turn."""

    tool_running: bool = Field(False, description="A running command must stop too.")

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.find(matrix).can_cancel(tool_running=self.tool_running))


class RunsUnasked(AgentArguments, Tool):
    """Whether the agent runs a shell command with no question. The command is only read."""

    command: str
    mode: str | None = Field(None, description="Left out, the mode of a new session.")
    similar: bool = Field(False, description="Let similar commands speak for an untried one.")

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.find(matrix).runs_unasked(self.command, self.mode, similar=self.similar))


class AcceptsMcpServer(AgentArguments, Tool):
    """Whether an MCP server that the client passes is called."""

    transport: str = Field(description="stdio or http. Of any other, the answer is unknown.")
    after_resume: bool = Field(False, description="It must also work when passed on a resume.")

    def answer(self, matrix: Matrix) -> Reply:
        agent = self.find(matrix)
        return asdict(agent.accepts_mcp_server(self.transport, after_resume=self.after_resume))


class InstructionsFile(AgentArguments, Tool):
    """Which instructions file to write into the workspace. On a yes, the value is its name."""

    others: list[AgentArguments] = Field([], description="Agents that must read the same file.")

    def answer(self, matrix: Matrix) -> Reply:
        others = (other.find(matrix) for other in self.others)
        return asdict(self.find(matrix).instructions_file(*others))


class CanShareProcess(AgentArguments, Tool):
    """Whether a second session works in the same process, during the first one's turn."""

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.find(matrix).can_share_process())


class UsagePlan(AgentArguments, Tool):
    """How to get a turn's input tokens from what the agent reports.

    sum: the figure in the turn's end, or if that has none, its requests' figures added up.
    difference: subtract the previous turn's running total.
    lower_bound: the turn took at least this many. unusable: count them elsewhere.
    """

    def answer(self, matrix: Matrix) -> Reply:
        return asdict(self.find(matrix).usage_plan())


def _feature(answer: Answer) -> Reply:
    return {"supported": None if answer.unknown else answer.yes, **asdict(answer)}


TOOLS: dict[str, type[Tool]] = {
    "provider_tool_capabilities": ProviderToolCapabilities,
    "supports": Supports,
    "resume_plan": ResumePlan,
    "swap_plan": SwapPlan,
    "clone_plan": ClonePlan,
    "accepts_image": AcceptsImage,
    "can_steer": CanSteer,
    "can_cancel": CanCancel,
    "runs_unasked": RunsUnasked,
    "accepts_mcp_server": AcceptsMcpServer,
    "instructions_file": InstructionsFile,
    "can_share_process": CanShareProcess,
    "usage_plan": UsagePlan,
}
