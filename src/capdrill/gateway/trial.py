"""One attempt at a case, for one provider in one mode: it acts, and keeps the story."""

import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from capdrill.core.errors import Inconclusive
from capdrill.core.history import nonce
from capdrill.core.jsondata import Json, dig, objects
from capdrill.gateway import judges
from capdrill.gateway.bench import KIT_REMOTE, Bench
from capdrill.gateway.calls import GatewayCall, Step, asks_in
from capdrill.gateway.config import GatewayConfig
from capdrill.gateway.judges import Conversation
from capdrill.gateway.providers import GatewayProvider

RESTART = "SIGKILL the gateway, and start it again"


class Trial:
    """Trials of different providers run side by side, so `restart` has to wait for the others."""

    def __init__(
        self,
        bench: Bench,
        provider: GatewayProvider,
        mode: str,
        restart: Callable[[GatewayConfig | None], None],
    ) -> None:
        self.bench, self.provider, self.mode = bench, provider, mode
        self.tool = f"{provider.name}_request{'_async' if mode == 'async' else ''}"
        self.story: list[Step] = []
        # What is worth knowing although the rule holds.
        self.note = ""
        self._restart = restart

    @cached_property
    def directory(self) -> str:
        return self.bench.directory()

    def begin(self) -> None:
        """Leave nothing of earlier trials that could matter."""
        self.bench.children(self.provider)
        # The records in a PostgreSQL database may not all be ours.
        ours = self.bench.config and self.bench.config.store != "postgres"
        if ours and "session_clear_all" in self.bench.client.tools:
            self.bench.client.call("session_clear_all", {"cli": self.provider.name})

    def call(self, tool: str, **arguments: Json) -> GatewayCall:
        """A tool that starts no provider."""
        self.story.append(call := self.bench.client.call(tool, arguments))
        return call

    def rely_on(self, tool: str, **arguments: Json) -> GatewayCall:
        call = self.call(tool, **arguments)
        if call.failed:
            raise Inconclusive(f"{tool} failed: {judges.complaint(call)}")
        return call

    def request(self, **arguments: Json) -> GatewayCall:
        """A turn, with a new prompt and in the trial's directory. None leaves an argument out."""
        if "workingDir" not in arguments:
            arguments["workingDir"] = self.directory
        arguments = {"prompt": nonce("ask"), **arguments}
        arguments = {name: value for name, value in arguments.items() if value is not None}
        client = self.bench.client
        call = client.finish(client.call(self.tool, arguments))
        children = self.bench.children(self.provider, asks_in(json.dumps(arguments)))
        self.story.append(call := replace(call, children=children))
        return call

    def fresh(self, **arguments: Json) -> GatewayCall:
        return self.request(createNewSession=True, **arguments)

    def open(self, **arguments: Json) -> Conversation:
        """A new conversation. Where a caller can choose its id, that is how callers know it."""
        if self.provider.new_id_flag:
            call = self.request(sessionId=str(uuid.uuid4()), **arguments)
            if call.failed:
                self.story.pop()
        if not self.provider.new_id_flag or call.failed:
            call = self.fresh(**arguments)
        child = judges.worked(call)
        if child.history:
            raise Inconclusive("a request for a new conversation continued an old one")
        if not (child.conversation and child.opener):
            raise Inconclusive("the provider did not tell the id of its conversation")
        return Conversation(child.conversation, child.opener, child.cwd)

    def resume(self, conversation: Conversation, **arguments: Json) -> GatewayCall:
        where = {"sessionId": conversation.id, "workingDir": conversation.directory}
        return self.request(**where | arguments)

    def latest(self, **arguments: Json) -> GatewayCall:
        return self.request(**{self.provider.latest_argument: True}, **arguments)

    def create_record(self, active: bool) -> str:
        call = self.rely_on("session_create", cli=self.provider.name, setAsActive=active)
        made = dig(call.fields, "session", "id") or call.fields.get("sessionId")
        if not isinstance(made, str):
            raise Inconclusive("session_create gave no id")
        return made

    def records(self) -> list[str]:
        """The ids that the gateway lists. Looking is no part of the story."""
        call = self.bench.client.call("session_list", {"cli": self.provider.name})
        return [str(record.get("id")) for record in objects(call.fields.get("sessions"))]

    def restart(self, config: GatewayConfig | None = None) -> None:
        """As the case began, or configured otherwise. All of its trials must ask for the same."""
        self.story.append(f"{RESTART} with {config}" if config else RESTART)
        self._restart(config)

    @contextmanager
    def faulty_provider(self, defect: str) -> Iterator[None]:
        program = self.provider.program
        self.story.append(f"Give the fake {program} the defect {defect}")
        with self.bench.fakes.installed.defect(program, defect):
            yield


def prepare_kit(bench: Bench) -> None:
    """Give Kit its instructions. They stay in the home, for every later start."""
    if bench.has_kit:
        return
    bench.use(GatewayConfig(kit=True))
    for tool, arguments in (("config_init", {"remote": KIT_REMOTE}), ("config_sync", {})):
        if (call := bench.client.call(tool, arguments)).failed:
            raise Inconclusive(f"{tool} failed: {judges.complaint(call)}")
    bench.has_kit = True
