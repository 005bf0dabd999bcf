"""From an agent.json of the ACP registry to a target file that lacks only the model endpoint."""

import io
import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from ruamel.yaml import YAML

from capdrill.core.errors import InputError
from capdrill.core.files.text import parse_json, read_text
from capdrill.core.files.yamldoc import parse_yaml
from capdrill.core.jsondata import Json
from capdrill.core.untrusted import one_line
from capdrill.install.archive import this_platform
from capdrill.targets.reader import target_from
from capdrill.targets.spec import Target
from capdrill.truth.fields import Fields

DISTRIBUTIONS = ("npx", "uvx", "binary")
MARK = "# Written by `capdrill from-registry`."

_LACKS = """\
# This file lacks the model endpoint, which the registry does not know. Point the agent's base URL
# at ${model_url} and give it a dummy key, under `env:` or `files:`. For many agents that is:
#
#   env:
#     OPENAI_BASE_URL: ${model_url}/v1
#     OPENAI_API_KEY: dummy
#
# Then try it with: capdrill run THIS-FILE --row initial_mode"""

# The programs of an npm package, given as NAME@VERSION.
ProgramsOf = Callable[[str], list[str]]


def target_file(path: Path, distribution: str | None, programs_of: ProgramsOf) -> str:
    try:
        target, remarks = _translated(
            Fields(parse_json(read_text(path), path), f"{path}: "), distribution, programs_of
        )
    except ValueError as error:
        raise InputError(str(error)) from None
    yaml, body = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.dump(_literal(target), body)
    comments = (f"# {one_line(remark, 300)}" for remark in remarks)
    text = "\n".join([MARK, _LACKS, *comments, "", body.getvalue()])
    target_from(parse_yaml(text, Path(f"the target file for {path}")), lambda _: Target())
    return text


def _translated(
    agent: Fields, wanted: str | None, programs_of: ProgramsOf
) -> tuple[dict[str, Json], list[str]]:
    name, version = agent.get("id", str), agent.get("version", str)
    offered, remarks = agent.named("distribution"), list[str]()
    known = [kind for kind in DISTRIBUTIONS if kind in offered]
    if not (kind := wanted or next(iter(known), None)) or kind not in known:
        agent.fail(f"it has no {wanted or 'npx, uvx or binary'} distribution")
    install: Json
    if kind == "binary":
        builds = offered[kind].value
        entries = {key: Fields(builds[key], f"{offered[kind].where}{key}.") for key in builds}
        if not entries:
            agent.fail("its binary distribution names no platform")
        archives = {platform: _archive(each) for platform, each in entries.items()}
        mine = this_platform() if this_platform() in entries else next(iter(entries))
        install, entry = {"version": version, "archive": archives}, entries[mine]
        program = PurePosixPath(archives[mine]["program"]).name
        if "sha256" not in archives[mine]:
            remarks.append("The registry gives no sha256, so the download is not checked.")
    else:
        entry = offered[kind]
        package, pin = re.findall(r"^(@?[^@=]*)(?:@|==)?(.*)", entry.get("package", str))[0]
        if kind == "uvx":
            install, program = {"pypi": [f"{package}=={pin or version}"]}, package.split("[")[0]
        else:
            install = {"npm": [f"{package}@{pin or version}"]}
            program = _npx_program(package, programs_of(install["npm"][0]), remarks)
    about = {"name": "name", "description": "description", "licence": "license"}
    target = {"id": name, **{key: agent.get(theirs, str, "") for key, theirs in about.items()}}
    # Under `acp`, so that the user's own `env` can be added at the top.
    acp = {"command": [program, *entry.texts("args")], "env": entry.text_by_key("env")}
    return _filled(target | {"install": install, "acp": _filled(acp)}), remarks


def _archive(entry: Fields) -> dict[str, Json]:
    if not re.match("https?://", url := entry.get("archive", str)):
        entry.fail("'archive' must be an http or https address")
    program = str(PurePosixPath(entry.get("cmd", str).replace("\\", "/")))
    return _filled({"url": url, "sha256": entry.get("sha256", str, ""), "program": program})


def _npx_program(package: str, programs: Iterable[str], remarks: list[str]) -> str:
    """As npx chooses: the one that is named like the package, or else the only one."""
    short, programs = package.rpartition("/")[2], list(programs)
    if not programs:
        remarks.append(f"The npm registry did not name its program. {short} is a guess.")
    return short if short in programs or not programs else programs[0]


def _filled(record: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in record.items() if value}


def _literal(value: Json) -> Json:
    """The registry's text has no variables."""
    if isinstance(value, dict):
        return {_literal(key): _literal(inner) for key, inner in value.items()}
    return list(map(_literal, value)) if isinstance(value, list) else value.replace("${", "$${")
