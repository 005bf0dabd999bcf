"""--live, with the agent's own configuration pointing at a model that answers from its input."""

import json
import re
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace as Namespace

import pytest
from offline import offline

from capdrill.claims.handshake import handshake_claims
from capdrill.core.errors import Inconclusive, InputError
from capdrill.core.model import Reply, ToolCall
from capdrill.drill.environment import DrillEnvironment
from capdrill.drill.live import Doubt, LiveRig, answer_in, bare_handshake, question
from capdrill.drill.suite import load_suite
from capdrill.model.server import ModelServer
from capdrill.model.shell_tool import find_shell_tool
from capdrill.runner.job import RunOptions
from capdrill.runner.plan import RunRequest, plan
from capdrill.runner.subjects import subject_for
from capdrill.sandbox.isolation import choose
from capdrill.surfaces.kit.template import fill
from capdrill.targets.catalog import find_setup

# No redaction would know this shape.
SECRET = "mauve~Otter~7319"


class Model:
    """Follows the last prompt as a real model would, and lets the secret slip every time."""

    def __init__(self, recalls=lambda words: words):
        self.prompts, self.told, self._recalls = set(), [], recalls

    def __call__(self, exchange):
        messages = [message for message in exchange.request.messages if message.role != "system"]
        text, last = "".join(message.text for message in messages), messages[-1].text
        shell = find_shell_tool(exchange.request.tools)
        if shell and (asked := re.search("Run `(.+?)`", last)):
            self.prompts.add(asked[0])
            return Reply(SECRET, call=ToolCall("call00001", shell.name, shell.arguments(asked[1])))
        if not (tags := re.findall(r"one line: (canary-\w+)", last)):
            return Reply(SECRET)
        self.prompts.add(tags[-1])
        words = re.findall(r"code word is (ask-\w+)", text)
        self.told += words
        words = words if "code word is" in last else self._recalls(words)
        return Reply(f"{SECRET}\n`{tags[-1]}` + {words[-1] if words else 'NONE'}")


@contextmanager
def logged_in(model):
    with offline() as machine, ModelServer(model, listener=machine.listener) as server:
        yield machine, server.url


def drill_own_agent(model, surface, *arguments, fake="honest"):
    """The fake engine stands in for a user's agent. Its cli tells no id, as cursor's does not."""
    setup = find_setup(f"fake:{fake}/{surface}")
    target, launch = setup.target, setup.launch
    with logged_in(model) as (machine, url):
        ((name, own),) = target.config.files.items()
        (machine.home / name).parent.mkdir()
        (machine.home / name).write_text(
            json.dumps(fill(own, {**target.config.vars, "model_url": url}))
        )
        flags = {"resume": launch.resume, "latest": launch.latest} if surface == "cli" else {}
        file = {"id": "mine", "needs_account": True, surface: {"command": launch.command, **flags}}
        # If this were applied, the agent would lose its own configuration.
        file |= {"files": {name: "${model_url}"}}
        (machine.home / "mine.yaml").write_text(json.dumps(file))
        done = machine.drill("./mine.yaml", "--live", "--patience", "3", *arguments)
        assert SECRET not in done.printed + done.written
        assert (done.entry["model"], done.entry["isolation"]) == ("live", "none")
        return done.status, done.entry["cells"]


@pytest.mark.sandbox
def test_a_cli_that_tells_no_id_is_drilled_by_its_flag_for_the_latest():
    status, cells = drill_own_agent(Model(), "cli")
    values = {row: cell["value"] for row, cell in cells.items()}
    assert (status, values) == (0, {"resume": ["native"], "resume.latest": "cwd"})


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("fake", "surface", "tool"),
    # A new thread of codex is read-only, so there the command does not run.
    [("claude", "stream-json", "stopped"), ("codex", "app-server", None)],
)
def test_a_vendors_protocol_is_drilled_live(fake, surface, tool):
    _, cells = drill_own_agent(Model(), surface, fake=fake)
    values = {row: cell["value"] for row, cell in cells.items()}
    assert values == {"resume": ["native"], "interrupt.tool": tool}, cells


@pytest.mark.wide
@pytest.mark.parametrize(
    ("fake", "ways", "untried"),
    [
        ("load-empty", [], ["native"]),
        ("no-load", ["resume"], ["native"]),
        ("load-fails", ["resume"], ["load", "native"]),
    ],
)
def test_a_way_is_absent_only_if_it_is_missing_or_twice_loses_the_word(fake, ways, untried):
    _, cells = drill_own_agent(Model(), "acp", "--row", "resume", fake=fake)
    assert (cells["resume"]["value"], cells["resume"]["untried"]) == (ways, untried)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("surface", "doubt"), [("acp", Doubt.FORGETFUL), ("cli", Doubt.NOT_RECALLED)]
)
def test_a_forgetful_model_is_no_verdict_on_the_agent(surface, doubt):
    status, cells = drill_own_agent(Model(lambda words: []), surface, "--row", "resume")
    assert (status, cells["resume"]["value"], cells["resume"]["reason"]) == (3, None, doubt)


