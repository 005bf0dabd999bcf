"""An MCP client of one running gateway. It is safe from any thread."""

import sys
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from capdrill import __version__
from capdrill.core import jsonlines, limits
from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.untrusted import one_line
from capdrill.gateway.calls import GatewayCall
from capdrill.gateway.config import DUMMY, HTTP_PORT
from capdrill.sandbox.journal import Journal
from capdrill.sandbox.peer import METHOD_NOT_FOUND, Peer
from capdrill.sandbox.process import Command, Process
from capdrill.sandbox.sandbox import Sandbox

PROTOCOL = "2025-06-18"
HTTP_CLIENT = Path(__file__).with_name("inside") / "http_client.py"
# A tool that has gone silent this often is not waited for again.
SILENCES = 2
_UNFINISHED = ("queued", "pending", "running")


class Client:
    """Starts the gateway and shakes hands. Raises Inconclusive where there is no answer."""

    def __init__(self, sandbox: Sandbox, command: Command, patience: float, http: bool) -> None:
        self._sandbox, self._patience = sandbox, patience
        self._journal = Journal(sandbox.is_busy)
        self._silences: Counter[str] = Counter()
        if http:
            Process(sandbox, self._journal, command, lambda _: None)
            argv = [sys.executable, "-I", "-S", str(HTTP_CLIENT), str(HTTP_PORT), DUMMY]
            command = replace(command, name="http", argv=argv)
        self._peer = Peer(sandbox, self._journal, command, self._answer)
        hello = {"name": "capdrill", "version": __version__}
        greeting = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": hello}
        self.server = dig(self.result_of("initialize", greeting), "serverInfo")
        self._peer.notify("notifications/initialized", {})
        self.tools = self._list_tools()

    @property
    def usable(self) -> bool:
        return not (self._peer.process.ended or self._journal.failed)

    def result_of(self, method: str, params: Json) -> Json:
        result, complaint = self._request(method, params)
        if complaint:
            raise Inconclusive(complaint)
        return result

    def arguments_of(self, tool: str) -> Mapping[str, Json]:
        if tool not in self.tools:
            raise Inconclusive(f"the gateway has no tool {tool}")
        declared = dig(self.tools[tool], "inputSchema", "properties")
        return declared if isinstance(declared, dict) else {}

    def call(self, tool: str, arguments: Mapping[str, Json]) -> GatewayCall:
        self.arguments_of(tool)
        result, complaint = self._request("tools/call", {"name": tool, "arguments": arguments})
        texts = (block.get("text") for block in objects(dig(result, "content")))
        text = complaint or "\n".join(each for each in texts if isinstance(each, str))
        fields: dict[str, Json] = {}
        for source in (jsonlines.parse(text), result, dig(result, "structuredContent")):
            fields |= source if isinstance(source, dict) else {}
        # A denial by the approval policy has no isError.
        failed = bool(complaint or fields.get("isError")) or fields.get("success") is False
        return GatewayCall(tool, arguments, failed, text, fields)

    def finish(self, call: GatewayCall) -> GatewayCall:
        """If the call started or was deferred to a job, wait for that and add its result."""
        job = job_of(call)
        if job is None or call.failed:
            return call
        self._wait_for(job)
        answer = self.call("llm_job_result", {"jobId": job})
        result = answer.fields.get("result")
        fields = {**call.fields, **(result if isinstance(result, dict) else answer.fields)}
        failed = answer.failed or fields.get("status") != "completed" or bool(fields.get("error"))
        text = str(fields.get("stdout") or fields.get("stderr") or answer.text)
        return replace(call, failed=failed, text=text, fields=fields)

    def _wait_for(self, job: str) -> None:
        began, idle, pause = time.monotonic(), 0.0, 0.02
        while idle < self._patience and time.monotonic() - began < limits.BUSY_SECONDS:
            if self._silences["job"] >= SILENCES:
                break
            time.sleep(pause)
            fields = self.call("llm_job_status", {"jobId": job}).fields
            if (dig(fields, "job", "status") or fields.get("status")) not in _UNFINISHED:
                return
            # As in every wait, time in which the sandbox works does not count.
            idle += pause if pause > 0.1 and not self._sandbox.is_busy() else 0
            pause = min(pause * 1.5, 0.5)
        self._silences["job"] += 1
        raise Inconclusive("a job of the gateway never ended")

    def _request(self, method: str, params: Json) -> tuple[Json, str]:
        """The result, or the words of a JSON-RPC error."""
        what = dig(params, "name") or method
        if self._silences[what] < SILENCES:
            call, process = self._peer.begin(method, params), self._peer.process
            self._journal.wait(lambda: call.answer or process.ended, self._patience)
            if call.answer:
                return call.result, "" if call.succeeded else call.complaint
            self._silences[what] += 1
        raise Inconclusive(f"{what} got no answer: {self._last_words()}")

    def _last_words(self) -> str:
        words = self._peer.process.last_words().replace("the agent", "the gateway", 1)
        stray = next((e.data["text"] for e in self._journal.events if e.kind is Kind.STDOUT), None)
        return words + (f"; it printed what is not MCP: {one_line(stray, 120)}" if stray else "")

    def _list_tools(self) -> dict[str, Json]:
        tools: dict[str, Json] = {}
        params: dict[str, Json] = {}
        while True:
            page, known = self.result_of("tools/list", params), len(tools)
            tools |= {str(tool.get("name")): tool for tool in objects(dig(page, "tools"))}
            params = {"cursor": dig(page, "nextCursor")}
            if not params["cursor"] or len(tools) == known:
                return tools

    def _answer(self, message: dict[str, Json], _: Event) -> None:
        if "id" in message and message["method"] == "ping":
            self._peer.respond(message, {})
        elif "id" in message:
            self._peer.refuse(message, METHOD_NOT_FOUND, "this client offers nothing")


def job_of(call: GatewayCall) -> str | None:
    job = call.fields.get("jobId") or dig(call.fields, "job", "id")
    return job if isinstance(job, str) else None
