"""Layer 2: the vendors' model APIs, as pure translations. The request's path tells which."""

from capdrill.dialects.anthropic import AnthropicMessages
from capdrill.dialects.base import Dialect
from capdrill.dialects.chat import ChatCompletions
from capdrill.dialects.gemini import Gemini
from capdrill.dialects.responses import OpenAiResponses

DIALECTS = (AnthropicMessages(), OpenAiResponses(), ChatCompletions(), Gemini())


def dialect_for(path: str) -> Dialect | None:
    return next((dialect for dialect in DIALECTS if path.rstrip("/").endswith(dialect.paths)), None)
