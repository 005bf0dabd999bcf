"""Each folder imports only those above it in docs/developing.md."""

import ast
import re
import sys

import pytest

from capdrill.core.places import CONFORMANCE, DATA, DRILLS, PACKAGE

_LAYOUT = (DATA / "docs/developing.md").read_text().partition("## Layout")[2].partition("\n## ")[0]
LAYERS = [
    set(re.findall(r"`(\w+)`", names)) for names in re.findall(r"^\| (`.*?) \|", _LAYOUT, re.M)
]
STARTS_THINGS = {"pytest", "subprocess", "socket", "asyncio", "multiprocessing", "pexpect"}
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


def test_every_part_of_the_package_has_a_place():
    parts = {
        file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")
    }
    assert parts == {"__init__", "__main__"}.union(*LAYERS)


@pytest.mark.parametrize(
    ("depth", "part"), [(n, p) for n, layer in enumerate(LAYERS) for p in sorted(layer)]
)
def test_a_layer_imports_only_those_above_it(depth, part):
    used = {name.split(".")[1] for name in imports_of(part) if name.startswith("capdrill.")}
    assert used <= set().union(*LAYERS[: depth + 1])


@pytest.mark.parametrize("part", ["truth", "core", "targets", "claims", "matrix"])
def test_the_readers_start_nothing(part):
    assert not {name.split(".")[0] for name in imports_of(part)} & STARTS_THINGS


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
