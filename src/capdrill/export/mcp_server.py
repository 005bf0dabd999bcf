"""A matrix behind MCP on stdio. The tools are in mcp_tools."""

import json
import sys
from pathlib import Path
from typing import Literal

from mcp import MCPError, stdio_server, types
from mcp.server import Server
from pydantic import ValidationError

from capdrill import __version__, truth
from capdrill.core.errors import suggestion
from capdrill.core.untrusted import printable
from capdrill.export.mcp_tools import TOOLS
from capdrill.truth.store import stamp

INSTRUCTIONS = (
    "What coding agents were observed to do. Each answer has a state (yes, no or unknown) and a "
    "reason. Rely only on yes; unknown is not a no. Name the version that you run. "
    "`basis` says whether it was observed in that version, or inferred from other versions "
    "or from similar commands."
)


class WatchedMatrix:
    """The last good content of a file or a store that may change at any time."""

    def __init__(self, path: Path, max_age_days: int | None, allow_fakes: bool) -> None:
        """Without `max_age_days`, the library's default limit holds."""
        self._path = path
        self._max_age_days: int | Literal["default"] = (
            "default" if max_age_days is None else max_age_days
        )
        self._allow_fakes = allow_fakes
        self._stamp = stamp(path)
        self.matrix = self._load()
        self.warning = ""

    def refresh(self) -> None:
        # The stamp is taken before the read, so a write in between is seen the next time.
        before, self._stamp = self._stamp, stamp(self._path)
        if self._stamp == before:
            return
        try:
            self.matrix, self.warning = self._load(), ""
        except truth.MatrixError as error:
            self.warning = printable(f"answering from the last good matrix: {error}")
            print(f"capdrill: {self.warning}", file=sys.stderr)

    def _load(self) -> truth.Matrix:
        return truth.load(
            self._path, max_age_days=self._max_age_days, allow_fakes=self._allow_fakes
        )


async def serve(watched: WatchedMatrix) -> None:
    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        watched.refresh()
        return types.ListToolsResult(tools=[_describe(name, watched.matrix) for name in TOOLS])

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        watched.refresh()
        return _call(params, watched)

    server = Server(
        "capdrill",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _describe(name: str, matrix: truth.Matrix) -> types.Tool:
    schema = TOOLS[name].model_json_schema()
    for record in (schema, *schema.get("$defs", {}).values()):
        fields = record["properties"]
        if "row" in fields:
            fields["row"]["enum"] = list(matrix.rows)
        if "surface" in fields:
            fields["surface"]["anyOf"][0]["enum"] = list(matrix.surfaces)
    return types.Tool(
        name=name,
        description=schema.pop("description"),
        input_schema=schema,
        annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
    )


def _call(params: types.CallToolRequestParams, watched: WatchedMatrix) -> types.CallToolResult:
    if params.name not in TOOLS:
        hint = suggestion(params.name, TOOLS)
        raise MCPError(types.INVALID_PARAMS, f"unknown tool {params.name!r}. {hint}")
    try:
        result = TOOLS[params.name].model_validate(params.arguments or {}).answer(watched.matrix)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        return _refusal("; ".join(faults))
    except ValueError as error:
        return _refusal(str(error))
    if watched.warning:
        result["matrix_warning"] = watched.warning
    # A lone surrogate in an agent's text is legal in a JSON file, and cannot be sent as UTF-8.
    text = json.dumps(result, ensure_ascii=False).encode(errors="replace").decode()
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=json.loads(text)
    )


def _refusal(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=printable(message))], is_error=True)
