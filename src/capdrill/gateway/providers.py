"""A gateway's seven providers, and what the session rules say of each."""

from dataclasses import dataclass

from capdrill.truth.vocabulary import agent_id


@dataclass(frozen=True)
class GatewayProvider:
    # As in the gateway's tool names.
    name: str
    program: str
    # The child's word that comes before an id, and the one that asks for the latest conversation.
    resume_flag: str = "--resume"
    latest_flag: str = "--continue"
    latest_argument: str = "resumeLatest"
    # The flag by which a caller chooses the id of a new conversation.
    new_id_flag: str | None = None
    # Its usual output is JSON, which names the conversation and says if the turn failed.
    structured: bool = False
    takes_parts: bool = True
    takes_managed: bool = False
    follows_active_record: bool = False
    # Whether the rules count "latest" as a matter of the directory.
    latest_needs_directory: bool = True
    in_kit: bool = False
    kit_takes_directory: bool = False

    @property
    def target(self) -> str:
        """capdrill's name for the agent."""
        return agent_id(self.name)


CLAUDE = GatewayProvider(
    "claude",
    "claude",
    latest_argument="continueSession",
    new_id_flag="--session-id",
    structured=True,
    takes_managed=True,
    follows_active_record=True,
    in_kit=True,
)
CODEX = GatewayProvider(
    "codex",
    "codex",
    resume_flag="resume",
    latest_flag="--last",
    structured=True,
    latest_needs_directory=False,
    in_kit=True,
    kit_takes_directory=True,
)
GEMINI = GatewayProvider("gemini", "agy", resume_flag="--conversation")
GROK = GatewayProvider("grok", "grok")
MISTRAL = GatewayProvider("mistral", "vibe", in_kit=True)
DEVIN = GatewayProvider("devin", "devin", takes_parts=False)
CURSOR = GatewayProvider("cursor", "cursor-agent", takes_parts=False)

PROVIDERS = (CLAUDE, CODEX, GEMINI, GROK, MISTRAL, DEVIN, CURSOR)
