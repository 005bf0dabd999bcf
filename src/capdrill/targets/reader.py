"""Reads a target file, lays it over the one that it extends, and refuses what would fail later."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TypeVar

from capdrill.core.errors import InputError
from capdrill.core.files.yamldoc import Doc, read_yaml
from capdrill.core.jsondata import Json
from capdrill.core.places import typed_path, user_home
from capdrill.sandbox.mounts import straightened
from capdrill.surfaces import surface_loaders, surface_names
from capdrill.surfaces.kit import Can, Surface
from capdrill.surfaces.kit.config import Argv, Config, Place, Profile
from capdrill.surfaces.kit.keys import Fields, read_argv, read_command, read_path
from capdrill.targets.checks import check_files, check_references, pin_here
from capdrill.targets.packages import read_install
from capdrill.targets.spec import Section, Target
from capdrill.truth.vocabulary import DEFAULT_PROFILE

FORMAT_VERSION = 1

Base = TypeVar("Base")

_NAME = re.compile(r"\w[\w.-]*")
_CONFIG = ("vars", "env", "files", "workspace", "args", "client", "setup", "mcp_servers")
_TOP = (
    *("format_version", "id", "extends", "name", "aliases", "description", "enabled", "disabled"),
    *("needs_account", "install", "mounts", "profiles", "unknown_model", "hooks"),
    *("licence", "license", "terms", "untried", *_CONFIG),
)
_FILE = re.compile(r"(?P<path>.+\.ya?ml)(?P<rest>(?:[/@+][^/]*)?)", re.IGNORECASE)


def split_file(text: str) -> tuple[str, str]:
    """The file that a typed name stands for, and the /SURFACE, @VERSION or +PROFILE after it."""
    if found := _FILE.fullmatch(text):
        return found["path"], found["rest"]
    is_file = text.startswith((".", "/", "~")) or ("/" in text and Path(text).is_file())
    return (text, "") if is_file else ("", "")


def read_extended(path: Path, extended_by: tuple[Path, ...]) -> Doc:
    doc = read_yaml(path)
    if extended_by:
        pin_here(doc)
    return doc


def base_named(
    doc: Doc,
    extended_by: tuple[Path, ...],
    read: Callable[[Path, tuple[Path, ...]], Base],
    built_in: Callable[[str], Base],
) -> Base:
    """What `extends` names, in a target file or a gateway file: a file, or one that is built in."""
    name = doc.text().strip()
    path = Path(os.path.normpath(doc.path.parent / typed_path(name.removeprefix("${here}/"))))
    if re.search(r"\.(ya?ml|json)$|^[./~]", name, re.IGNORECASE):
        if not os.path.isfile(path):  # noqa: PTH113 - pathlib's raises for a name that is too long
            doc.fail(f"there is no file {name!r} to extend")
        if path.resolve() in extended_by:
            doc.fail(f"{name!r} extends this file in turn")
        return read(path, extended_by)
    if re.search("[/@+]", name):
        doc.fail("`extends` takes a whole target. Put /SURFACE, @VERSION or +PROFILE after yours")
    try:
        return built_in(name.lower())
    except InputError as error:
        doc.fail(str(error))


def top_of(doc: Doc, more_keys: Collection[str] = ()) -> dict[str, Doc]:
    doc.check_format(FORMAT_VERSION)
    return doc.fields((*_TOP, *more_keys, *surface_names()))


def target_from(
    doc: Doc,
    find_base: Callable[[Doc], Target],
    more_keys: Collection[str] = (),
    more_variables: Collection[str] = (),
) -> Target:
    """A gateway file is a target file with more keys and more variables."""
    top = top_of(doc, more_keys)
    if "license" in top:
        top.setdefault("licence", top["license"])
    base = find_base(top["extends"]) if "extends" in top else Target()
    name = _name(top["id"]) if "id" in top else base.id or doc.fail("'id' is missing")
    # Under an id of its own, it is not what tables mean by the base's names.
    aliases = base.aliases if name == base.id and base.path else ()
    target = replace(
        base,
        id=name,
        surfaces=dict(_sections(top, base)),
        config=base.config.overlaid(_config(top)),
        install=read_install(top.get("install"), base.install),
        profiles={**base.profiles, **dict(_profiles(top, base))},
        unknown_model=overlay(base.unknown_model, top.get("unknown_model")),
        hooks=overlay(base.hooks, top.get("hooks")),
        licence=top["licence"].text() if "licence" in top else base.licence,
        terms=top["terms"].text() if "terms" in top else base.terms,
        untried=top["untried"].text() if "untried" in top else base.untried,
        disabled=_disabled(top) if {"disabled", "enabled"} & top.keys() else base.disabled,
        needs_account=top["needs_account"].flag() if "needs_account" in top else base.needs_account,
        mounts=base.mounts + _mounts(top),
        path=doc.path.absolute(),
        sources=(doc.path.absolute(), *base.sources),
        aliases=aliases + (top["aliases"].texts() if "aliases" in top else ()),
    )
    if not target.surfaces and not target.disabled:
        doc.fail("no way to start the agent: add `acp:` with its `command:`")
    check_references(doc, base, more_variables)
    check_files(doc, target)
    return target


def _sections(top: Fields, base: Target) -> Iterator[tuple[str, Section]]:
    """All of this file goes over all of its base, so its top outranks the base's surfaces."""
    for name in surface_names():
        below = base.surfaces.get(name)
        if not (name in top or below):
            continue
        surface = _surface_named(name)
        keys = ("command", *surface.KEYS, *_CONFIG, "install", "hooks")
        own = top[name].fields(keys) if name in top else {}
        fields = below.written if below else {}
        if name in top:
            fields = _replaced(fields, top[name], keys)
        for key in ("command", *surface.REQUIRED):
            if key not in fields:
                top[name].fail(f"{key!r} is missing")
        inherited, launch = below or base, surface.read(fields)
        if "mcp_servers" in own and Can.PASS_MCP not in launch.features():
            own["mcp_servers"].fail(f"{name} has no means to pass a server")
        yield (
            name,
            Section(
                launch,
                read_install(own.get("install") or top.get("install"), inherited.install),
                inherited.config.overlaid(_config(top)).overlaid(_config(own)),
                fields["command"].path.absolute().parent,
                fields,
                overlay(overlay(inherited.hooks, top.get("hooks")), own.get("hooks")),
            ),
        )


