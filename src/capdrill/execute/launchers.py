"""The agents on the command's PATH: a small script for each of their programs.

A script gives its agent the variables and the files of its target file, even if its caller has
cleared the environment or chosen another home. What the caller has set is left as it is.
"""

import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from capdrill.core.errors import Inconclusive, InputError
from capdrill.drill.environment import copy_of
from capdrill.drill.program import program_in, program_name
from capdrill.surfaces.kit import LaunchContext
from capdrill.surfaces.kit.template import names_in
from capdrill.targets.spec import TargetSetup

_SCRIPT = """\
#!/bin/sh
export PATH={path}"${{PATH:-{system}}}" HOME="${{HOME:-{home}}}"
[ "$HOME" = {home} ] || cp -Rn {first_home}/. "$HOME" 2>/dev/null
{variables}
exec {program} "$@"
"""
_FIRST_HOME = "first-home"


def provide(agents: Sequence[tuple[TargetSetup, LaunchContext]], folder: Path) -> None:
    """Configures all the agents in their one home, and writes their scripts into the folder."""
    _refuse_clashes(agents)
    scripts: dict[str, str] = {}
    for setup, context in agents:
        context.write_files()
        for path, text in context.files("workspace").items():
            if not (context.workspace / path).exists():
                context.write(context.workspace / path, text)
        context.run_setup()
        for name, program in _spare_programs(setup, context):
            scripts.setdefault(name, _script(context, program))
    for setup, context in agents:
        program = program_in(setup.launch.command_in(context), setup.target)
        scripts[program_name(setup.launch, setup.target)] = _script(context, program)
    copy_of(context.home, _FIRST_HOME)
    for name, script in scripts.items():
        context.write(folder / name, script)


def shared_variables(contexts: Sequence[LaunchContext]) -> dict[str, str]:
    """Those on which the agents agree. They configure a copy that the project itself installs."""
    given = [_variables(context) for context in contexts]
    merged = {name: value for each in given for name, value in each.items()}
    return {name: it for name, it in merged.items() if all(e.get(name, it) == it for e in given)}


def command_line(setup: TargetSetup, context: LaunchContext) -> list[str]:
    """What starts the agent on its surface, without a session or a prompt."""
    words = setup.launch.command_in(context)
    rest = [
        it for it in words[len(program_in(words, setup.target)) :] if "prompt" not in names_in(it)
    ]
    arguments = context.command(rest, context.workspace, session=(), options=context.config.args)
    return [program_name(setup.launch, setup.target), *arguments.argv]


def _refuse_clashes(agents: Sequence[tuple[TargetSetup, LaunchContext]]) -> None:
    owners: dict[str, tuple[str, object]] = {}
    for setup, context in agents:
        program = program_name(setup.launch, setup.target)
        needs: dict[str, object] = {
            f"the name {program}": (setup.launch.command[0], context.installed)
        }
        needs |= {f"~/{path}": text for path, text in context.files("home").items()}
        for what, content in needs.items():
            other, theirs = owners.setdefault(what, (setup.label, content))
            if theirs != content:
                raise InputError(f"{other} and {setup.label} both need {what}. Name one of them.")


def _spare_programs(
    setup: TargetSetup, context: LaunchContext
) -> Iterator[tuple[str, Sequence[str]]]:
    """The vendor's own CLI, and the programs of other surfaces that this install has too."""
    target, path = setup.target, ":".join(map(str, context.installed.path))
    others = (TargetSetup(target, surface).launch for surface in target.surfaces)
    for launch in filter(None, (setup.launch.vendor_cli, *others)):
        with suppress(Inconclusive):
            program = program_in(launch.command_in(context), target)
            if shutil.which(program[0], path=path):
                yield program_name(launch, target), program


def _script(context: LaunchContext, words: Sequence[str]) -> str:
    sandbox, located = context.sandbox, dict(context.installed.located)
    # By its full path, or the script would find itself.
    program = context.program([located.get(word, word) for word in words])
    variables = (
        f'[ -n "${{{name}+set}}" ] || export {name}={shlex.quote(value)}'
        for name, value in _variables(context).items()
    )
    return _SCRIPT.format(
        path=shlex.quote("".join(f"{folder}:" for folder in context.installed.path)),
        system=sandbox.environment(context.home)["PATH"],
        home=shlex.quote(sandbox.inside(context.home)),
        first_home=shlex.quote(sandbox.inside(context.home.with_name(_FIRST_HOME))),
        variables="\n".join(variables),
        program=shlex.join(program),
    )


def _variables(context: LaunchContext) -> Mapping[str, str]:
    environment = context.environment()
    return {name: environment[name] for name in context.config.env if name.isidentifier()}
