import asyncio
import json
import sys
from datetime import date

import pytest
from mcp import Client, MCPError, StdioServerParameters
from samples import saved, target
from truth_samples import saved_matrix

pytestmark = pytest.mark.sandbox

CODEX = {"agent": "codex", "version": "2.13.0"}
# tool -> its arguments, and some fields of its answer
CALLS = {
    "provider_tool_capabilities": ({"cli": "claude"}, {"agent": "claude-code", "surface": "acp"}),
    "supports": ({**CODEX, "row": "restore.mode"}, {"state": "no", "value": "reset"}),
    "resume_plan": (CODEX, {"way": "load", "set_again": ["mode", "model"]}),
    "swap_plan": ({"source": CODEX, "destination": {"agent": "claude"}}, {"warnings": []}),
    "clone_plan": (CODEX, {"carries": "history"}),
    "accepts_image": ({**CODEX, "version": "9.9.9"}, {"state": "unknown"}),
    "can_steer": (CODEX, {"state": "yes", "value": ["extension"]}),
    "can_cancel": ({**CODEX, "tool_running": True}, {"state": "no"}),
    "runs_unasked": (
        {**CODEX, "command": "ls && rm a", "mode": "open", "similar": True},
        {"state": "yes", "basis": "similar"},
    ),
    "accepts_mcp_server": ({**CODEX, "transport": "stdio", "after_resume": True}, {"state": "yes"}),
    "instructions_file": ({**CODEX, "others": [{"agent": "claude"}]}, {"state": "unknown"}),
    "can_share_process": (CODEX, {"state": "yes"}),
    "usage_plan": (CODEX, {"method": "lower_bound"}),
}


def with_client(path, talk, **options):
    async def run():
        arguments = ["-m", "capdrill", "serve", str(path)]
        server = StdioServerParameters(command=sys.executable, args=arguments)
        async with Client(server, read_timeout_seconds=60, **options) as client:
            await talk(client)

    asyncio.run(run())


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


@pytest.fixture
def path(tmp_path):
    return saved_matrix(tmp_path, date.today().isoformat())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_lists_and_calls_every_tool(path, mode):
    async def talk(client):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == list(CALLS)
        assert all(tool.description and tool.annotations.read_only_hint for tool in tools)
        for tool, (arguments, expected) in CALLS.items():
            assert expected.items() <= (await call(client, tool, **arguments)).items()

    with_client(path, talk, mode=mode)


def test_capabilities_come_from_observation(path):
    async def talk(client):
        codex = await call(client, "provider_tool_capabilities", cli="codex")
        assert (codex["surface"], list(codex["surfaces"])) == ("cli", ["acp", "cli"])
        assert codex["features"]["sessionContinuity"]["supported"] is True
        assert codex["features"]["multimodalInputs"]["supported"] is None
        assert codex["controls"]["mcpServers"]["reason"].endswith("mcp was not drilled")
        assert codex["surfaces"]["acp"]["restore.mode"]["supported"] is False
        for name in ("gemini", "fake:honest"):
            absent = await call(client, "provider_tool_capabilities", cli=name)
            assert {feature["supported"] for feature in absent["features"].values()} == {None}
        garbled = await call(client, "provider_tool_capabilities", cli="untried")
        assert "</script>" in garbled["surfaces"]["acp"]["interrupt"]["reason"]

    with_client(path, talk)


def test_a_bad_call_gets_an_error_and_no_answer(path):
    async def talk(client):
        for arguments, cause in [
            ({"agent": "codex", "row": "images", "verison": "9"}, "verison"),
            ({"agent": "codex", "row": "images", "version": 2.13}, "version"),
            ({"agent": "codex", "row": "imagse"}, "unknown row 'imagse'"),
            ({"row": "images"}, "agent"),
        ]:
            result = await client.call_tool("supports", arguments)
            assert result.is_error
            assert cause in result.content[0].text
        with pytest.raises(MCPError, match="Did you mean 'supports'"):
            await client.call_tool("support", {})

    with_client(path, talk)


def test_it_follows_a_replaced_matrix_and_outlives_a_broken_one(tmp_path):
    path = saved(tmp_path, target(cells={"images": True}))

    async def talk(client):
        async def images():
            answer = await call(client, "accepts_image", agent="alpha")
            return answer["state"], "matrix_warning" in answer

        assert await images() == ("yes", False)
        saved(tmp_path, target(cells={"images": False}))
        assert await images() == ("no", False)
        path.write_text(path.read_text()[:100])
        assert await images() == ("no", True)
        path.unlink()
        assert await images() == ("no", True)
        saved(tmp_path, target(cells={"images": True}))
        assert await images() == ("yes", False)

    with_client(tmp_path, talk)


def test_it_does_not_start_on_a_broken_matrix(tmp_path, capdrill):
    (tmp_path / "matrix.json").write_text('{"format_version": 4}')
    result = capdrill("serve", tmp_path, input="")
    assert result.returncode == 2
    assert result.stdout == ""
    assert "format 4 is newer" in result.stderr
