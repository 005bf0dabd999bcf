"""ACP's methods as calls of the OpenHands agent server, with the server's defaults.

It runs in the server's own install. Usage: openhands_server.py INSTALL AGENT_COMMAND
"""

import asyncio
import json
import os
import signal
import socket
import sys
import traceback
from typing import Any

import httpx  # type: ignore[import-not-found]
import websockets

METHOD_NOT_FOUND, INTERNAL_ERROR, SHIM_FAULT = -32601, -32603, -32099
STOP_REASONS = {"finished": "end_turn", "paused": "cancelled"}
USAGE = {
    "inputTokens": "prompt_tokens",
    "cachedReadTokens": "cache_read_tokens",
    "cachedWriteTokens": "cache_write_tokens",
}
# An error's words may come after the state that ends its turn.
ERROR_LAG_SECONDS = 0.5


class ServerRefusal(Exception):
    """The server failed or refused. Any other exception is this shim's fault."""


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def own_fault() -> Any:
    return {"code": SHIM_FAULT, "message": traceback.format_exc(-1)}


class ServerConversation:
    """It turns one conversation's events into updates, and tells when a turn has ended."""

    def __init__(self, name: str) -> None:
        self.name, self.error, self._streamed = name, "", False
        self._sent: list[asyncio.Future[str]] = []
        self._running: list[asyncio.Future[str]] = []
        self.latest: asyncio.Future[str] | None = None
        # Two requests can overtake each other, and a cancel must not come before its prompt.
        self.in_order = asyncio.Lock()

    async def follow(self, url: str) -> None:
        events = await websockets.connect(url, max_size=None, ping_interval=None)
        await events.recv()  # its first frame says that nothing will be missed

        async def hear_all() -> None:
            try:
                while True:
                    self._hear(json.loads(await events.recv()))
            except websockets.ConnectionClosed as error:
                self.error = f"its WebSocket closed: {error}"
                self._end(self._sent + self._running, "error")
            except Exception:
                send(id=None, error=own_fault())

        self._listener = asyncio.create_task(hear_all())

    def next_ending(self) -> asyncio.Future[str]:
        self.error, self._streamed = "", False
        self._sent.append(ending := asyncio.Future[str]())
        self.latest = ending
        return ending

    def end_of_run(self) -> asyncio.Future[str]:
        self._running.append(ending := asyncio.Future[str]())
        return ending

    def update(self, kind: str, **fields: Any) -> None:
        params = {"sessionId": self.name, "update": {"sessionUpdate": kind, **fields}}
        send(method="session/update", params=params)

    def _say(self, kind: str, text: str | None) -> None:
        if text:
            self.update(kind, content={"type": "text", "text": text})

    def _hear(self, event: dict[str, Any]) -> None:
        match event:
            case {"kind": "StreamingDeltaEvent"}:
                self._streamed |= bool(event.get("content"))
                self._say("agent_message_chunk", event.get("content"))
                self._say("agent_thought_chunk", event.get("reasoning_content"))
            case {"kind": "ActionEvent", "tool_name": "finish"}:
                self._say("agent_thought_chunk", event.get("reasoning_content"))
                if not self._streamed:
                    self._say("agent_message_chunk", event["action"]["message"])
            case {"kind": "ACPToolCallEvent"}:
                self.update(
                    "tool_call",
                    toolCallId=event["tool_call_id"],
                    title=event["title"],
                    status=event.get("status"),
                    rawInput=event.get("raw_input"),
                    rawOutput=event.get("raw_output"),
                    content=event.get("content") or [],
                )
            case {"kind": "ConversationErrorEvent"}:
                self.error = f"{event['code']}: {event['detail']}"
                self._end(self._sent + self._running, "error")
            case {"key": "execution_status", "value": state} | {
                "value": {"execution_status": state}
            }:
                self._enter(state)

    def _enter(self, state: str) -> None:
        """No turn has an id, so one ends at the first state that follows `running`."""
        if state == "running":
            self._sent, self._running = [], self._running + self._sent
        else:
            self._end(self._running, state)

    def _end(self, turns: list[asyncio.Future[str]], state: str) -> None:
        for turn in turns:
            if not turn.done():
                turn.set_result(state)


