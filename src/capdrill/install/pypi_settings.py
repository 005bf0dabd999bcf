"""Where Python packages come from, by pip's settings and by uv's.

A variable outranks a file, and of two that rank alike, uv's outranks pip's. Only one of them names
the default index. Further indexes add up, and mean what they mean to their tool: one of uv's keeps
a name that it has to itself, and those of pip are pooled with the default.
"""

import ast
import os
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.places import typed_path, user_home
from capdrill.core.untrusted import one_line
from capdrill.install.step import run_outside
from capdrill.sandbox.cache import InstallFailed

# A setting -> its values. The names are pip's, but `index` holds uv's further indexes.
_Layer = Mapping[str, list[str]]

_UV_PLACES = {"index-url": "index-url", "index": "extra-index-url", "find-links": "find-links"}
_PIP_LINE = re.compile(r"^(:env:|install|global)\.([\w-]+)=(.*)", re.MULTILINE)
_PIP_KEYS = ("index-url", "extra-index-url", "find-links", "trusted-host", "no-index")
_PIP_SINGLE = ("cert", "client-cert", "proxy")


@dataclass(frozen=True)
class Sources:
    # URLs, in groups. The first group that has a name is the only one for it.
    indexes: tuple[tuple[str, ...], ...]
    find_links: tuple[str, ...] = ()
    # Indexes that may answer 403 for a name that they lack, as a bucket does.
    lenient: tuple[str, ...] = ()
    trusted_hosts: tuple[str, ...] = ()
    cert: str | None = None
    client_cert: str | None = None
    proxy: str | None = None
    exclude_newer: str | None = None

    @property
    def places(self) -> list[str]:
        """Without logins, which come and go while the packages stay the same."""
        urls = (*chain(*self.indexes), *self.find_links)
        return [re.sub(r"//[^/]*@", "//", url).rstrip("/") for url in urls]


@cache
def configured_sources() -> Sources:
    pip = _pip_sections()
    layers = [_uv_variables(), pip[":env:"], *_uv_files(), pip["install"], pip["global"]]

    def every(key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(value for layer in layers for value in layer.get(key, ())))

    def first(key: str) -> str | None:
        return next(iter(every(key)), None)

    pool = (*every("extra-index-url"), first("index-url") or _public_index())
    groups = [*((url,) for url in every("index")), pool]
    if (first("index-strategy") or "").startswith("unsafe"):
        groups = [tuple(chain(*groups))]
    return Sources(
        () if _is_on(first("no-index")) else tuple(tuple(map(_url, g)) for g in groups),
        tuple(map(_url, every("find-links"))),
        tuple(map(_url, (*every("extra-index-url"), *every("lenient")))),
        every("trusted-host"),
        first("cert"),
        first("client-cert"),
        first("proxy"),
        first("exclude-newer"),
    )


def _public_index() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT  # slow to import

    return PYPI_SIMPLE_ENDPOINT


def _pip_sections() -> dict[str, dict[str, list[str]]]:
    """pip knows best which of its files apply."""
    # `pip config` would take these settings as its own flags, and list less.
    unset = dict.fromkeys(("PIP_QUIET", "PIP_USER", "PIP_SITE", "PIP_GLOBAL"), "0")
    done = run_outside([sys.executable, "-P", "-m", "pip", "config", "list"], unset)
    if done.returncode:
        raise InstallFailed(f"cannot read pip's settings: {one_line(done.stderr + done.stdout)}")
    sections: dict[str, dict[str, list[str]]] = {":env:": {}, "install": {}, "global": {}}
    for section, key, quoted in _PIP_LINE.findall(done.stdout):
        if (value := ast.literal_eval(quoted)) and key in (*_PIP_KEYS, *_PIP_SINGLE):
            sections[section][key] = [value] if key in _PIP_SINGLE else value.split()
    return sections


