"""An agent's configuration in Markdown, for someone who will set it up by hand."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from capdrill.core.jsondata import Json, leaves
from capdrill.core.untrusted import printable
from capdrill.reports.escape import markdown_code
from capdrill.reports.transcript import bounded

BLOCK_LENGTH = 3000

_VARIABLES = {
    "model_url": "the address of the scripted model, `http://127.0.0.1:PORT`",
    "home": "the agent's home, a new folder that `HOME` names",
    "workspace": "its working directory, a new git repository",
    "install": "the folder that the agent was installed in",
    "here": "the folder of the file that this configuration came from",
}
_PLACES = {"files": "In the home", "workspace": "In the working directory"}


def fenced(lines: Sequence[str]) -> list[str]:
    """A code block that nothing inside it can close."""
    text = printable("\n".join(lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [f"{fence}text", *text.split("\n"), fence]


def configuration_lines(configuration: Mapping[str, Json]) -> Iterator[str]:
    """Whole blocks, each of which may be left out without harm to the others."""
    if not configuration:
        yield "The evidence does not say how the agent was configured."
        return
    yield from _settings(configuration)
    if overlay := _mapping(configuration, "overlay"):
        yield "For this test, the following was laid over that:\n"
        yield from _settings(overlay)
    yield from _variables(configuration)


def _settings(configuration: Mapping[str, Json]) -> Iterator[str]:
    if env := _mapping(configuration, "env"):
        lines = [f"{name}={value}" for name, value in env.items()]
        yield _block("The environment, beside `HOME`, `PATH` and the like:", lines)
    for key, place in _PLACES.items():
        for path, content in _mapping(configuration, key).items():
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            yield _block(f"{place}, {markdown_code(path)}:", [text.rstrip("\n")])
    if setup := _list(configuration, "setup"):
        yield _block("Run once, before the first start:", list(map(_command, setup)))
    if args := _list(configuration, "args"):
        yield f"Arguments, also in the start commands below: {markdown_code(_command(args))}\n"
    if offered := _list(configuration, "client"):
        yield f"The client offers: {markdown_code(_command(offered))}\n"


def _variables(configuration: Mapping[str, Json]) -> Iterator[str]:
    own = _mapping(configuration, "vars") | _mapping(_mapping(configuration, "overlay"), "vars")
    texts = (text for _, text in leaves(dict(configuration)) if isinstance(text, str))
    for name in sorted({name for text in texts for name in re.findall(r"\$\{([\w.]+)\}", text)}):
        if "\n" in str(own.get(name)).strip():
            yield "\n" + _block(f"`${{{name}}}` is:", [str(own[name]).strip()])
        elif name in own:
            yield f"- `${{{name}}}` is {markdown_code(str(own[name])) or 'empty'}."
        elif name in _VARIABLES:
            yield f"- `${{{name}}}` is {_VARIABLES[name]}."
        elif name.startswith("hook."):
            yield f"- `${{{name}}}` is a program that notes that it was called."


def _block(title: str, lines: Sequence[str]) -> str:
    return "\n".join([title, "", *fenced([bounded("\n".join(lines), BLOCK_LENGTH)]), ""])


def _command(words: Json) -> str:
    return shlex.join(map(str, words)) if isinstance(words, list) else str(words)


def _mapping(configuration: Mapping[str, Json], key: str) -> dict[str, Json]:
    return found if isinstance(found := configuration.get(key), dict) else {}


def _list(configuration: Mapping[str, Json], key: str) -> list[Json]:
    return found if isinstance(found := configuration.get(key), list) else []