class OpenHandsShim:
    def __init__(self, port: int, agent_command: str) -> None:
        self._address, self._agent_command = f"127.0.0.1:{port}", agent_command
        self._http = httpx.AsyncClient(base_url=f"http://{self._address}", timeout=None)
        self._conversations: dict[str, ServerConversation] = {}

    async def answer(self, message: dict[str, Any]) -> None:
        methods = {
            "initialize": self._initialize,
            "session/new": self._new,
            "session/load": self._load,
            "session/fork": self._fork,
            "session/list": self._list,
            "session/prompt": self._prompt,
            "session/cancel": self._cancel,
            "session/set_config_option": self._set_model,
        }
        answer: dict[str, Any]
        try:
            if method := methods.get(message["method"]):
                answer = {"result": await method(message["params"]) or {}}
            else:
                answer = {"error": {"code": METHOD_NOT_FOUND, "message": "it has no such call"}}
        except (ServerRefusal, httpx.TransportError, websockets.ConnectionClosed) as error:
            answer = {"error": {"code": INTERNAL_ERROR, "message": str(error)}}
        except Exception:
            answer = {"error": own_fault()}
        if "id" in message:
            send(id=message["id"], **answer)

    async def _call(self, method: str, path: str, **request: Any) -> Any:
        response = await self._http.request(method, f"/api/conversations{path}", **request)
        if response.is_error:
            raise ServerRefusal(f"HTTP {response.status_code}: {response.text}")
        return response.json()

    async def _opened(self, info: dict[str, Any]) -> Any:
        name = info["id"]
        if name not in self._conversations:
            conversation = ServerConversation(name)
            await conversation.follow(f"ws://{self._address}/sockets/events/{name}")
            self._conversations[name] = conversation
        return {"sessionId": name, "configOptions": model_options(info)}

    async def _initialize(self, params: Any) -> Any:
        while True:
            try:
                (await self._http.get("/ready")).raise_for_status()
            except httpx.HTTPError:
                await asyncio.sleep(0.2)
            else:
                return {"protocolVersion": 1, "agentCapabilities": {}}

    async def _new(self, params: Any) -> Any:
        agent = {
            "kind": "ACPAgent",
            "acp_command": [self._agent_command],
            "acp_session_mode": os.environ.get("GATEWAY_MODE"),
            "mcp_config": {each["name"]: mcp_server(each) for each in params["mcpServers"]},
        }
        if system := params.get("systemPrompt"):
            agent["agent_context"] = {"system_message_suffix": system["content"][0]["text"]}
        workspace = {"kind": "LocalWorkspace", "working_dir": params["cwd"]}
        # A title would come from a model of the server's own.
        body = {"agent": agent, "workspace": workspace, "autotitle": False}
        return await self._opened(await self._call("POST", "", json=body))

    async def _load(self, params: Any) -> Any:
        return await self._opened(await self._call("GET", f"/{params['sessionId']}"))

    async def _fork(self, params: Any) -> Any:
        return await self._opened(await self._call("POST", f"/{params['sessionId']}/fork", json={}))

    async def _list(self, params: Any) -> Any:
        query = {"page_id": params["cursor"]} if "cursor" in params else {}
        page = await self._call("GET", "/search", params=query)
        sessions = [{"sessionId": each["id"]} for each in page["items"]]
        return {"sessions": sessions, "nextCursor": page.get("next_page_id")}

    async def _prompt(self, params: Any) -> Any:
        conversation = self._conversations[params["sessionId"]]
        ending = conversation.next_ending()
        body = {"role": "user", "run": True, "content": list(map(content_of, params["prompt"]))}
        async with conversation.in_order:
            await self._call("POST", f"/{conversation.name}/events", json=body)
        state = await ending
        while True:
            later, info = (
                conversation.end_of_run(),
                await self._call("GET", f"/{conversation.name}"),
            )
            # It may first finish an older message, and then go straight on to this one.
            goes_on = state == "finished" and info["execution_status"] == "running"
            if not (goes_on and conversation.latest is ending):
                break
            state = await later
        if state not in STOP_REASONS:
            await asyncio.sleep(ERROR_LAG_SECONDS)
            raise ServerRefusal(conversation.error or f"the conversation is {state}")
        # The agent starts at the first prompt, so only now are its models known.
        conversation.update("config_option_update", configOptions=model_options(info))
        return {"stopReason": STOP_REASONS[state], "usage": last_usage(info)}

    async def _cancel(self, params: Any) -> Any:
        async with self._conversations[params["sessionId"]].in_order:
            await self._call("POST", f"/{params['sessionId']}/interrupt")

    async def _set_model(self, params: Any) -> Any:
        body = {"model": params["value"]}
        await self._call("POST", f"/{params['sessionId']}/switch_acp_model", json=body)


def content_of(block: dict[str, Any]) -> Any:
    if block["type"] == "image":
        return {"type": "image", "image_urls": [f"data:{block['mimeType']};base64,{block['data']}"]}
    return {"type": "text", "text": block["text"]}


def mcp_server(server: dict[str, Any]) -> Any:
    return {key: server[key] for key in ("url", "command", "args") if key in server}


def model_options(info: dict[str, Any]) -> Any:
    choices = [{"value": each["model_id"]} for each in info.get("available_models", [])]
    current = info.get("current_model_id")
    option = {"id": "model", "category": "model", "currentValue": current, "options": choices}
    return [option] if choices else []


def last_usage(info: dict[str, Any]) -> Any:
    meters = info["stats"]["usage_to_metrics"].values()
    usages = [usage for meter in meters for usage in meter.get("token_usages", [])]
    return {name: usages[-1][key] for name, key in USAGE.items()} if usages else None


async def serve(shim: OpenHandsShim) -> None:
    lines = asyncio.StreamReader(limit=sys.maxsize)
    protocol = asyncio.StreamReaderProtocol(lines)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
    answers = [asyncio.create_task(shim.answer(json.loads(line))) async for line in lines]
    for answer in answers:
        answer.cancel()


async def main(install: str, agent_command: str) -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = await asyncio.create_subprocess_exec(
        *(f"{install}/bin/agent-server", "--host", "127.0.0.1", "--port", str(port)),
        cwd=os.environ["HOME"],
        stdin=asyncio.subprocess.DEVNULL,
        stdout=sys.stderr,
    )
    serving = asyncio.create_task(serve(OpenHandsShim(port, agent_command)))

    def end_server(_: object) -> None:
        if server.returncode is None:
            server.terminate()

    serving.add_done_callback(end_server)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
    return await server.wait()


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:])))
