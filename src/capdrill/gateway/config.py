"""The ways in which checks configure a gateway: its config.toml and its environment."""

from dataclasses import dataclass
from typing import Literal

import tomli_w

CONFIG_FILE = ".llm-cli-gateway/config.toml"
# The alias of the one registered workspace. It is not the default, so unscoped stays unscoped.
WORKSPACE = "project"
HTTP_PORT = 3333
DUMMY = "dummy"


@dataclass(frozen=True, order=True)
class GatewayConfig:
    store: Literal["sqlite", "postgres", "memory", "none"] = "sqlite"
    allows_bypass: bool = False
    kit: bool = False
    over_http: bool = False

    def toml(self, workspace: str, postgres_url: str | None) -> str:
        persistence: dict[str, object] = {"backend": self.store}
        if self.store == "memory":
            persistence["acknowledgeEphemeral"] = True
        if self.store == "postgres":
            persistence["dsn"] = postgres_url
        repos = [{"alias": WORKSPACE, "path": workspace}]
        kit = {"personal_config": {"enabled": True}} if self.kit else {}
        return tomli_w.dumps({"persistence": persistence, "workspaces": {"repos": repos}, **kit})

    def environment(self) -> dict[str, str]:
        env = {}
        if self.allows_bypass:
            env["LLM_GATEWAY_APPROVAL_ALLOW_BYPASS"] = "1"
        if self.kit:
            env |= {"ANTHROPIC_API_KEY": DUMMY, "MISTRAL_API_KEY": DUMMY}
        if self.over_http:
            env |= {
                "LLM_GATEWAY_TRANSPORT": "http",
                "LLM_GATEWAY_HTTP_PORT": str(HTTP_PORT),
                "LLM_GATEWAY_AUTH_TOKEN": DUMMY,
            }
        return env

    def __str__(self) -> str:
        parts = {
            f'[persistence] backend = "{self.store}"': True,
            "[personal_config] enabled = true": self.kit,
            "LLM_GATEWAY_APPROVAL_ALLOW_BYPASS=1": self.allows_bypass,
            "LLM_GATEWAY_TRANSPORT=http": self.over_http,
        }
        return ", ".join(part for part, used in parts.items() if used)


USUAL = GatewayConfig()
