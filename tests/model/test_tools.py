"""Tools are found by their schemas, in the shapes that agents give them."""

import pytest

from capdrill.core.model import Tool
from capdrill.model import tools


def schema(*required, **more):
    properties = {key: {"type": "string"} for key in required} | more
    return {"type": "object", "properties": properties, "required": list(required)}


def listed(item):
    return {"type": "array", "items": item}


EDITOR = Tool(
    "file_editor",
    schema(
        "path",
        command={"enum": ["view", "create", "str_replace"]},
        **{key: {"type": "string"} for key in ("file_text", "old_str", "new_str")},
    ),
)
PATCH = Tool("apply_patch", schema("input"))
DECOYS = [
    Tool("view_image", schema("path")),
    Tool("read_bash", schema("shellId")),
    Tool("write_stdin", schema("chars")),
    Tool("todo_write", schema("path", "content")),
    Tool("web_search", schema("query")),
    Tool("write_agent", schema("message")),
    Tool("broken", None),
]
JOBS = {
    "read": lambda offered: tools.read(offered, "", "P"),
    "write": lambda offered: tools.write(offered, "", "P", "T"),
    "edit": lambda offered: tools.edit(offered, "", "P", "O", "N"),
    "fetch": lambda offered: tools.fetch(offered, "", "U"),
    "delegate": lambda offered: tools.delegate(offered, "", "E", ""),
    "search": lambda offered: tools.search(offered, "Q"),
}


@pytest.mark.parametrize(
    ("job", "tool", "arguments"),
    [
        ("read", Tool("Read", schema("file_path")), {"file_path": "P"}),
        (
            "read",
            Tool("read_files", schema(files=listed(schema("path")))),
            {"files": [{"path": "P"}]},
        ),
        ("read", Tool("readMany", schema(paths=listed({"type": "string"}))), {"paths": ["P"]}),
        ("read", EDITOR, {"command": "view", "path": "P"}),
        ("write", EDITOR, {"command": "create", "path": "P", "file_text": "T\n"}),
        ("write", PATCH, {"input": "*** Begin Patch\n*** Add File: P\n+T\n*** End Patch\n"}),
        ("edit", EDITOR, {"command": "str_replace", "path": "P", "old_str": "O", "new_str": "N"}),
        (
            "edit",
            Tool("edit", schema("path", edits=listed(schema("oldText", "newText")))),
            {"path": "P", "edits": [{"oldText": "O", "newText": "N"}]},
        ),
        (
            "edit",
            Tool("search_replace", schema("file_path", "content"), "Use <<<<<<< SEARCH blocks"),
            {"file_path": "P", "content": "<<<<<<< SEARCH\nO\n=======\nN\n>>>>>>> REPLACE"},
        ),
        ("fetch", Tool("FetchURL", schema("url", "prompt")), {"url": "U", "prompt": "."}),
        ("fetch", Tool("web_fetch", schema("prompt")), {"prompt": "Get U"}),
        (
            "delegate",
            Tool("task", schema("prompt", "subagent_type"), "In general:\n- general -> all"),
            {"prompt": "E", "subagent_type": "general"},
        ),
        (
            "delegate",
            Tool("task", schema("prompt", agent_type={"enum": ["explore", "general-purpose"]})),
            {"prompt": "E", "agent_type": "general-purpose"},
        ),
        ("search", Tool("ToolSearch", schema("query")), {"query": "Q"}),
    ],
)
def test_a_tool_is_found_among_others(job, tool, arguments):
    use = JOBS[job]([*DECOYS, tool])
    assert (use.name, use.arguments) == (tool.name, arguments)


@pytest.mark.parametrize("job", JOBS)
def test_no_tool_is_taken_for_a_job_that_is_not_its_own(job):
    assert JOBS[job](DECOYS) is None


def test_a_hidden_tool_is_called_through_the_one_that_calls_by_name():
    proxy = Tool("use_tool", schema("tool_name", tool_input={"type": "object"}))
    use = tools.through_proxy([*DECOYS, proxy], tools.Use("mcp", "keep", {"note": "a"}))
    assert use == tools.Use("mcp", "use_tool", {"tool_name": "keep", "tool_input": {"note": "a"}})
