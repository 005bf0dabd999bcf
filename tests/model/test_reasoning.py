"""Reasoning and a rate limit in each dialect, as its vendor's own SDK reads them."""

import pytest

from capdrill.core.model import Reply
from capdrill.model.server import ModelServer

HELLO = [{"role": "user", "content": "hi"}]


def anthropic_turn(url):
    import anthropic

    client = anthropic.Anthropic(base_url=url, api_key="dummy", max_retries=0)
    with client.messages.stream(model="m", max_tokens=9, messages=HELLO) as events:
        thought, said = events.get_final_message().content
    assert thought.signature
    return thought.thinking, said.text


def chat_turn(url):
    import openai

    client = openai.OpenAI(base_url=url, api_key="dummy", max_retries=0)
    with client.chat.completions.stream(model="m", messages=HELLO) as events:
        message = events.get_final_completion().choices[0].message
    return message.reasoning_content, message.content


def responses_turn(url):
    import openai

    client = openai.OpenAI(base_url=url, api_key="dummy", max_retries=0)
    with client.responses.stream(model="m", input="hi") as events:
        deltas = [it.delta for it in events if it.type == "response.reasoning_summary_text.delta"]
        answer = events.get_final_response()
    assert deltas == [answer.output[0].summary[0].text]
    return deltas[0], answer.output_text


def gemini_turn(url):
    from google import genai

    client = genai.Client(api_key="dummy", http_options={"base_url": url})
    chunks = client.models.generate_content_stream(model="m", contents="hi")
    parts = [part for chunk in chunks for part in chunk.parts]
    return tuple("".join(it.text for it in parts if it.thought == kind) for kind in (True, None))


KINDS = {
    anthropic_turn: "rate_limit_error",
    chat_turn: "rate_limit_exceeded",
    responses_turn: "rate_limit_exceeded",
    gemini_turn: "RESOURCE_EXHAUSTED",
}


@pytest.mark.parametrize("turn", KINDS)
def test_reasoning_comes_apart_from_the_text(turn):
    with ModelServer(lambda _: Reply("said", reasoning="thought")) as server:
        assert turn(server.url) == ("thought", "said")


@pytest.mark.parametrize("turn", KINDS)
def test_a_rate_limit_has_its_vendors_name_and_says_when_to_retry(turn):
    server = ModelServer(lambda _: Reply("Slow down.", status=429))
    with server, pytest.raises(Exception, match="Slow down") as raised:
        turn(server.url)
    assert KINDS[turn] in str(vars(raised.value))
    assert raised.value.response.headers["retry-after"] == "1"
