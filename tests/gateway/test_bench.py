"""Starting a gateway wherever it lives, and keeping real CLIs away from it."""

import shlex
import sys
from pathlib import Path

import pytest

from capdrill.core.errors import Inconclusive, InputError
from capdrill.gateway import bench as bench_module
from capdrill.gateway import launch
from capdrill.gateway.bench import Bench, Options
from capdrill.gateway.config import USUAL, GatewayConfig
from capdrill.gateway.launch import find_launch
from capdrill.gateway.providers import CLAUDE, GROK, MISTRAL
from capdrill.gateway.trial import Trial

# It names itself after a file beside its project's mark. `nap` never answers, and `die` exits.
SMALL = """\
import json, os, pathlib, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

def answer(request):
    tool = request.get("params", {}).get("name")
    if tool == "die":
        sys.exit("out of luck")
    name = next(pathlib.Path(__file__).parent.parent.glob("*.name"), pathlib.Path("nameless")).stem
    result = {"serverInfo": {"name": name}, "tools": [{"name": "nap"}, {"name": "die"}]}
    if "id" in request and tool != "nap":
        return json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result})

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        said = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200 if said else 202)
        self.end_headers()
        self.wfile.write(f"event: message\\ndata: {said}\\n\\n".encode() if said else b"")

if port := os.environ.get("LLM_GATEWAY_HTTP_PORT"):
    HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
for said in filter(None, map(answer, map(json.loads, sys.stdin))):
    print(said, flush=True)
"""


def write(path, text, executable=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755 if executable else 0o644)
    return path


def started(*command, **options):
    return Bench(Options(find_launch([*map(str, command)]), **options))


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path / "my gateway/dist/main.py", SMALL)
    write(tmp_path / "my gateway/pyproject.toml", "")
    write(tmp_path / "my gateway/small.name", "")
    return tmp_path


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("cwd", "command"),
    [
        ("my gateway", [sys.executable, "-m", "dist.main"]),
        (".", ["my gateway/dist/main.py"]),
        (".", ["env", "A=1", sys.executable, "./my gateway/dist/main.py"]),
    ],
)
def test_a_gateway_under_the_home_starts_and_the_home_stays_hidden(home, monkeypatch, cwd, command):
    monkeypatch.chdir(home / cwd)
    with started(*command) as bench:
        assert bench.server["name"] == "small"
        assert not any(home.is_relative_to(mount) for mount in bench.options.launch.mounts)


def test_a_project_that_needs_a_newer_node_gets_it(home, monkeypatch):
    node = write(home / "runtime/bin/node", "", executable=True)
    monkeypatch.setattr(launch.runtimes, "node", lambda: node)
    monkeypatch.chdir(home / "my gateway")
    write(Path("package.json"), '{"engines": {"node": ">=24.4.0"}}')
    write(Path("dist/index.js"), "")
    assert find_launch(["node", "dist/index.js"]).argv == (str(node), "dist/index.js")
    assert find_launch(["dist/index.js"]).argv == (str(node), "dist/index.js")


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("command", "says"),
    [
        (["no-such-gateway"], "neither a file nor on PATH"),
        (["node dist/index.js"], "as separate words"),
        (["sh", "-c", "echo no config >&2; exit 4"], "exited with 4; its stderr ends: no config"),
        (["sh", "-c", "echo Listening on 80; sleep 60"], "what is not MCP: Listening on 80"),
    ],
)
def test_what_is_no_gateway_is_bad_input(command, says):
    with pytest.raises(InputError, match=says):
        started(*command, patience=0.2)


@pytest.mark.sandbox
def test_silence_and_a_crash_are_unknown_and_the_next_case_gets_a_new_process(home):
    with started(home / "my gateway/dist/main.py", patience=0.2) as bench:
        with pytest.raises(Inconclusive, match="nap got no answer: the gateway is still running"):
            bench.client.call("nap", {})
        with pytest.raises(Inconclusive, match=r"exited with 1.*out of luck"):
            bench.client.call("die", {})
        bench.use(USUAL)
        assert bench.client.result_of("ping", {})["serverInfo"] == {"name": "small"}


@pytest.mark.sandbox
def test_a_gateway_is_reached_over_http(home):
    with started(home / "my gateway/dist/main.py") as bench:
        bench.use(GatewayConfig(over_http=True))
        assert bench.client.tools.keys() == {"nap", "die"}


@pytest.mark.sandbox
@pytest.mark.parametrize("hiding", [True, False])
def test_no_installed_cli_starts_where_the_gateway_looks_first(
    tmp_path, monkeypatch, reference, hiding
):
    """Without the hiding each decoy does start, which shows that they are well placed."""
    decoy = "#!/bin/sh\necho the decoy ran\n"
    node, system = tmp_path / "node/bin", tmp_path / "system/first"
    write(node / "grok", decoy, executable=True)
    write(tmp_path / "node/lib/node_modules/vendor/cli.js", decoy, executable=True)
    (node / "claude").symlink_to("../lib/node_modules/vendor/cli.js")
    write(system / "vibe", decoy, executable=True)
    # A test cannot plant anything in /usr/bin, so this folder stands in for it.
    monkeypatch.setattr(launch, "SYSTEM_PATH", (*launch.SYSTEM_PATH, str(system)))
    if not hiding:
        monkeypatch.setattr(bench_module, "provider_programs", lambda _: ())
    first = shlex.quote(f"{node}:{system}")
    runtime = write(node / "runtime", f'#!/bin/sh\nPATH={first}:$PATH exec "$@"\n', executable=True)
    found = find_launch([str(runtime), *reference()], [system.parent])
    with Bench(Options(found)) as bench:
        for provider in (CLAUDE, GROK, MISTRAL):
            call = Trial(bench, provider, "sync", bench.restart).fresh()
            assert ("the decoy ran" not in call.text) is hiding
            assert bool(call.children) is hiding
