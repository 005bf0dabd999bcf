"""An agent that is already on this machine: where it is, what it needs to see, its version."""

import contextlib
import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.places import typed_path
from capdrill.install.agents import Installed, engine_in, run_isolated
from capdrill.sandbox.isolation import Isolation
from capdrill.sandbox.mounts import interpreter_of, program_mounts, straightened
from capdrill.sandbox.sandbox import Sandbox
from capdrill.surfaces.kit.template import FROM_ENVIRONMENT, fill, names_in
from capdrill.targets.packages import VERSION
from capdrill.targets.spec import TargetSetup
from capdrill.truth.vocabulary import UNKNOWN_VERSION

# Fails if there is no program $0. Prints the manifest of the npm package $1, if that is beside it.
_LOCATE = """
program=$(command -v "$0") || exit 1
program=$(readlink -f "$program")
cat "${program%%/node_modules/*}/node_modules/$1/package.json" 2>/dev/null || true
"""

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh")


def files_named(setup: TargetSetup) -> Installed:
    """Scripts that the commands name, by a full path or from the target file's folder."""
    if setup.target.path is None:
        return Installed(UNKNOWN_VERSION, mounts=setup.mounts)
    top = setup.target.path.parent
    folders = dict.fromkeys(_setup_words(setup), top)
    folders |= {word: setup.section.folder for command in _commands(setup) for word in command}
    paths = {word: at / _path_in(word, top, setup) for word, at in folders.items()}
    found = {word: path for word, path in paths.items() if "." in word or "/" in word}
    found = {word: path for word, path in found.items() if _is_file(path)}
    mounts = {mount for path in found.values() for mount in program_mounts(path)}
    located = tuple((word, str(straightened(path))) for word, path in found.items())
    return Installed(UNKNOWN_VERSION, mounts=(*setup.mounts, *mounts), located=located)


def find_local(setup: TargetSetup) -> Installed:
    """Looks at files only. Nothing is started."""
    named = files_named(setup)
    words = [fill(command[0], setup.config.vars) for command in _commands(setup)]
    main, *others = (shutil.which(dict(named.located).get(word, word)) for word in words)
    located, arguments = dict(named.located), setup.launch.command[1:2]
    for script in arguments:
        if script.endswith(_SCRIPTS) and "$" not in script and script not in located:
            raise InputError(
                f"{setup.target.path or setup.target.id}: there is no script {script!r}"
            )
    if main is None and words[0] in located:
        raise InputError(f"{words[0]} is not executable: chmod +x it, or name its interpreter")
    if main is None:
        raise InputError(
            f"{setup.target.id}: {words[0]!r} is not an executable on PATH. "
            "Install it, or name its package under `install:` in the target file."
        )
    programs = [Path(found).absolute() for found in (main, *others) if found]
    interpreters = [found for program in programs if (found := interpreter_of(program))]
    folder = _install_folder(programs[0].resolve())
    install = setup.install
    return replace(
        named,
        version=_declared_version(folder, install.main.name) if install else UNKNOWN_VERSION,
        engine=engine_in(folder, install.engine) if install else None,
        folder=folder,
        path=tuple(program.parent for program in (*programs, *interpreters)),
        mounts=(*named.mounts, *sorted({m for p in programs for m in program_mounts(p)})),
    )


def find_in_image(setup: TargetSetup, isolation: Isolation) -> Installed:
    """The programs are the image's own. Only files that the target names come from here."""
    assert isolation.image
    named = replace(files_named(setup), path=isolation.image.path)
    word = fill(setup.launch.command[0], setup.config.vars)
    package = setup.install.main.name if setup.install else ""
    with Sandbox(isolation, named.mounts) as sandbox:
        argv = ["sh", "-c", _LOCATE, dict(named.located).get(word) or word, package]
        process, manifest = run_isolated(sandbox, argv, named.path, "/", patience=20)
    if process.status != 0:
        raise InputError(f"{setup.target.id}: the image {isolation.image.name} has no {word!r}")
    with contextlib.suppress(ValueError, LookupError, TypeError):
        return replace(named, version=str(json.loads(manifest)["version"]))
    return named


