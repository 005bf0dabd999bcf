"""Two turns in each API, with a picture and a tool. Prints what LiteLLM made of the replies."""

import json
import os
import sys

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
import litellm

url, picture = sys.argv[1:]
MODELS = {
    "anthropic/claude-sonnet-4-5": url,
    "openai/responses/gpt-5": f"{url}/v1",
    "openai/gpt-4o": f"{url}/v1",
    "gemini/gemini-2.5-flash": f"{url}/v1beta",
}
schema = {"type": "object", "properties": {"command": {"type": "string"}}}
tools = [{"type": "function", "function": {"name": "shell", "parameters": schema}}]
image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{picture}"}}

for model, base in MODELS.items():
    messages = [
        {"role": "system", "content": "rules"},
        {"role": "user", "content": [{"type": "text", "text": "hi"}, image]},
    ]
    asked = {"model": model, "api_base": base, "api_key": "dummy", "tools": tools}
    chunks = list(litellm.completion(messages=messages, stream=True, **asked))
    message = litellm.stream_chunk_builder(chunks).choices[0].message
    (call,) = message.tool_calls
    messages += [message.model_dump(), {"role": "tool", "tool_call_id": call.id, "content": "out"}]
    last = litellm.completion(messages=messages, **asked).choices[0].message
    print(json.dumps([message.content, json.loads(call.function.arguments), last.content]))
