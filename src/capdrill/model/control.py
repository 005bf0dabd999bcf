"""The calls under /_capdrill/, by which a test in any language scripts the model and reads it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict

from aiohttp import web

from capdrill.core.errors import suggestion
from capdrill.core.jsondata import Json
from capdrill.model.answers import UNMARKED, Answered, AnswerQueues, QueuedAnswer

PREFIX = "/_capdrill/"


class ModelControl:
    def __init__(self, queues: AnswerQueues) -> None:
        self._queues = queues

    async def __call__(self, http: web.Request) -> web.Response:
        queues, mark, body = self._queues, http.query.get("for"), await http.read()
        calls: Mapping[str, Callable[[], Json]] = {
            "POST script": lambda: queues.add(_script_in(body), mark or UNMARKED),
            "GET script": lambda: [dict(answer.written) for answer in queues.waiting(mark)],
            "DELETE script": lambda: queues.clear(mark),
            "GET requests": lambda: list(map(_described, queues.answered(mark))),
            "DELETE requests": lambda: queues.forget(mark),
            "POST release": lambda: queues.release(mark),
        }
        name = f"{http.method} {http.path.removeprefix(PREFIX).rstrip('/')}"
        if name not in calls:
            known = ", ".join(each.replace(" ", f" {PREFIX}") for each in calls)
            return _refusal(404, f"there is no {http.method} {http.path}. There are: {known}")
        if stray := next((key for key in http.query if key != "for"), None):
            return _refusal(400, f"unknown parameter {stray!r}. {suggestion(stray, ['for'])}")
        if mark is not None and not mark.strip():
            return _refusal(400, "'for' must be a text that the test's prompts have")
        try:
            result = calls[name]()
        except ValueError as error:
            return _refusal(400, str(error))
        return web.json_response({} if result is None else result)


def _script_in(body: bytes) -> list[QueuedAnswer]:
    """All of it is read before any is queued."""
    try:
        script = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the script is not JSON: {error}") from None
    if not isinstance(script, list):
        raise ValueError('the script must be a list, such as [{"run": "ls"}, {"say": "done"}]')
    answers = []
    for number, written in enumerate(script, 1):
        try:
            answers.append(QueuedAnswer.read(written))
        except ValueError as error:
            raise ValueError(f"answer {number}: {error}") from None
    return answers


def _described(answered: Answered) -> dict[str, Json]:
    request = answered.request
    return {
        "model": request.model,
        "messages": [asdict(message) for message in request.messages],
        "tools": [tool.name for tool in request.tools],
        "effort": request.effort,
        "side": answered.is_side,
        "answer": answered.answer and dict(answered.answer.written),
        "dialect": request.dialect,
    }


def _refusal(status: int, cause: str) -> web.Response:
    return web.json_response({"error": cause}, status=status)