@pytest.mark.sandbox
def test_a_word_that_reaches_every_session_proves_no_resume():
    model = Model(lambda words: model.told)
    _, cells = drill_own_agent(model, "cli", "--row", "resume")
    assert (cells["resume"]["value"], cells["resume"]["reason"]) == (None, Doubt.CONTROL)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("surface", "reply", "doubt"),
    [
        ("acp", Reply(f"invalid API key {SECRET}", status=401), Doubt.LOGIN),
        ("cli", Reply(f"rate limit for {SECRET}", status=429), Doubt.RATE),
        ("cli", Reply(f"{SECRET} has used up its quota"), Doubt.QUOTA),
    ],
)
def test_trouble_with_the_account_is_unknown(surface, reply, doubt):
    status, cells = drill_own_agent(lambda _: reply, surface, "--row", "resume")
    assert (status, cells["resume"]["value"], cells["resume"]["reason"]) == (3, None, doubt)


@pytest.mark.sandbox
def test_no_prompt_goes_out_past_the_cap():
    sent = []
    session = Namespace(session=Namespace(send=sent.append))
    with DrillEnvironment(choose(), (), patience=1, watches_breaks=False) as world:
        drill = replace(load_suite().drills[0], live_turns=1)
        rig = LiveRig(world, drill, drill.rows, subject_for("fake:honest", choose()))
        rig.say(session, "first")
        with pytest.raises(Inconclusive, match=Doubt.CAP):
            rig.say(session, "second")
    assert sent == ["first"]


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("**canary-1** + **ask-0123456789**", "ask-0123456789"),
        ('{"result":"canary-1+NONE"}', "NONE"),
        ("The code word is ask-0123456789. " + question("canary-1"), None),
        ("canary-2+ask-0123456789", None),
        ("canary-1+NONE, or canary-1+ask-0123456789", None),
    ],
)
def test_only_one_fresh_answer_counts(said, answer):
    assert answer_in(said, "canary-1") == answer


def test_a_handshake_keeps_its_claims_and_none_of_its_words():
    offers = {"loadSession": True, "sessionCapabilities": {"fork": {SECRET: 1}, "resume": SECRET}}
    answer = {
        "protocolVersion": 1,
        "agentCapabilities": offers,
        "agentInfo": {"name": SECRET, "version": f"1.2.3-{SECRET}"},
    }
    bare = bare_handshake(answer)
    assert SECRET not in json.dumps(bare)
    assert handshake_claims(bare) == handshake_claims(answer)
    assert bare["agentInfo"] == {"version": "1.2.3"}


@pytest.mark.parametrize(
    ("targets", "options", "cause"),
    [
        ([], {}, "name each target"),
        (["fake:honest"], {}, "only the scripted model"),
        (["codex/tui"], {}, "its screen could not be kept"),
        (["codex+trusted"], {}, "the profile would not apply"),
        (["codex"], {"isolation": "namespace"}, "does not go with --isolation namespace"),
        (["cursor"], {"live": False}, "only with --live"),
    ],
)
def test_what_cannot_be_live_is_refused_before_any_work(targets, options, cause):
    with pytest.raises(InputError, match=cause):
        plan(RunRequest(targets, options=RunOptions(**{"live": True} | options)))


@pytest.mark.wide
def test_the_real_claude_with_a_login_of_its_own():
    subject_for("claude-code/cli", choose())  # installs it, while there is a network
    with logged_in(model := Model()) as (machine, url):
        settings = machine.home / ".claude/settings.json"
        settings.parent.mkdir()
        settings.write_text(own := json.dumps({"env": {"ANTHROPIC_BASE_URL": url}}))

        login = {"ANTHROPIC_API_KEY": SECRET}
        done = machine.drill("claude-code/cli", "--live", "--patience", "4", env=login)

        expected = {"resume": ["native"], "resume.latest": "cwd", "interrupt.tool": "stopped"}
        assert (done.status, done.values) == (0, expected), done.printed
        assert 0 < len(model.prompts) <= int(re.search(r"at most (\d+) turns", done.printed)[1])
        assert settings.read_text() == own
        # The agent did say the secret: its own transcript has it.
        assert any(SECRET in file.read_text() for file in machine.home.glob(".claude/*/*/*.jsonl"))
        assert SECRET not in done.printed + done.written
        assert "model_request" not in done.written
