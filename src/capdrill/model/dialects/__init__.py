"""The vendors' model APIs, as translations with no I/O. The request's path tells which."""

from capdrill.core.jsondata import Json, dig
from capdrill.model.dialects.anthropic import AnthropicMessages
from capdrill.model.dialects.base import Dialect
from capdrill.model.dialects.chat import ChatCompletions
from capdrill.model.dialects.gemini import Gemini
from capdrill.model.dialects.responses import OpenAiResponses

DIALECTS = (AnthropicMessages, OpenAiResponses, ChatCompletions, Gemini)
CONVERSATIONS = tuple(dict.fromkeys(dialect.CONVERSATION for dialect in DIALECTS))


def dialect_for(path: str) -> type[Dialect] | None:
    return next((dialect for dialect in DIALECTS if dialect.serves(path)), None)


def conversation_in(body: Json) -> list[Json]:
    """The messages of a recorded request, in whichever dialect. Its body may have any shape."""
    found = (dig(body, key) for key in CONVERSATIONS)
    return next((each for each in found if isinstance(each, list) and each), [])
