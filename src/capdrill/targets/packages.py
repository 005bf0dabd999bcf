"""The `install` of a target file."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from capdrill.core.files.yamldoc import Doc
from capdrill.core.places import typed_path
from capdrill.install.archive import platform_name
from capdrill.install.spec import Archive, Engine, Install, Package
from capdrill.truth.vocabulary import UNKNOWN_VERSION

# A version goes into a command line and a folder's name, so it is a version and nothing more.
VERSION = re.compile(r"[0-9A-Za-z][0-9A-Za-z.!+_-]*")

_PACKAGE = {
    "npm": re.compile(r"(?P<name>(?:@[\w.-]+/)?\w[\w.-]*)(?:@(?P<version>.+))?"),
    "pypi": re.compile(r"(?P<name>\w[\w.-]*(?:\[[\w,.-]+\])?)\s*(?:(?:==|@)\s*(?P<version>.+))?"),
}


def read_install(doc: Doc | None, base: Install | None) -> Install | None:
    """What it leaves out is as in the file that it extends, and `none` drops that."""
    if doc is None:
        return base
    if not (doc.is_mapping or doc.is_list) and doc.text().strip().lower() == "none":
        return None
    fields = doc.fields(("npm", "pypi", "archive", "version", "python", "engine"))
    if "archive" in fields:
        return _from_archive(doc)
    if "version" in fields:
        fields["version"].fail("`version` goes with `archive:`. A package is written with its own")
    if ("npm" in fields) != ("pypi" in fields):
        registry = "npm" if "npm" in fields else "pypi"
        packages = tuple(_package(item, registry) for item in fields[registry].items())
        if not packages:
            fields[registry].fail("name at least one package")
        install = Install("npm" if "npm" in fields else "pypi", packages)
        if base and base.registry == install.registry:
            install = replace(base, packages=packages)
    elif base and "npm" not in fields:
        install = base
    else:
        doc.fail("give one of `npm:`, `pypi:` and `archive:`")
    python = fields["python"].text() if "python" in fields else install.python
    if python and not re.fullmatch(r"3\.\d+", python):
        fields["python"].fail(f"expected a Python version like 3.12, found {python!r}")
    engine = install.engine
    if "engine" in fields:
        parts = fields["engine"].fields(("name", "package", "key"), required=["name", "package"])
        engine = Engine(**{key: value.text() for key, value in parts.items()})
    return replace(install, python=python, engine=engine)


def _package(doc: Doc, registry: str) -> Package:
    match = _PACKAGE[registry].fullmatch(doc.text().strip())
    if not match or not VERSION.fullmatch(match["version"] or "latest"):
        example = "name@1.2.3" if registry == "npm" else "name==1.2.3"
        doc.fail(f"expected a package and one exact version, like {example}; found {doc.text()!r}")
    return Package(match["name"], match["version"] or "latest")


def _from_archive(doc: Doc) -> Install:
    """Without a version, the agent is asked for it."""
    fields = doc.fields(("archive", "version"))
    version = fields["version"].text().strip() if "version" in fields else UNKNOWN_VERSION
    if not VERSION.fullmatch(version):
        fields["version"].fail(f"expected a version like 1.2.3, found {version!r}")
    archives = tuple(_archive(*pair) for pair in fields["archive"].pairs())
    if not archives:
        fields["archive"].fail("name at least one platform, such as linux-x86_64")
    name = PurePosixPath(archives[0].program).name.removesuffix(".exe")
    return Install("archive", (Package(name, version),), archives=archives)


def _archive(platform: Doc, doc: Doc) -> Archive:
    if not re.fullmatch(r"(linux|darwin|windows)-\w+", name := platform_name(platform.text())):
        platform.fail(f"expected a platform like linux-x86_64, found {platform.text()!r}")
    fields = doc.fields(("url", "path", "sha256", "program"), required=["program"])
    if ("url" in fields) == ("path" in fields):
        doc.fail("give either `url:` or `path:`")
    source = (fields.get("url") or fields["path"]).text().strip()
    if not re.match("https?://", source):
        if "://" in (path := source.removeprefix("file://").removeprefix("${here}/")):
            doc.fail(f"{source!r} is neither http, https nor a path")
        source = str((doc.path.parent / typed_path(path)).absolute())
    sha256 = fields["sha256"].text().strip().lower() if "sha256" in fields else ""
    if "sha256" in fields and not re.fullmatch(r"[0-9a-f]{64}", sha256):
        fields["sha256"].fail("a sha256 has 64 hexadecimal digits")
    program = PurePosixPath(fields["program"].text().strip().replace("\\", "/"))
    if program.is_absolute() or ".." in program.parts or not program.parts:
        fields["program"].fail("the program is a path inside the archive, like bin/agent")
    return Archive(name, source, sha256, str(program))
