"""Reads a target file, and refuses anything in it that would only fail later."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NoReturn

from capdrill.core.errors import suggestion
from capdrill.core.names import DEFAULT_PROFILE
from capdrill.core.places import user_home
from capdrill.core.rows import SURFACES
from capdrill.inputs.text import typed_path
from capdrill.inputs.yamldoc import Doc, read_yaml
from capdrill.targets.home_files import under_home, values_for
from capdrill.targets.spec import (
    Acp,
    Argv,
    Cli,
    Config,
    Dialog,
    Engine,
    Extension,
    IdSource,
    Install,
    Package,
    Permission,
    Profile,
    Setup,
    Surface,
    Target,
    Tui,
)
from capdrill.targets.template import PLACES, SLOTS, names_in

FORMAT_VERSION = 1

# A version goes into a command line and a folder's name, so it is a version and nothing more.
VERSION = re.compile(r"[0-9A-Za-z][0-9A-Za-z.!+_-]*")

_NAME = re.compile(r"\w[\w.-]*")
_PACKAGE = {
    "npm": re.compile(r"(?P<name>(?:@[\w.-]+/)?\w[\w.-]*)(?:@(?P<version>.+))?"),
    "pypi": re.compile(r"(?P<name>\w[\w.-]*(?:\[[\w,.-]+\])?)\s*(?:(?:==|@)\s*(?P<version>.+))?"),
}
_CONFIG = ("vars", "env", "files", "args", "client")
_CLI_FLAGS = ("resume", "latest", "fork", "session_id_flag", "image", "other_model", "allow")
_CLI = ("command", "program", "session_id", "modes", *_CLI_FLAGS)
_ACP = ("command", "native", "steer")
_TUI_NEEDS = ("command", "ready", "working", "reply", "quit")
_TUI_FLAGS = ("resume", "allow")
_TUI = (*_TUI_NEEDS, *_TUI_FLAGS, "failed", "interrupt", "dialogs", "permission", "session_id")
_NOTES = ("licence", "terms", "untried")
_TOP = (
    *("format_version", "id", "name", "aliases", "description", "enabled", "disabled"),
    *("needs_account", "install", "mounts", "profiles", "unknown_model", "license"),
    *(*_NOTES, *_CONFIG, *SURFACES),
)

Fields = dict[str, Doc]


def read_target(path: Path) -> Target:
    return target_from(read_yaml(path))


def target_from(doc: Doc) -> Target:
    doc.check_format(FORMAT_VERSION)
    top = doc.fields(_TOP, required=["id"])
    if "license" in top:
        top.setdefault("licence", top["license"])
    disabled = _disabled(top)
    surfaces = {name: _surface(name, top[name], top) for name in SURFACES if name in top}
    if not surfaces and not disabled:
        doc.fail("no way to start the agent: add `acp:` with its `command:`")
    _check_references(doc)
    notes = {key: top[key].text() if key in top else "" for key in _NOTES}
    target = Target(
        id=_name(top["id"]),
        surfaces=surfaces,
        config=_config(top),
        profiles=dict(_profiles(top["profiles"])) if "profiles" in top else {},
        unknown_model=(
            _config(top["unknown_model"].fields(_CONFIG)) if "unknown_model" in top else None
        ),
        licence=notes["licence"],
        terms=notes["terms"],
        untried=notes["untried"],
        disabled=disabled,
        needs_account="needs_account" in top and top["needs_account"].flag(),
        mounts=tuple(map(_mount, top["mounts"].items())) if "mounts" in top else (),
        path=doc.path.absolute(),
        aliases=top["aliases"].texts() if "aliases" in top else (),
    )
    _check_files(target, doc)
    return target


def _name(doc: Doc) -> str:
    if not _NAME.fullmatch(doc.text().strip()):
        doc.fail(f"{doc.text()!r} cannot be a name: use letters, digits, '-', '_' and '.'")
    return doc.text().strip().lower()


def _disabled(top: Fields) -> str:
    reason = top["disabled"].text().strip() if "disabled" in top else ""
    if reason.lower() in ("false", "no", "off"):
        reason = ""
    switched_off = "enabled" in top and not top["enabled"].flag()
    if reason.lower() in ("true", "yes", "on") or (switched_off and not reason):
        return "its target file switches it off"
    return reason


def _mount(doc: Doc) -> Path:
    path = (doc.path.parent / typed_path(doc.text())).resolve()
    if not path.exists():
        doc.fail(f"there is no {doc.text()!r} to mount")
    if user_home().resolve().is_relative_to(path):
        doc.fail(f"mounting {doc.text()!r} would show the agent your whole home")
    return path


def _argv(doc: Doc) -> Argv:
    try:
        words = doc.texts() if doc.is_list else tuple(shlex.split(doc.text()))
    except ValueError as error:
        doc.fail(f"not a command line: {error}")
    return words


def _command(doc: Doc) -> Argv:
    return _argv(doc) or doc.fail("the command is empty")


def _surface(name: str, doc: Doc, top: Fields) -> Surface:
    keys = {"cli": _CLI, "tui": _TUI}.get(name, _ACP)
    read_launch = _cli if name == "cli" else _tui if name == "tui" else _acp
    required = _TUI_NEEDS if name == "tui" else ("command",)
    fields = doc.fields((*keys, *_CONFIG, "install"), required=required)
    install = fields.get("install") or top.get("install")
    return Surface(read_launch(fields), _install(install) if install else None, _config(fields))


def _acp(fields: Fields) -> Acp:
    native = steer = None
    if "native" in fields:
        # `install` is let through so that `<<: *cli` can be used.
        native = _cli(fields["native"].fields((*_CLI, "install"), required=["command", "resume"]))
    if "steer" in fields:
        extension = fields["steer"].fields(("method", "params"), required=["method", "params"])
        steer = Extension(extension["method"].text(), extension["params"].data())
    return Acp(_command(fields["command"]), native, steer)


def _cli(fields: Fields) -> Cli:
    modes = fields["modes"].entries() if "modes" in fields else {}
    return Cli(
        command=_command(fields["command"]),
        program=fields["program"].texts() if "program" in fields else (),
        session_id=_id_source(fields["session_id"]) if "session_id" in fields else None,
        modes={mode: _argv(flags) for mode, flags in modes.items()},
        **{key: _argv(fields[key]) for key in _CLI_FLAGS if key in fields},
    )


def _tui(fields: Fields) -> Tui:
    def answered(doc: Doc, *answers: str) -> tuple[str, list[Argv]]:
        parts = doc.fields(("shows", *answers), required=("shows", *answers))
        return _screen(parts["shows"]), [_keys(parts[answer]) for answer in answers]

    if _pattern(fields["ready"]).groups != 1:
        fields["ready"].fail("the pattern needs exactly one group, around what is typed")
    source = _id_source(fields["session_id"]) if "session_id" in fields else None
    if source and not source.files:
        fields["session_id"].fail("a terminal has no output to search: add `files:`")
    dialogs = fields["dialogs"].items() if "dialogs" in fields else []
    asks = answered(fields["permission"], "allow", "deny") if "permission" in fields else None
    return Tui(
        command=_command(fields["command"]),
        ready=_screen(fields["ready"]),
        working=_screen(fields["working"]),
        reply=_screen(fields["reply"]),
        quit=fields["quit"].text().strip() or fields["quit"].fail("say what to type to leave"),
        failed=_screen(fields["failed"]) if "failed" in fields else "",
        interrupt=_keys(fields["interrupt"]) if "interrupt" in fields else Tui.interrupt,
        dialogs=tuple(Dialog(s, *keys) for s, keys in (answered(d, "press") for d in dialogs)),
        permission=Permission(asks[0], *asks[1]) if asks else None,
        session_id=source,
        **{key: _argv(fields[key]) for key in _TUI_FLAGS if key in fields},
    )


def _screen(doc: Doc) -> str:
    if _pattern(doc).search(""):
        doc.fail("the pattern matches a blank screen")
    return doc.text()


def _keys(doc: Doc) -> Argv:
    return _argv(doc) or doc.fail("name at least one key")


def _id_source(doc: Doc) -> IdSource:
    fields = doc.fields(("pattern", "files"), required=["pattern"])
    if _pattern(fields["pattern"]).groups != 1:
        fields["pattern"].fail("the pattern needs exactly one group, around the id")
    files = _under_home(fields["files"]) if "files" in fields else None
    return IdSource(fields["pattern"].text(), files)


def _pattern(doc: Doc) -> re.Pattern[str]:
    try:
        return re.compile(doc.text())
    except (re.error, OverflowError, RecursionError) as error:
        doc.fail(f"not a regular expression: {error}")


def _install(doc: Doc) -> Install:
    fields = doc.fields(("npm", "pypi", "python", "engine"))
    if ("npm" in fields) == ("pypi" in fields):
        doc.fail("give either `npm:` or `pypi:`")
    registry = "npm" if "npm" in fields else "pypi"
    packages = tuple(_package(item, registry) for item in fields[registry].items())
    if not packages:
        fields[registry].fail("name at least one package")
    python = fields["python"].text() if "python" in fields else None
    if python and not re.fullmatch(r"3\.\d+", python):
        fields["python"].fail(f"expected a Python version like 3.12, found {python!r}")
    engine = None
    if "engine" in fields:
        parts = fields["engine"].fields(("name", "package", "key"), required=["name", "package"])
        engine = Engine(**{key: value.text() for key, value in parts.items()})
    return Install("npm" if "npm" in fields else "pypi", packages, python, engine)


def _package(doc: Doc, registry: str) -> Package:
    match = _PACKAGE[registry].fullmatch(doc.text().strip())
    if not match or not VERSION.fullmatch(match["version"] or "latest"):
        example = "name@1.2.3" if registry == "npm" else "name==1.2.3"
        doc.fail(f"expected a package and one exact version, like {example}; found {doc.text()!r}")
    return Package(match["name"], match["version"] or "latest")


def _config(fields: Fields) -> Config:
    def texts(key: str) -> dict[str, str]:
        pairs = fields[key].pairs() if key in fields else []
        for name, _ in pairs:
            if not name.text() or "=" in name.text():
                name.fail(f"{name.text()!r} cannot be a variable's name")
        return {name.text(): value.text() for name, value in pairs}

    files = fields["files"].pairs() if "files" in fields else []
    paths = {PurePosixPath(_under_home(name)) for name, _ in files}
    for name, _ in files:
        if paths.intersection(PurePosixPath(_under_home(name)).parents):
            name.fail(f"{name.text()!r} needs a folder where another entry puts a file")
    client = fields["client"].items() if "client" in fields else []
    return Config(
        vars=texts("vars"),
        env=texts("env"),
        files={
            _under_home(name): content.data()
            if content.is_mapping or content.is_list
            else content.text()
            for name, content in files
        },
        args=_argv(fields["args"]) if "args" in fields else (),
        client=tuple(item.word(("terminal", "fs"), "client capability") for item in client),
    )


def _normal(doc: Doc) -> str:
    return str(PurePosixPath(doc.text().removeprefix("~/").removeprefix("${home}/")))


def _under_home(doc: Doc) -> str:
    path = PurePosixPath(_normal(doc))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        _not_in_the_home(doc)
    return str(path)


def _profiles(doc: Doc) -> Iterator[tuple[str, Profile]]:
    for name, profile in doc.pairs():
        if _name(name) == DEFAULT_PROFILE:
            name.fail("the default profile is the file itself; choose another name")
        fields = profile.fields((*_CONFIG, "about"))
        about = fields["about"].text() if "about" in fields else ""
        yield _name(name), Profile(about, _config(fields))


def _check_references(root: Doc) -> None:
    scalars = list(_scalars(root))
    declared = {doc.text() for doc, keys in scalars if keys[-1:] == ("vars",)}
    known = {*PLACES, *SLOTS, *declared}
    for doc, keys in scalars:
        if "\0" in doc.text():
            doc.fail("a NUL character cannot be passed to a program")
        for name in names_in(doc.text()):
            escape = f"For the text itself, write $${{{name}}}."
            if name not in known:
                doc.fail(f"unknown variable ${{{name}}}. {suggestion(name, known)} {escape}")
            if name in SLOTS and {"vars", "env", "files"}.intersection(keys):
                doc.fail(f"${{{name}}} has a value only in a command line. {escape}")


def _check_files(target: Target, root: Doc) -> None:
    """In every setup, since a profile's variable can move a file that the top of the file names."""
    # No real path has a NUL, so none can pass for the home.
    places = {name: f"/\0{name}" for name in PLACES} | {"here": str(root.path.absolute().parent)}
    setups = (
        Setup(target, surface, profile=profile)
        for surface in target.surfaces
        for profile in (DEFAULT_PROFILE, *target.profiles)
    )
    for setup in setups:
        for config in (setup.config, setup.config.overlaid(target.unknown_model or Config())):
            values = values_for(config, places)
            for name in (name for name in config.files if under_home(name, values) is None):
                keys = (doc for doc, keys in _scalars(root) if keys[-1:] == ("files",))
                _not_in_the_home(next(doc for doc in keys if _normal(doc) == name))


def _not_in_the_home(doc: Doc) -> NoReturn:
    doc.fail(f"{doc.text()!r} is not inside the throwaway home; give a relative path")


def _scalars(doc: Doc, keys: tuple[str, ...] = ()) -> Iterator[tuple[Doc, tuple[str, ...]]]:
    """Every key and value, each with the keys that lead to it."""
    if doc.is_mapping:
        for key, value in doc.pairs():
            yield key, keys
            yield from _scalars(value, (*keys, key.text().lower()))
    elif doc.is_list:
        for item in doc.items():
            yield from _scalars(item, keys)
    else:
        yield doc, keys
