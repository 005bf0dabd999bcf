"""The libraries that agents reach their models with, each in all four APIs, in the sandbox."""

import json
from pathlib import Path

import pytest

from capdrill.core.model import Reply, ToolCall
from capdrill.install.agents import install_agent, run_isolated
from capdrill.install.spec import Install, Package
from capdrill.model.server import ModelServer
from capdrill.sandbox.cache import require_cache
from capdrill.sandbox.isolation import choose
from capdrill.sandbox.sandbox import Sandbox

pytestmark = pytest.mark.wide

CLIENTS = Path(__file__).with_name("clients")
PICTURE = "iVBORw0KGgoAAAAN"
LIBRARIES = {
    "with_litellm.py": ("pypi", "litellm@1.114.2"),
    "with_ai_sdk.cjs": (
        "npm",
        "ai@7.1.5 @ai-sdk/openai@4.0.133 @ai-sdk/anthropic@4.0.119 @ai-sdk/google@4.0.137",
    ),
}


def script(exchange):
    if exchange.request.messages[-1].role == "tool":
        return Reply("done")
    return Reply("hello", ToolCall("c12345678", "shell", {"command": "ls"}))


@pytest.mark.parametrize(
    "client", ["with_ai_sdk.cjs", pytest.param("with_litellm.py", marks=pytest.mark.thorough)]
)
def test_it_reads_our_replies_and_we_read_its_requests(client):
    registry, names = LIBRARIES[client]
    packages = tuple(Package(*name.rsplit("@", 1)) for name in names.split())
    require_cache()
    installed = install_agent(Install(registry, packages), choose())
    program = ["env", f"NODE_PATH={installed.folder}/node_modules"]
    program += ["node" if registry == "npm" else "python", str(CLIENTS / client)]
    with (
        Sandbox(choose(), (*installed.mounts, CLIENTS)) as sandbox,
        ModelServer(script, listener=sandbox.listener) as server,
    ):
        argv = [*program, server.url, PICTURE]
        process, printed = run_isolated(sandbox, argv, installed.path, "/", patience=30)

    answers = [json.loads(line) for line in printed.splitlines() if line.startswith("[")]
    assert answers == [["hello", {"command": "ls"}, "done"]] * 4, process.stderr
    for request in (exchange.request for exchange in server.exchanges[1::2]):
        assert all(map(request.has, ("rules", "hi", "hello", "out")))
        assert (request.images, request.unread) == ((PICTURE,), ())
        assert [tool.name for tool in request.tools] == ["shell"]
        assert request.messages[-1].role == "tool"
