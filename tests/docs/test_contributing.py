"""The examples of CONTRIBUTING.md, added to a copy of the checkout."""

import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from doc_examples import example
from drilling import entries, environment, values

from capdrill.core.places import DATA

PAGE = "../CONTRIBUTING.md"


@pytest.fixture
def checkout(tmp_path):
    for folder in ("src", "conformance", "drills", "fakes"):
        shutil.copytree(DATA / folder, tmp_path / folder)
    return tmp_path


def add(checkout, language, name):
    (checkout / name).parent.mkdir(exist_ok=True)
    (checkout / name).write_text(example(PAGE, language, f"# {name}\n"))


def run(capdrill, checkout, *arguments, path="src"):
    done = capdrill(*arguments, cwd=checkout, env=environment(PYTHONPATH=checkout / path))
    assert done.returncode == 0, done.stderr
    return checkout / "capdrill-out"


def command(having):
    return shlex.split(example(PAGE, "sh", having))[1:]


@pytest.mark.wide
def test_a_row_takes_three_files(capdrill, checkout):
    topic = checkout / "src/capdrill/truth/rows/inputs.py"
    row = example(PAGE, "python", "in PROMPTS").strip()
    opening = "PROMPTS = topic(\n    _INPUTS,\n"
    topic.write_text(topic.read_text().replace(opening, f"{opening}{row},\n"))
    add(checkout, "python", "conformance/test_first_line.py")
    add(checkout, "python", "fakes/defects/drops_first_line.py")
    out = run(capdrill, checkout, *command("prompt.first_line"))
    found = {each["id"]: each["cells"]["prompt.first_line"]["value"] for each in entries(out)}
    assert found == {"fake:honest": "kept", "fake:drops-first-line": "lost"}


@pytest.mark.wide
def test_a_surface_is_one_module_and_one_fake(capdrill, checkout):
    add(checkout, "python", "src/capdrill/surfaces/lines.py")
    add(checkout, "yaml", "tests/line-agent.yaml")
    out = run(capdrill, checkout, *command("line-agent"))
    assert values(out) == {"provider_error": "reported"}
    assert "line-agent/lines" in capdrill("show", out).stdout, "with no access to the surface"


@pytest.mark.wide
def test_a_package_adds_a_surface(capdrill, tmp_path):
    project = tomllib.loads(example(PAGE, "toml"))["project"]
    ((group, points),) = project["entry-points"].items()
    ((name, place),) = points.items()
    (info := tmp_path / "site/acme_lines-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: acme-lines\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {place}\n")
    (tmp_path / "site/acme_lines.py").write_text(example(PAGE, "python", "SURFACE"))
    add(tmp_path, "yaml", "tests/line-agent.yaml")
    out = run(capdrill, tmp_path, *command("line-agent"), path="site")
    assert values(out) == {"provider_error": "reported"}


@pytest.mark.thorough
def test_a_comment_changes_no_byte_of_a_matrix(capdrill, checkout):
    (checkout / "own").mkdir()
    (checkout / "own/test_notes.py").write_text(example("drills.md", "python"))
    (checkout / "own/team.yaml").write_text("extends: fake:honest\nid: team\nenv: {A: b}\n")
    arguments = ["run", "fake:honest/cli", "own/team.yaml", "--drills", "own"]
    arguments += ["--row", "acme.notes", "--row", "provider_error"]
    before = (run(capdrill, checkout, *arguments) / "matrix.json").read_bytes()
    for file in [*checkout.rglob("*.py"), *checkout.rglob("*.yaml")]:
        file.write_text(f"# A remark\n{file.read_text('utf-8')}", "utf-8")
    assert (run(capdrill, checkout, *arguments) / "matrix.json").read_bytes() == before


def test_the_reference_of_rows_is_up_to_date():
    reference = runpy.run_path(str(Path(__file__).with_name("reference.py")))
    assert reference["PAGE"].read_text("utf-8") == reference["page"](), "run `make docs`"