def _surface_named(name: str) -> type[Surface]:
    try:
        found = surface_loaders()[name]()
    except Exception as error:
        raise InputError(f"the surface {name!r} cannot be loaded: {error!r}") from None
    if not (isinstance(found, type) and issubclass(found, Surface)):
        raise InputError(f"the surface {name!r} is no subclass of capdrill.surfaces.kit.Surface")
    return found


def _replaced(below: Fields, doc: Doc, keys: Collection[str]) -> Fields:
    """Each key of `doc` replaces the one below it whole, and a key with no value removes it."""
    given = (key for key, _ in doc.pairs() if not key.text().lower().startswith("x-"))
    named = {key.word(keys, "key") for key in given}
    return {key: value for key, value in below.items() if key not in named} | doc.fields(keys)


def overlay(below: Config | None, doc: Doc | None) -> Config | None:
    """Configuration that one drill lays over the rest."""
    return (below or Config()).overlaid(_config(doc.fields(_CONFIG))) if doc else below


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


def _mounts(fields: Fields) -> tuple[Path, ...]:
    items = fields["mounts"].items() if "mounts" in fields else []
    return tuple(dict.fromkeys(path for item in items for path in _mount(item)))


def _mount(doc: Doc) -> tuple[Path, Path]:
    """The path as it was named and where it leads, since the agent may use either."""
    named = doc.path.absolute().parent / typed_path(doc.text().removeprefix("${here}/"))
    if not os.path.exists(named):  # noqa: PTH110 - pathlib's raises for a name that is too long
        doc.fail(f"there is no {doc.text()!r} to mount")
    if user_home().resolve().is_relative_to(named.resolve()):
        doc.fail(f"mounting {doc.text()!r} would show the agent your whole home")
    return straightened(named), named.resolve()


def _config(fields: Fields) -> Config:
    def texts(key: str) -> dict[str, str]:
        pairs = fields[key].pairs() if key in fields else []
        for name, _ in pairs:
            if not name.text() or "=" in name.text():
                name.fail(f"{name.text()!r} cannot be a variable's name")
        return {name.text(): value.text() for name, value in pairs}

    client = fields["client"].items() if "client" in fields else []
    servers = fields["mcp_servers"].pairs() if "mcp_servers" in fields else []
    return Config(
        vars=texts("vars"),
        env=texts("env"),
        files=_files("home", fields.get("files")),
        workspace=_files("workspace", fields.get("workspace")),
        args=read_argv(fields["args"]) if "args" in fields else (),
        client=tuple(item.word(("terminal", "fs"), "client capability") for item in client),
        setup=tuple(map(_setup_command, fields["setup"].items())) if "setup" in fields else (),
        mcp_servers={_name(name): read_command({"command": words}) for name, words in servers},
    )


def _setup_command(doc: Doc) -> Argv:
    """A list is a command's words, and text is for a shell."""
    if doc.is_list:
        return doc.texts() or doc.fail("the command is empty")
    return "sh", "-c", doc.text()


def _files(place: Place, doc: Doc | None) -> dict[str, Json]:
    pairs = doc.pairs() if doc else []
    files = {
        read_path(place, name): body.data() if body.is_mapping or body.is_list else body.text()
        for name, body in pairs
    }
    for name, _ in pairs:
        if files.keys() & map(str, PurePosixPath(read_path(place, name)).parents):
            name.fail(f"{name.text()!r} needs a folder where another entry puts a file")
    return files


def _profiles(top: Fields, base: Target) -> Iterator[tuple[str, Profile]]:
    for name, profile in top["profiles"].pairs() if "profiles" in top else ():
        if _name(name) == DEFAULT_PROFILE:
            name.fail("the default profile is the file itself; choose another name")
        fields = profile.fields((*_CONFIG, "about", "mounts"))
        below = base.profiles.get(_name(name), Profile())
        about = fields["about"].text() if "about" in fields else below.about
        config = below.config.overlaid(_config(fields))
        yield _name(name), Profile(about, config, below.mounts + _mounts(fields))
