"""The model clients of spec_agent.py. A history is a list of role, text, images and call."""

import base64
import json
import os
import sys
from urllib.request import Request, urlopen

QUIRK = os.environ.get("QUIRK", "")
LIMIT = 150_000
SHELL = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}


def post(path, body):
    data, headers = json.dumps(body).encode(), {"Content-Type": "application/json"}
    if QUIRK == "zstd":
        zstd = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
        data = __import__(zstd, fromlist=["compress"]).compress(data)
        headers["Content-Encoding"] = "zstd"
    return urlopen(Request(os.environ["MODEL_URL"] + path, data, headers))


def said(text, id=None, name=None, arguments=None):
    call = {"call": {"id": id, "name": name, "arguments": arguments}} if name else {}
    return {"role": "assistant", "text": text, **call}


class Api:
    def compact(self, session):
        pass


class Chat(Api):
    """It streams, and looks for a cancel only between chunks."""

    def ask(self, session, show):
        history, more = session["history"], {}
        if QUIRK == "history-in-a-blob" and session.get("reopened"):
            more = {"x_past": base64.b64encode(json.dumps(history).encode() * 9).decode()}
        if more or QUIRK == "history-elsewhere":
            history = history[-1:]
        body = {"model": session["model"], "messages": [*map(self.message, history)], **more}
        body |= {"tools": self.tools(), "stream": True, "x_trace": os.urandom(8).hex()}
        text, call = "", ()
        for line in post("/v1/chat/completions", body):
            if line.startswith(b"data: {"):
                delta = json.loads(line[5:])["choices"][0]["delta"]
                text += delta.get("content", "")
                for each in delta.get("tool_calls", ()):
                    function = each["function"]
                    call = each["id"], function["name"], json.loads(function["arguments"])
                if show(delta.get("content", "")):
                    return None
        if call and call[1] == "SlashCommand":
            raise OSError("Unknown slash command")
        return said(text, *call)

    def tools(self):
        approval = {"requires_approval": {"type": "boolean"}}
        asking = {"properties": SHELL["properties"] | approval, "required": ["command", *approval]}
        tools = {"odd-tools": {"SlashCommand": SHELL, "Execute": asking}, "no-tools": {}}
        named = tools.get(QUIRK, {"shell": SHELL}).items()
        return [{"type": "function", "function": {"name": n, "parameters": s}} for n, s in named]

    def message(self, entry):
        call, parts = entry.get("call"), [{"type": "text", "text": entry["text"]}]
        for data in entry.get("images", ()):
            known = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
            parts.append({"type": "pixels", "data": data} if QUIRK == "new-part" else known)
        message = {"role": entry["role"], "content": parts}
        if entry["role"] == "tool":
            return message | {"tool_call_id": call["id"]}
        function = call and {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        return message | (
            {"tool_calls": [{"id": call["id"], "function": function}]} if call else {}
        )


class Responses(Api):
    """It leaves its history on the server."""

    def ask(self, session, show):
        last = session["history"][-1]
        item = {"role": "user", "content": last["text"]}
        if last["role"] == "tool":
            item = {"type": "function_call_output", "call_id": last["call"]["id"]}
            item["output"] = last["text"]
        body = {"model": session["model"], "input": [*session.pop("compacted", ()), item]}
        body["tools"] = [{"type": "function", "name": "shell", "parameters": SHELL}]
        body["previous_response_id"] = session.get("previous")
        answer = json.load(post("/v1/responses", body))
        session["previous"], session["tokens"] = answer["id"], answer["usage"]["input_tokens"]
        message, *calls = answer["output"]
        show(text := message["content"][0]["text"])
        made = [(c["call_id"], c["name"], json.loads(c["arguments"])) for c in calls]
        return said(text, *(made[0] if made else ()))

    def compact(self, session):
        if session.get("tokens", 0) > LIMIT:
            body = {"model": session["model"], "previous_response_id": session.pop("previous")}
            session["compacted"] = json.load(post("/v1/responses/compact", body))["output"]


class Anthropic(Api):
    """Its shell is the vendor's own, which has no schema."""

    def ask(self, session, show, history=None):
        body = self.body(session, history)
        if QUIRK == "provider-compacts":
            body["context_management"] = {"edits": [{"type": "compact_20260112"}]}
        blocks = json.load(post("/v1/messages", body))["content"]
        by_type = {block["type"]: block for block in blocks}
        show(text := by_type["text"]["text"])
        call = by_type.get("tool_use", {})
        return said(text, call.get("id"), call.get("name"), call.get("input")) | {"blocks": blocks}

    def compact(self, session):
        if QUIRK != "counts-first" or not session["history"]:
            return
        if json.load(post("/v1/messages/count_tokens", self.body(session)))["input_tokens"] > LIMIT:
            question = [*session["history"], {"role": "user", "text": "Summarise."}]
            summary = self.ask(session, lambda _: False, question)["text"]
            session["history"] = [{"role": "user", "text": summary}]

    def body(self, session, history=None):
        messages = [*map(self.message, history or session["history"])]
        tools = [{"type": "bash_20250124", "name": "bash"}]
        return {"model": session["model"], "messages": messages, "tools": tools, "max_tokens": 99}

    def message(self, entry):
        if entry["role"] != "tool":
            return {"role": entry["role"], "content": entry.get("blocks", entry["text"])}
        result = {"type": "tool_result", "tool_use_id": entry["call"]["id"]}
        return {"role": "user", "content": [result | {"content": entry["text"]}]}


class Gemini(Api):
    """In snake case, as LiteLLM writes it."""

    def ask(self, session, show):
        contents = [
            {
                "role": "user" if entry["role"] == "user" else "model",
                "parts": [
                    {"text": entry["text"]},
                    *({"inline_data": {"data": data}} for data in entry.get("images", ())),
                ],
            }
            for entry in session["history"]
        ]
        path = f"/v1beta/models/{session['model']}:streamGenerateContent"
        chunks = json.load(post(path, {"contents": contents}))
        parts = (part for chunk in chunks for part in chunk["candidates"][0]["content"]["parts"])
        show(text := "".join(part["text"] for part in parts))
        return said(text)


APIS = {"chat": Chat, "responses": Responses, "anthropic": Anthropic, "gemini": Gemini}
