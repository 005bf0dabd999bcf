"""Where Python packages come from: what uv would take in this folder.

pip's places count only where uv's settings name no default index. Further indexes mean what they
mean to their tool: one of uv's keeps a name that it has to itself, and those of pip are pooled.
"""

import ast
import os
import re
import sys
import sysconfig
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from packaging.utils import canonicalize_name
from uv import find_uv_bin

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.places import typed_path, user_home
from capdrill.core.untrusted import one_line
from capdrill.install.days import moment_of
from capdrill.install.step import once_for_each_environment, run_outside, without_login
from capdrill.sandbox.cache import InstallFailed

# Threads look for uv at once, and on Python 3.11 one of them can find these half filled.
sysconfig.get_config_vars()

# A setting -> its values. The names are pip's, but `index` holds uv's further indexes, and
# `cutoff NAME` and `source NAME` hold what uv's settings say of one package or one index.
_Layer = Mapping[str, list[str]]

_UV_PLACES = {"index-url": "index-url", "index": "extra-index-url", "find-links": "find-links"}
_PIP_LINE = re.compile(r"^(:env:|install|global)\.([\w-]+)=(.*)", re.MULTILINE)
_PIP_PLACES = ("index-url", "extra-index-url", "find-links", "no-index")
_PIP_SINGLE = ("cert", "client-cert", "proxy")
_LOCAL_FILES = (".whl", ".gz", ".zip", ".html", ".htm")
_SECONDS_IN = {"w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
_SPAN = re.compile(r"(\d{1,5}(?:\.\d+)?) ?(w|d|h|m(?!o|s|il|ic)|s)[a-z]*?[t, ]*(?=\d|ago|$)")


@dataclass(frozen=True)
class Sources:
    # URLs, in groups. The first group that has a name is the only one for it.
    indexes: tuple[tuple[str, ...], ...]
    find_links: tuple[str, ...]
    # The one index of each package that the project ties to one.
    tied: Mapping[str, str]
    # Each `exclude-newer` as it was written, by its package, by its index, or by "" for all.
    cutoffs: Mapping[str, str]
    # Indexes that may answer 403 for a name that they lack, as a bucket does.
    lenient: tuple[str, ...]
    trusted_hosts: tuple[str, ...]
    cert: str | None
    client_cert: str | None
    proxy: str | None

    @property
    def identity(self) -> object:
        """What tells one install from another of the same name and version.

        A file on this machine may be built again under its name, which one in an index may not.
        """
        indexes = (*chain(*self.indexes), *self.tied.values())
        local = [file for url in indexes for file in _local_files(url, "*/*")]
        local += [file for url in self.find_links for file in _local_files(url, "*")]
        stamps = [(str(file), file.stat().st_size, file.stat().st_ctime_ns) for file in local]
        places = [[*map(without_login, group)] for group in (*self.indexes, self.find_links)]
        tied = {name: without_login(url) for name, url in self.tied.items()}
        return places, tied, self.cutoffs, stamps

    def cutoff(self, package: str = "", index: str = "") -> datetime | None:
        keys = [key for key in (canonicalize_name(package), without_login(index)) if key]
        written = next(filter(None, map(self.cutoffs.get, [*keys, ""])), None)
        return _moment(written) if written else None


@once_for_each_environment
def configured_sources() -> Sources:
    layers = [_uv_variables(), *_uv_files()]
    has_default = any(layer.get("index-url") for layer in layers)
    layers += _pip_sections(("trusted-host", *_PIP_SINGLE, *(() if has_default else _PIP_PLACES)))

    def every(key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(value for layer in layers for value in layer.get(key, ())))

    def first(key: str) -> str | None:
        return next(iter(every(key)), None)

    def by_name(setting: str) -> dict[str, str]:
        keys = sorted({key for layer in layers for key in layer if key.startswith(f"{setting} ")})
        return {key.partition(" ")[2]: value for key in keys if (value := first(key))}

    pool = (*every("extra-index-url"), first("index-url") or _public_index())
    groups = [*((url,) for url in every("index")), pool]
    if (first("index-strategy") or "").startswith("unsafe"):
        groups = [tuple(chain(*groups))]
    return Sources(
        () if _is_on(first("no-index")) else tuple(tuple(map(_url, g)) for g in groups),
        tuple(map(_url, every("find-links"))),
        by_name("source"),
        by_name("cutoff"),
        tuple(map(_url, (*every("extra-index-url"), *every("lenient")))),
        every("trusted-host"),
        first("cert"),
        first("client-cert"),
        first("proxy"),
    )


def local_path(url: str) -> Path | None:
    parts = urlsplit(url)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" else None


def _local_files(url: str, pattern: str) -> list[Path]:
    found = [top, *sorted(top.glob(pattern))] if (top := local_path(url)) else []
    return [path for path in found if path.suffix in _LOCAL_FILES and path.is_file()]


def _moment(cutoff: str) -> datetime | None:
    """uv takes a time, a day that ends by this machine's clock, an age, or `false`."""
    text = cutoff.strip().lower()
    if text == "false":
        return None
    if moment := moment_of(text.upper()):
        is_day = re.fullmatch(r"[\d-]+", text)
        return (
            datetime.combine(date.fromisoformat(text), time.max).astimezone() if is_day else moment
        )
    if _SPAN.sub("", text).lstrip("-+pt") not in ("", "ago") or not (spans := _SPAN.findall(text)):
        raise InstallFailed(f"uv's exclude-newer is neither a time nor an age: {one_line(cutoff)}")
    seconds = sum(float(count) * _SECONDS_IN[unit] for count, unit in spans)
    return datetime.now(UTC) - timedelta(seconds=seconds)


def _public_index() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT  # slow to import

    return PYPI_SIMPLE_ENDPOINT


def _pip_sections(keys: tuple[str, ...]) -> list[_Layer]:
    """pip knows best which of its files apply."""
    # `pip config` would take these settings as its own flags, and list less.
    unset = dict.fromkeys(("PIP_QUIET", "PIP_USER", "PIP_SITE", "PIP_GLOBAL"), "0")
    done = run_outside([sys.executable, "-P", "-m", "pip", "config", "list"], unset)
    if done.returncode:
        raise InstallFailed(f"cannot read pip's settings: {one_line(done.stderr + done.stdout)}")
    sections: dict[str, dict[str, list[str]]] = {":env:": {}, "install": {}, "global": {}}
    for section, key, quoted in _PIP_LINE.findall(done.stdout):
        if (value := ast.literal_eval(quoted)) and key in keys:
            sections[section][key] = [value] if key in _PIP_SINGLE else value.split()
    return [*sections.values()]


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
        "cutoff ": words("UV_EXCLUDE_NEWER", separator="\n"),
    }


