"""Rules about the source's shape. import-linter checks the layers, from pyproject.toml."""

import ast
import re
import sys
from collections import Counter

import pytest

from capdrill.core.places import CONFORMANCE, DATA, DRILLS, PACKAGE

DRILLS_MANUAL = (DATA / "docs/drills.md").read_text()
BUILT_IN_DRILLS = [*CONFORMANCE.glob("*.py"), *DRILLS.rglob("*.py")]


def nodes_of(*files):
    return (node for file in files for node in ast.walk(ast.parse(file.read_text())))


def imports_in(*files):
    for node in nodes_of(*files):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module


def imports_of(part):
    files = [*(PACKAGE / part).rglob("*.py"), *PACKAGE.glob(f"{part}.py")]
    assert files
    return set(imports_in(*files))


def test_different_things_have_different_class_names():
    modules = (ast.parse(file.read_text()) for file in PACKAGE.rglob("*.py"))
    names = Counter(n.name for m in modules for n in m.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


@pytest.mark.parametrize("part", ["fakes/engine", "truth"])
def test_the_fake_engine_and_the_reader_need_only_the_standard_library(part):
    own = f"capdrill.{part.replace('/', '.')}"
    foreign = {name for name in imports_of(part) if not name.startswith(own)}
    assert {name.split(".")[0] for name in foreign} <= sys.stdlib_module_names


@pytest.mark.parametrize("file", BUILT_IN_DRILLS, ids=lambda file: file.name)
def test_a_built_in_drill_uses_only_the_public_api(file):
    assert {name for name in imports_in(file) if "capdrill" in name} == {"capdrill.drill"}
    manual = set(re.findall(r"`(\w+)[(`]", DRILLS_MANUAL))
    used = {
        node.attr
        for node in nodes_of(file)
        if isinstance(node, ast.Attribute)
        and re.search(r"(^|\.)(rig|agent|session|running|turn|unused)$", ast.unparse(node.value))
    }
    assert used <= manual
