"""The `install` of a target file."""

import re
from dataclasses import replace

from capdrill.core.files.yamldoc import Doc
from capdrill.install.spec import Engine, Install, Package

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
    fields = doc.fields(("npm", "pypi", "python", "engine"))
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
        doc.fail("give either `npm:` or `pypi:`")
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
