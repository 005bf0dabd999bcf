"""The vendors' model APIs, as translations with no I/O. The request's path tells which."""

from capdrill.model.dialects.anthropic import AnthropicMessages
from capdrill.model.dialects.base import Dialect
from capdrill.model.dialects.chat import ChatCompletions
from capdrill.model.dialects.gemini import Gemini
from capdrill.model.dialects.responses import OpenAiResponses

DIALECTS = (AnthropicMessages, OpenAiResponses, ChatCompletions, Gemini)


def dialect_for(path: str) -> type[Dialect] | None:
    return next((dialect for dialect in DIALECTS if dialect.serves(path)), None)