def _uv_variables() -> _Layer:
    def words(*names: str, separator: str | None = None) -> list[str]:
        values = (os.environ.get(name, "") for name in names)
        return [word for value in values for word in value.split(separator) if word]

    def indexes(*names: str) -> list[str]:
        named = (re.fullmatch(r"(?:([\w.-]+)=)?(.+)", word) for word in words(*names))
        return [_with_login(match[2], match[1]) for match in named if match]

    return {
        "index-url": indexes("UV_DEFAULT_INDEX", "UV_INDEX_URL"),
        "index": indexes("UV_INDEX", "UV_EXTRA_INDEX_URL"),
        "find-links": words("UV_FIND_LINKS", separator=","),
        "trusted-host": words("UV_INSECURE_HOST"),
        "index-strategy": words("UV_INDEX_STRATEGY"),
        "client-cert": words("SSL_CLIENT_CERT", separator="\n"),
        "exclude-newer": words("UV_EXCLUDE_NEWER", separator="\n"),
    }


def _uv_files() -> Iterator[_Layer]:
    for path in _uv_paths():
        settings = _uv_settings_in(path) or {}
        for table in (settings.get("pip", {}), settings):
            layer = _uv_layer(table, path.parent)
            if Path.cwd().is_relative_to(
                path.parent
            ):  # a project's cut-off is for its own packages
                del layer["exclude-newer"]
            yield layer


def _uv_paths() -> list[Path]:
    """The project's, the user's and the system's."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen).absolute()]
    if _is_on(os.environ.get("UV_NO_CONFIG")):
        return []
    here = Path.cwd()
    project = [up / name for up in (here, *here.parents) for name in ("uv.toml", "pyproject.toml")]
    user = [Path(os.environ.get("XDG_CONFIG_HOME") or user_home() / ".config", "uv/uv.toml")]
    shared = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    groups = project, user, [Path(folder, "uv/uv.toml") for folder in shared]
    found = (next((p for p in group if _uv_settings_in(p) is not None), None) for group in groups)
    return [path for path in found if path]


def _uv_settings_in(path: Path) -> Json:
    try:
        text = path.read_text("utf-8-sig", "replace")
        if path.name == "pyproject.toml" and "tool.uv" not in text:
            return None
        settings = tomllib.loads(text)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except (OSError, ValueError) as error:
        raise InstallFailed(f"cannot read uv's settings in {path}: {error}") from None
    return dig(settings, "tool", "uv") if path.name == "pyproject.toml" else settings


def _uv_layer(table: Mapping[str, Json], folder: Path) -> dict[str, list[str]]:
    def values(key: str) -> list[str]:
        value = table.get(key, [])
        return list(map(str, value if isinstance(value, list) else [value]))

    layer = {key: [_url(place, folder) for place in values(own)] for key, own in _UV_PLACES.items()}
    for index in objects(table.get("index")):
        if "url" in index and not index.get("explicit"):
            key = "index-url" if index.get("default") else "index"
            url = _with_login(_url(index["url"], folder), index.get("name"))
            layer["find-links" if index.get("format") == "flat" else key].append(url)
            if 403 in index.get("ignore-error-codes", ()) or ".pytorch.org/" in url:  # as uv does
                layer.setdefault("lenient", []).append(url)
    others = {key: values(key) for key in ("no-index", "exclude-newer", "index-strategy")}
    return layer | others | {"trusted-host": values("allow-insecure-host")}


def _with_login(url: str, name: str | None) -> str:
    prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', (name or '').upper())}_"
    login = [quote(os.environ.get(prefix + part, ""), safe="") for part in ("USERNAME", "PASSWORD")]
    return url.replace("://", f"://{':'.join(login)}@", 1) if name and any(login) else url


def _url(place: str, folder: Path = Path()) -> str:
    is_url = re.match(r"(https?|file):", place, re.IGNORECASE)
    return place if is_url else (folder / typed_path(place)).absolute().as_uri()


def _is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "y", "on")
