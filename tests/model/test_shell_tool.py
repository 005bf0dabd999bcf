import jsonschema
import pytest

from capdrill.core.model import Tool
from capdrill.model.shell_tool import find_shell_tool

TEXT = {"type": "string"}


def tool(name, required=(), definitions=None, **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return Tool(name, schema | {"$defs": definitions or {}})


def test_the_shell_is_told_from_other_tools_that_take_a_command():
    tools = [
        tool("file_editor", command={"type": "string", "enum": ["view", "create"]}),
        tool("Monitor", command=TEXT),
        tool("PowerShell", command=TEXT),
        tool("kill_shell", id=TEXT),
        tool("run_terminal_command", command=TEXT),
    ]
    assert find_shell_tool(tools).name == "run_terminal_command"


@pytest.mark.parametrize(
    ("tools", "found"),
    [
        ([tool("read", path=TEXT), tool("do_it", cmd=TEXT)], "do_it"),
        ([tool("one", command=TEXT), tool("two", command=TEXT)], None),
        ([tool("task", ["prompt"], prompt=TEXT, command=TEXT)], None),
        ([tool("evaluate", script=TEXT)], None),
        ([Tool("exec", None), Tool("odd", {"properties": []})], None),
    ],
)
def test_an_unusual_name_counts_only_when_there_is_no_doubt(tools, found):
    shell = find_shell_tool(tools)
    assert (shell and shell.name) == found


def test_required_arguments_are_filled_so_that_the_schema_accepts_them():
    properties = {
        "command": TEXT,
        "description": TEXT,
        "risk": {"$ref": "#/$defs/Risk"},
        "timeout": {"type": "integer", "maximum": 300},
        "background": {"type": "boolean"},
        "cwd": {"anyOf": [TEXT, {"type": "null"}]},
        "limits": {
            "type": "object",
            "properties": {"tags": {"type": "array"}},
            "required": ["tags"],
        },
    }
    risk = {"Risk": {"enum": ["UNKNOWN", "LOW", "HIGH"]}}
    offered = tool("terminal", properties, risk, optional=TEXT, **properties)

    arguments = find_shell_tool([offered]).arguments("ls")

    jsonschema.validate(arguments, offered.schema)
    assert (arguments["command"], arguments["risk"], arguments["background"]) == (
        "ls",
        "LOW",
        False,
    )
    assert "optional" not in arguments


def test_a_tool_that_takes_an_argv_gets_a_shell():
    shell = find_shell_tool([tool("shell", command={"type": "array"})])
    assert shell.arguments("ls && pwd") == {"command": ["bash", "-lc", "ls && pwd"]}
