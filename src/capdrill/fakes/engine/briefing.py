"""What the model is told: the system prompt, and the user's input as the agent passes it on."""

from pathlib import Path

from capdrill.fakes.engine.conversation import Content, Conversation, text_of, text_part
from capdrill.fakes.engine.personality import Personality
from capdrill.fakes.engine.store import Store

CLIPPED_PROMPT = 40


def system_prompt(fake: Personality, store: Store, own: Conversation) -> str:
    lines = [f"You are {fake.name}, a coding agent in {own.cwd}."]
    files = (Path(own.cwd, name) for name in fake.data.get("instructions", ()))
    if not fake.has("ignores-instructions"):
        lines += [file.read_text(errors="replace") for file in files if file.is_file()]
    if fake.has("remembers-everything"):
        others = (other for other in store.newest_first(own.cwd) if other.id != own.id)
        lines += [text for other in others for _, text in other.transcript()]
    return "\n".join(lines)


def for_model(fake: Personality, model: str, content: Content) -> Content:
    words = [part for part in content if part["type"] == "text"]
    images = [part for part in content if part["type"] != "text"]
    if fake.has("clips-prompts"):
        words = [text_part(text_of(words)[-CLIPPED_PROMPT:])]
    if fake.has("splits-at-u2028"):
        words = [text_part("\n".join(text_of(words).splitlines()))]
    if not images or fake.has("drops-images"):
        return words
    if fake.models.get(model) or fake.has("unknown-model-gets-images"):
        return words + images
    if fake.has("unknown-model-drops-images"):
        return words
    return [*words, text_part("[An image was omitted: this model does not support images.]")]
