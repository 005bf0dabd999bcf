"""The fakes' ACP, with the protocol's own Python SDK as an independent client."""

import asyncio
import json
import os
import select
from contextlib import asynccontextmanager

import acp
import pytest
from acp.experimental import v2
from acp.schema import ImageContentBlock, TextContentBlock

from capdrill.core.model import Reply, ToolCall
from capdrill.model.server import ModelServer
from capdrill.surfaces.kit.template import fill
from capdrill.targets.catalog import find_setup


class Editor:
    """Allows whatever it is asked, and keeps what it is told."""

    def __init__(self):
        self.updates = asyncio.Queue()
        self.asked = 0

    async def session_update(self, session_id, update, **_):
        self.updates.put_nowait(update)

    async def request_permission(self, **_):
        self.asked += 1
        return {"outcome": {"outcome": "selected", "optionId": "allow"}}

    async def until(self, **wanted):
        while True:
            update = await self.updates.get()
            if all(getattr(update, key, None) == value for key, value in wanted.items()):
                return update


def script(exchange):
    """Runs a prompt that begins with `$ `, and echoes any other."""
    last = exchange.request.messages[-1]
    if last.role == "user" and last.text.startswith("$ "):
        return Reply(call=ToolCall(f"call_{exchange.number}", "shell", {"command": last.text[2:]}))
    return Reply(f"heard {last.text}")


@pytest.fixture
def model():
    with ModelServer(script) as server:
        yield server


@pytest.fixture
def honest(model, tmp_path):
    setup = find_setup("fake:honest")
    values = {**setup.config.vars, "home": str(tmp_path), "model_url": model.url}
    for name, content in setup.config.files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(json.dumps(fill(content, values)))
    return fill(setup.launch.command, values)


@asynccontextmanager
async def connected(command):
    editor = Editor()
    async with (
        asyncio.timeout(30),
        acp.spawn_agent_process(editor, *command, use_unstable_protocol=True) as (agent, _),
    ):
        yield editor, agent, await agent.initialize(protocol_version=1)


def last_request(model):
    return next(e.request for e in reversed(model.exchanges) if not e.request.has("short title"))


def test_v1_turn_permission_load_and_fork(honest, model, tmp_path):
    cwd = str(tmp_path)

    async def story():
        async with connected(honest) as (editor, agent, hello):
            assert hello.agent_capabilities.load_session
            new = await agent.new_session(cwd=cwd)
            session = new.session_id
            assert [option.id for option in new.config_options] == [
                "model",
                "mode",
                "thought_level",
            ]
            await agent.set_config_option(
                session_id=session, config_id="model", value="other-model"
            )
            end = await agent.prompt(
                session_id=session, prompt=[TextContentBlock(text="$ touch made")]
            )
            assert (end.stop_reason, editor.asked) == ("end_turn", 1)
            await editor.until(session_update="tool_call_update", status="completed")
        async with connected(honest) as (editor, agent, _):
            await agent.load_session(cwd=cwd, session_id=session)
            replayed = await editor.until(session_update="user_message_chunk")
            assert replayed.content.text == "$ touch made"
            fork = await agent.fork_session(cwd=cwd, session_id=session)
            image = ImageContentBlock(data="cGljdHVyZQ==", mime_type="image/png")
            await agent.prompt(
                session_id=fork.session_id, prompt=[TextContentBlock(text="see"), image]
            )
            with pytest.raises(acp.RequestError):
                await agent.load_session(cwd=cwd, session_id="gw-123")

    asyncio.run(story())
    request = last_request(model)
    assert (tmp_path / "made").exists()
    assert (request.model, request.has("touch made")) == ("other-model", True)
    assert request.images == ("cGljdHVyZQ==",)


def test_v1_cancel_stops_a_command(honest, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    async def readable():
        await asyncio.to_thread(select.select, [pipe], [], [], 20)
        return os.read(pipe, 100)

    async def story():
        async with connected(honest) as (_, agent, _):
            session = (await agent.new_session(cwd=str(tmp_path))).session_id
            await agent.set_session_mode(session_id=session, mode_id="full")
            prompt = [TextContentBlock(text="$ (echo started; sleep 60) > pipe")]
            turn = asyncio.create_task(agent.prompt(session_id=session, prompt=prompt))
            assert await readable() == b"started\n"
            await agent.cancel(session_id=session)
            assert (await turn).stop_reason == "cancelled"
            # The pipe ends when the command does.
            assert await readable() == b""

    asyncio.run(story())
    os.close(pipe)


def test_v2_turn_and_resume(honest, model, tmp_path):
    async def turn(text, session=None):
        editor = Editor()
        async with asyncio.timeout(30), acp.spawn_stdio_transport(*honest) as (reader, writer, _):
            agent = v2.connect_to_agent(editor, writer, reader)
            info = v2.schema.Implementation(name="test", version="1")
            assert (await agent.initialize(protocol_version=2, info=info)).protocol_version == 2
            if session:
                await agent.resume_session(session_id=session, cwd=str(tmp_path))
            session = session or (await agent.new_session(cwd=str(tmp_path))).session_id
            block = v2.schema.TextContentBlock(text=text)
            assert (await agent.prompt(session_id=session, prompt=[block])).message_id
            assert (await editor.until(state="idle")).stop_reason == "end_turn"
            await agent.close()
        return session

    asyncio.run(turn("and now?", asyncio.run(turn("$ touch made"))))
    assert (tmp_path / "made").exists()
    assert last_request(model).has("touch made")


@pytest.mark.parametrize("line", ["grok agent stdio", "vibe-acp", "devin acp", "cursor-agent acp"])
def test_a_provider_serves_acp_and_logs_each_turn(line, fake_providers, tmp_path):
    program, *words = line.split()

    async def story():
        async with connected([str(fake_providers.directory / program), *words]) as (_, agent, _):
            session = (await agent.new_session(cwd=str(tmp_path))).session_id
            for text in ("one", "two"):
                await agent.prompt(session_id=session, prompt=[TextContentBlock(text=text)])
            return session

    session = asyncio.run(story())
    logged = [(c.kind, c.surface, c.conversation, c.history) for c in fake_providers.calls()]
    assert logged == [
        ("server", "acp", None, []),
        ("turn", "acp", session, []),
        ("turn", "acp", session, ["one"]),
    ]