def reported_version(setup: TargetSetup, found: Installed, isolation: Isolation) -> str:
    """What the program says to --version. For an interpreter that would be the wrong answer."""
    program, *arguments = setup.launch.command
    located = dict(found.located)
    if any(word in located or word == "-m" for word in arguments):
        return UNKNOWN_VERSION
    with Sandbox(isolation, found.mounts) as sandbox:
        argv = [located.get(program, program), "--version"]
        process, said = run_isolated(sandbox, argv, found.path, sandbox.inside(sandbox.root), 3)
    version = re.search(r"\d+(?:\.\d+)+(?:-[\w.]+)?", said) if process.status == 0 else None
    return version[0] if version else UNKNOWN_VERSION


def build_version(setup: TargetSetup) -> str:
    """A working copy's version, from a manifest with its id above a file that it starts."""
    files = (Path(path) for _, path in files_named(setup).located)
    for folder in (folder for file in files for folder in file.parents):
        for name, parse in (("package.json", json.loads), ("pyproject.toml", tomllib.loads)):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                manifest = parse((folder / name).read_text("utf-8-sig"))
                package = manifest.get("project", manifest)
                is_own = package["name"].rpartition("/")[2].lower() == setup.target.id
                if is_own and VERSION.fullmatch(package["version"]):
                    return str(package["version"])
    return UNKNOWN_VERSION


def folders_from_environment(setup: TargetSetup) -> list[tuple[Path, str]]:
    """The folder behind each ${env.NAME} of its commands, with that name for it."""
    names = {name for command in _commands(setup) for word in command for name in names_in(word)}
    own = (name for name in sorted(names) if name.startswith(FROM_ENVIRONMENT))
    values = {name: os.environ.get(name.removeprefix(FROM_ENVIRONMENT)) for name in own}
    return [(typed_path(it).absolute(), f"${{{name}}}") for name, it in values.items() if it]


def _path_in(word: str, here: Path, setup: TargetSetup) -> Path:
    """A word with ${env.NAME} must name a file, so that nothing else of the user's gets in."""
    variables = {
        name: name.removeprefix(FROM_ENVIRONMENT)
        for name in names_in(word)
        if name.startswith(FROM_ENVIRONMENT)
    }
    values = {name: os.environ.get(variable, "") for name, variable in variables.items()}
    path = typed_path(fill(word, {"here": str(here), **values}))
    if variables and not (all(values.values()) and _is_file(path)):
        needed = fill(word, {name: f"${variable}" for name, variable in variables.items()})
        fault = f"there is no file {path}" if all(values.values()) else "that variable is not set"
        raise InputError(
            f"{setup.target.id} runs from your own build, as {needed}, but {fault}. "
            f"Build it, and set {' and '.join(variables.values())} to its folder."
        )
    return path.absolute() if variables else path


def _commands(setup: TargetSetup) -> list[tuple[str, ...]]:
    return [each.command for each in (setup.launch, setup.launch.vendor_cli) if each]


def _setup_words(setup: TargetSetup) -> Iterator[str]:
    """In a shell's text, only a word with ${here} is surely a file of the user's."""
    for command in setup.config.setup:
        yield from command
        if command[:2] == ("sh", "-c"):
            yield from re.findall(r"\$\{here\}[^\s\"';]+", command[-1])


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a word that is too long to be a name
        return False


def _install_folder(program: Path) -> Path:
    if "node_modules" in program.parts:
        return Path(*program.parts[: program.parts.index("node_modules")])
    return program.parent.parent


def _declared_version(folder: Path, package: str) -> str:
    manifest = folder / "node_modules" / package / "package.json"
    if manifest.is_file():
        return str(json.loads(manifest.read_bytes()).get("version", UNKNOWN_VERSION))
    name = package.partition("[")[0].replace("-", "_")
    for metadata in folder.glob(f"lib/*/site-packages/{name}-*.dist-info"):
        return metadata.stem.rpartition("-")[2]
    return UNKNOWN_VERSION