def _uv_files() -> Iterator[_Layer]:
    for path in _uv_paths():
        settings = _uv_settings_in(path) or {}
        try:
            yield from (_uv_layer(it, path.parent) for it in (settings.get("pip", {}), settings))
        except (AttributeError, KeyError, TypeError) as error:  # a value of the wrong shape
            raise InstallFailed(f"cannot read uv's settings in {path}: {error!r}") from None


def _uv_paths() -> list[Path]:
    """The project's, the user's and the system's."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen).absolute()]
    if _is_on(os.environ.get("UV_NO_CONFIG")):
        return []
    # The settings of a workspace are those of its root.
    asked = run_outside([find_uv_bin(), "workspace", "dir", "--offline", "--no-cache"], {})
    here = Path.cwd() if asked.returncode else Path(asked.stdout.removesuffix("\n"))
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

    layer: dict[str, list[str]] = {key: [] for key in (*_UV_PLACES, "lenient")}
    named = {}
    for index in objects(table.get("index")):
        url = _with_login(_url(index["url"], folder), index.get("name"))
        named[index.get("name")] = url
        if not index.get("explicit"):
            key = "index-url" if index.get("default") else "index"
            layer["find-links" if index.get("format") == "flat" else key].append(url)
        if 403 in index.get("ignore-error-codes", ()) or ".pytorch.org/" in url:  # as uv does
            layer["lenient"].append(url)
        if "exclude-newer" in index:
            layer[f"cutoff {without_login(url)}"] = [str(index["exclude-newer"])]
    for key, own in _UV_PLACES.items():
        layer[key] += [_url(place, folder) for place in values(own)]
    for name, cutoff in table.get("exclude-newer-package", {}).items():
        layer[f"cutoff {canonicalize_name(name)}"] = [str(cutoff)]
    for name, source in table.get("sources", {}).items():
        if (tied := dig(source, "index")) and tied in named:
            layer[f"source {canonicalize_name(name)}"] = [named[tied]]
    others = {"cutoff ": values("exclude-newer"), "trusted-host": values("allow-insecure-host")}
    return layer | others | {key: values(key) for key in ("no-index", "index-strategy")}


def _with_login(url: str, name: str | None) -> str:
    prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', (name or '').upper())}_"
    login = [quote(os.environ.get(prefix + part, ""), safe="") for part in ("USERNAME", "PASSWORD")]
    return url.replace("://", f"://{':'.join(login)}@", 1) if name and any(login) else url


def _url(place: str, folder: Path = Path()) -> str:
    is_url = re.match(r"(https?|file):", place, re.IGNORECASE)
    return place if is_url else (folder / typed_path(place)).absolute().as_uri()


def _is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "y", "on")
