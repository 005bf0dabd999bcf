"""The model as a test in another language uses it: over HTTP."""

import json
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from capdrill.core.model import Message, ModelRequest, Tool
from capdrill.model.answers import AnswerQueues
from capdrill.model.requests import Rehearsal, features_of
from capdrill.model.server import ModelServer


class Client:
    def __init__(self, url):
        self.url = url

    def call(self, method, path, body=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, method=method)
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, json.load(response)

    def script(self, *answers, query=""):
        assert self.call("POST", f"/_capdrill/script{query}", answers) == (200, {})

    def get(self, what):
        return self.call("GET", f"/_capdrill/{what}")[1]

    def chat(self, *prompts):
        messages = [{"role": "user", "content": prompt} for prompt in prompts]
        status, body = self.call(
            "POST", "/v1/chat/completions", {"model": "m", "messages": messages}
        )
        return body["choices"][0]["message"] if status == 200 else status

    def says(self, *prompts):
        return self.chat(*prompts)["content"]


@pytest.fixture
def model():
    with ModelServer(AnswerQueues()) as server:
        yield Client(server.url)


def test_answers_come_in_order_and_then_plain_replies(model):
    model.script({"run": "ls"}, {"say": "done"})
    model.script({"fail": 429}, {"call": "read", "arguments": {"path": "a"}})

    assert json.loads(model.chat("a")["tool_calls"][0]["function"]["arguments"]) == {
        "command": "ls"
    }
    assert model.says("b") == "done"
    assert model.chat("c") == 429
    assert model.chat("d")["tool_calls"][0]["function"]["name"] == "read"
    assert model.says("e") == "Scripted reply 5."


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/chat/completions", {"messages": [{"role": "user", "content": "hi"}]}),
        ("/v1/messages", {"messages": [{"role": "user", "content": "hi"}]}),
        ("/v1/responses", {"input": "hi"}),
        ("/v1beta/models/m:generateContent", {"contents": [{"parts": [{"text": "hi"}]}]}),
    ],
)
def test_requests_have_one_form_in_every_dialect(model, path, body):
    model.script({"say": "ho"})
    model.call("POST", path, {"model": "m", **body})

    [request] = model.get("requests")
    assert request["model"] == "m"
    assert [(it["role"], it["text"]) for it in request["messages"] if it["text"]] == [
        ("user", "hi")
    ]
    assert request["answer"] == {"say": "ho"}


def test_marked_tests_keep_to_their_own_answers_and_requests(model):
    model.script({"say": "for nobody"})
    for mark in ("test-1", "test-10"):
        model.script({"say": mark}, query=f"?for={mark}")

    assert model.says("This is test-10.") == "test-10"
    assert model.says("This is test-10.", "Again") == "Scripted reply 2."
    assert model.says("This is test-10.", "And now test-1") == "test-1"
    assert model.says("No mark") == "for nobody"
    assert len(model.get("requests?for=test-1")) == 1
    assert len(model.get("requests")) == 4


def test_a_test_can_clear_what_is_its_own(model):
    for mark in "ab":
        model.script({"say": "1"}, {"say": mark}, query=f"?for={mark}")
        model.chat(mark)

    model.call("DELETE", "/_capdrill/script?for=a")
    model.call("DELETE", "/_capdrill/requests?for=a")

    assert model.get("script") == [{"say": "b"}]
    assert [it["messages"][0]["text"] for it in model.get("requests")] == ["b"]


def test_a_held_reply_ends_when_it_is_released(model):
    model.script({"say": "late", "hold": True})
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(model.says, "a")
        while not model.get("requests"):
            pass
        with pytest.raises(TimeoutError):
            reply.result(0.2)
        model.call("POST", "/_capdrill/release")
        assert reply.result() == "late"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (b"[{", "not JSON"),
        (b"\xff\xff\xff", "not JSON"),
        ({"say": "a"}, "must be a list"),
        (["a"], "answer 1: it must be an object"),
        ([{"say": "a"}, {"sya": "a"}], "answer 2: unknown key 'sya'. Did you mean 'say'?"),
        ([{}], "needs one of say, run, call, fail"),
        ([{"say": 1}], "'say' must be a text"),
        ([{"fail": True}], "'fail' must be a whole number"),
        ([{"fail": 200}], "from 400 to 599"),
        ([{"fail": 500, "run": "ls"}], "'fail' goes with no other key"),
        ([{"run": ""}], "cannot be empty"),
        ([{"say": "a", "signature": "?"}], "not base64"),
    ],
)
def test_a_bad_script_is_refused_whole(model, script, cause):
    status, body = model.call("POST", "/_capdrill/script", script)

    assert status == 400
    assert cause in body["error"]
    assert model.get("script") == []


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("request", 404, "GET /_capdrill/requests"),
        ("requests?fro=a", 400, "Did you mean 'for'?"),
        ("requests?for=", 400, "'for' must be a text"),
    ],
)
def test_a_mistyped_call_is_refused(model, path, status, cause):
    answer = model.call("GET", f"/_capdrill/{path}")

    assert answer[0] == status
    assert cause in answer[1]["error"]


def sent(system, prompt, tools=("bash", "read", "edit"), client="agent/1", name="large"):
    messages = (*([Message("system", system)] if system else []), Message("user", prompt))
    offered = tuple(Tool(tool, {}) for tool in tools)
    return ModelRequest(name, messages, offered, headers={"user-agent": client})


TURN = sent("You code.", "Please note ask-0123456789.")
TITLE = sent("You write titles.", "Please note ask-0123456789.", (), name="small")
SUGGESTION = sent("You code.", "Suggest the next prompt.")
REHEARSAL = Rehearsal([features_of(TURN)], [features_of(TITLE), features_of(SUGGESTION)])


@pytest.mark.parametrize(
    ("request_", "is_side"),
    [
        pytest.param(sent("You code.", "Fix it"), False, id="a turn"),
        pytest.param(sent("You are ours.", "Fix it", ["read"]), False, id="a gateway's own setup"),
        pytest.param(sent("You code.", "Fix it", ()), False, id="a turn without tools"),
        pytest.param(sent("", "Fix it", (), "curl/8"), False, id="the test's own client"),
        pytest.param(sent("You write titles.", "Fix it", (), name="small"), True, id="a title"),
        pytest.param(SUGGESTION, True, id="a suggestion with the turn's tools"),
        pytest.param(sent("You review.", "ls", ["verdict"]), True, id="an unrehearsed review"),
    ],
)
def test_side_requests_are_told_from_turns(request_, is_side):
    assert REHEARSAL.is_side(request_) == is_side
