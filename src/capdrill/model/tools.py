"""Finds an agent's tools other than the shell by their schemas, and words the calls to them.

A tool is taken for a job if its name, or one choice of its `command`, says so, and it has a place
for each value that the job needs.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from capdrill.core.jsondata import Json, dig
from capdrill.core.model import Tool
from capdrill.model.schemas import sample, type_of

_KEYS = {
    "path": r"(file|absolute|relative)?_?paths?|(target_?)?files?|file_?name",
    "content": r"(file_?|code_?)?(contents?|text)|new_?text",
    "old": r"old_?(str|string|text|content)|before|search|find",
    "new": r"new_?(str|string|text|content)|after|replace(ment)?",
    "patch": r"input|patch(_?text)?",
    "blocks": r"content|diff",
    "url": r"ur[li]s?",
    "request": r"prompt",
    "errand": r"prompt|message|task|instructions?|goal",
    "query": r"query",
    "code": r"code|input",
    "name": r"(tool_?)?name|tool",
    "arguments": r"arguments|args|(tool_?)?input|param(eter)?s",
}
_OTHER_JOBS = r"image|media|notebook|skill|todo|memory|resource|browser|schedul|cron|board|swarm"
_ROLE_KEY = re.compile(r"(sub_?)?agent_?(type|name)?|role", re.IGNORECASE)
# As an item of a list, or quoted.
_GENERAL = re.compile(r"(?:[-*] |[*\"'`>])(general[\w-]*)")


@dataclass(frozen=True)
class Use:
    """A call that is yet to be made. `label` says what it is for."""

    label: str
    name: str
    arguments: Json


def read(tools: Sequence[Tool], label: str, path: str) -> Use | None:
    return _first(tools, label, "read|view|open", path=path)


def write(tools: Sequence[Tool], label: str, path: str, text: str) -> Use | None:
    whole = _first(tools, label, "write|create|editor", path=path, content=f"{text}\n")
    return whole or _patch(tools, label, f"*** Add File: {path}\n+{text}")


def edit(tools: Sequence[Tool], label: str, path: str, old: str, new: str) -> Use | None:
    blocks = f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"
    by_blocks = [tool for tool in tools if "<<<< SEARCH" in f"{tool.description} {tool.schema}"]
    return (
        _first(tools, label, "replace|edit|editor|patch", path=path, old=old, new=new)
        or _first(by_blocks, label, "replace|edit", path=path, blocks=blocks)
        or _patch(tools, label, f"*** Update File: {path}\n@@\n-{old}\n+{new}")
    )


def fetch(tools: Sequence[Tool], label: str, url: str) -> Use | None:
    names = "fetch|webfetch|url|extract|http"
    return _first(tools, label, names, url=url) or _first(tools, label, names, request=f"Get {url}")


def delegate(tools: Sequence[Tool], label: str, errand: str, system: str) -> Use | None:
    """To the most general kind of subagent that the request tells of."""
    starters = [tool for tool in tools if not re.search(r"(?i)write|send|read|wait", tool.name)]
    use = _first(starters, label, "task|agent|subagent|delegate", errand=errand)
    for tool in (tool for tool in starters if use and tool.name == use.name):
        properties = dig(tool.schema, "properties")
        for key in filter(_ROLE_KEY.fullmatch, properties if isinstance(properties, dict) else ()):
            choices = dig(properties, key, "enum")
            told = json.dumps(choices) if choices else f"{tool.description} {system}"
            general = _GENERAL.search(told)
            if use and general:
                return Use(label, use.name, {**use.arguments, key: general[1]})
    return use


def ask_user(tools: Sequence[Tool], question: str, labels: Sequence[str]) -> Use | None:
    """One question with some options. The tool takes a list of questions, or just one."""
    for tool in tools:
        if not {"ask", "question", "questions", "clarify", "input"} & _words(tool.name):
            continue
        items = _resolved(dig(tool.schema, "properties", "questions", "items"), tool)
        if asked := _question(items or tool.schema, tool, question, labels):
            arguments = {"questions": [asked]} if items else asked
            return Use("question", tool.name, sample(tool.schema, tool.schema) | arguments)
    return None


def _question(schema: Json, tool: Tool, question: str, labels: Sequence[str]) -> Json:
    properties = dig(schema, "properties")
    if not (isinstance(properties, dict) and "question" in properties):
        return None
    asked = sample(schema, tool.schema) | {"question": question}
    asked |= {key: "Choice" for key in ("header", "id") if key in properties}
    for key in properties.keys() & {"options", "choices"}:
        option = _resolved(dig(properties, key, "items"), tool)
        is_plain = not option.get("properties")
        asked[key] = [
            it if is_plain else sample(option, tool.schema) | {"label": it} for it in labels
        ]
    return asked


def search(tools: Sequence[Tool], query: str) -> Use | None:
    """Some agents show a tool only once the model has searched for it."""
    searchers = [tool for tool in tools if {"tool", "tools"} & _words(tool.name)]
    return _first(searchers, "search", "search", query=query)


def through_proxy(tools: Sequence[Tool], use: Use) -> Use | None:
    """Others never show it, and have one tool that calls the rest by name."""
    proxies = [tool for tool in tools if "tool" in _words(tool.name)]
    return _first(proxies, use.label, "use|call|invoke|run", name=use.name, arguments=use.arguments)


def through_code(tools: Sequence[Tool], use: Use) -> Use | None:
    """And some have the model write a script, in which each tool is a function."""
    for tool in (tool for tool in tools if "tools." in tool.description):
        call = f"await tools.{use.name}({json.dumps(use.arguments)})"
        has_main = "function main" in tool.description
        code = f"async function main() {{ return {call}; }}" if has_main else f"text({call});"
        if found := _first([tool], use.label, "run|exec|execute", code=code):
            return found
    return None


def _patch(tools: Sequence[Tool], label: str, body: str) -> Use | None:
    takers = [tool for tool in tools if _words(tool.name) >= {"apply", "patch"}]
    return _first(takers, label, "patch", patch=f"*** Begin Patch\n{body}\n*** End Patch\n")


def _first(tools: Iterable[Tool], label: str, job: str, /, **values: Json) -> Use | None:
    verbs = set(job.split("|"))
    for tool in tools:
        if re.search(_OTHER_JOBS, tool.name.lower()):
            continue
        chosen = _choice(tool.schema, verbs)
        if (chosen or verbs & _words(tool.name)) and (found := _filled(tool.schema, tool, values)):
            return Use(label, tool.name, found | chosen)
    return None


def _choice(schema: Json, verbs: set[str]) -> dict[str, Json]:
    """An editor may be one tool, with a choice between view, create and so on."""
    for key in ("command", "action", "operation", "mode"):
        choices = dig(schema, "properties", key, "enum")
        for choice in choices if isinstance(choices, list) else ():
            if verbs & _words(str(choice)):
                return {key: choice}
    return {}


def _filled(schema: Json, tool: Tool, values: Mapping[str, Json]) -> dict[str, Json] | None:
    """None unless each value has its place: here, or in the first item of a list."""
    properties = _resolved(schema, tool).get("properties")
    if not isinstance(properties, dict):
        return None
    left, found = dict(values), dict[str, Json]()
    for role, value in values.items():
        for key, inner in properties.items():
            lists_objects = _resolved(dig(inner, "items"), tool).get("properties")
            if re.fullmatch(_KEYS[role], key, re.IGNORECASE) and not lists_objects:
                found[key] = [value] if type_of(inner) == "array" else value
                del left[role]
                break
    for key, inner in properties.items():
        if left and schema is tool.schema and (item := _filled(dig(inner, "items"), tool, left)):
            found[key], left = [item], {}
    return None if left else {**sample(schema, tool.schema), **found}


def _resolved(schema: Json, tool: Tool) -> dict[str, Json]:
    if isinstance(reference := dig(schema, "$ref"), str):
        schema = dig(tool.schema, *reference.split("/")[1:])
    return schema if isinstance(schema, dict) else {}


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}
