"""Each layer imports only those above it."""

import ast
import sys

import pytest

from capdrill.core.places import PACKAGE

LAYERS = [
    {"core"},
    {"inputs", "targets", "dialects", "judges"},
    {"results", "truth"},
    {"system"},
    {"drivers"},
    {"rig"},
    {"runner", "reports", "gateway", "cli", "testing", "__main__", "__init__"},
]
ON_THEIR_OWN = ("fake", "truth")
STARTS_THINGS = {"pytest", "subprocess", "socket", "asyncio", "multiprocessing", "pexpect"}


def imports_of(part):
    files = [*(PACKAGE / part).rglob("*.py"), *PACKAGE.glob(f"{part}.py")]
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_text()))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module


def test_every_part_of_the_package_has_a_place():
    parts = {
        file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")
    }
    assert parts <= {"fake"}.union(*LAYERS)


@pytest.mark.parametrize(
    ("depth", "part"), [(n, p) for n, layer in enumerate(LAYERS) for p in sorted(layer)]
)
def test_a_layer_imports_only_those_above_it(depth, part):
    used = {name.split(".")[1] for name in imports_of(part) if name.startswith("capdrill.")}
    assert used <= set().union(*LAYERS[: depth + 1])


@pytest.mark.parametrize("part", sorted(set().union(*LAYERS[:3])))
def test_the_upper_layers_start_nothing(part):
    assert not {name.split(".")[0] for name in imports_of(part)} & STARTS_THINGS


@pytest.mark.parametrize("part", ON_THEIR_OWN)
def test_the_fake_engine_and_the_reader_need_only_the_standard_library(part):
    foreign = {name for name in imports_of(part) if not name.startswith(f"capdrill.{part}")}
    assert {name.split(".")[0] for name in foreign} <= sys.stdlib_module_names
