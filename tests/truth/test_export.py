import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
from history_samples import damaged_files, random_vectors
from truth_samples import (
    GRID,
    READS,
    TARGETS,
    TODAY,
    VECTORS,
    WRITES,
    ask_python,
    holds,
    saved_matrix,
)

from capdrill import truth
from capdrill.export.typescript import SOURCES
from capdrill.truth import reasons

FORMAT_1 = Path(__file__).parents[1] / "formats/1/real-agents.json"


def generated_vectors():
    """Questions with no expected answer, on which the two languages only have to agree."""
    choose = random.Random(1)
    pieces = [*READS, *WRITES, " | ", " && ", "; ", " || ", "\n", " a.py", " 7", "'", '"', " ", "$"]
    commands = ("".join(choose.choices(pieces, k=choose.randint(1, 4))) for _ in range(200))
    lists = (choose.choice("|;\n").join(choose.sample(READS + WRITES, 2)) for _ in range(200))
    asks = [["runs_unasked", text, choose.choice(list(GRID))] for text in (*commands, *lists)]
    return [{"agent": "codex", "ask": ask, "options": {"similar": True}} for ask in asks] + [
        {"agent": one.id, "setup": {"surface": one.surface}, "ask": ["supports", row]}
        for one in TARGETS
        for row in one.cells
    ]


def camel(name):
    return re.sub(r"_(.)", lambda letter: letter[1].upper(), name)


def for_typescript(vector):
    method, *arguments = vector["ask"]
    vector = vector | {"trust": {"today": TODAY} | vector.get("trust", {})}
    parts = [part for part in ("setup", "trust", "options") if part in vector]
    renamed = {part: {camel(key): value for key, value in vector[part].items()} for part in parts}
    return vector | renamed | {"ask": [camel(method), *arguments]}


def as_python(record):
    """A TypeScript answer or plan with the fields of Python's."""
    if "state" in record:
        flags = {state: record.pop(state) for state in ("yes", "no", "unknown")}
        assert [state for state in flags if flags[state]] == [record["state"]]
    names = {"setAgain": "set_again", "inferredFrom": "inferred_from", "addCached": "add_cached"}
    return {names.get(key, key): value for key, value in record.items()}


@pytest.mark.sandbox
def test_typescript_gives_the_same_answers(tmp_path, capdrill, run_typescript, sources):
    for name, path in sources.items():
        module = capdrill("export", path, "--format", "typescript").stdout
        assert not re.search(r"^import |require\(", module, re.M)
        (tmp_path / f"{name}.ts").write_text(module)
    vectors = VECTORS + generated_vectors() + random_vectors()
    damaged = damaged_files(tmp_path / "damaged")
    garbled = tmp_path / "garbled.json"
    garbled.write_bytes(sources["matrix"].read_bytes().replace(b"it said", b"it s\xe4id"))
    damaged[garbled] = "not valid.* utf-8"
    given = {
        "vectors": json.dumps([for_typescript(vector) for vector in vectors]),
        "document": sources["matrix"].read_text(),
        "paths": sources | {"old": FORMAT_1},
        "damaged": list(damaged),
    }
    lines = (f"export const {name} = {json.dumps(it, default=str)};" for name, it in given.items())
    (tmp_path / "vectors.ts").write_text("\n".join(lines))
    printed = run_typescript(Path(shutil.copy(Path(__file__).with_name("ask.ts"), tmp_path)))
    found = json.loads(printed, object_hook=as_python)

    for vector, *outcomes in zip(vectors, *found["ways"], strict=True):
        assert outcomes == [ask_python(sources, vector)] * 2, vector
        assert holds(vector.get("is", {}), outcomes[0]), vector
    assert found["parsed"] == found["ways"][0][:20]
    old = ask_python(
        {"matrix": FORMAT_1}, {"agent": "codex", "ask": ["supports", "restore.upgrade"]}
    )
    assert (found["old"], old["basis"]) == (old, "observed")
    for (path, cause), refusal in zip(damaged.items(), found["refusals"], strict=True):
        assert re.match(f"MatrixError: {re.escape(str(path))}.*{cause}", refusal)
        with pytest.raises(truth.MatrixError, match=cause):
            truth.load(path)


SLIPS = {
    'load({ today: "25.12.2026" })': "today must be like 2026-12-25",
    'load({ maxAgeDays: "30" })': "maxAgeDays must be a number",
    'load({ allowFakes: "false" })': "allowFakes must be a boolean",
    "load(7)": "load takes a path as a string",
    "load({ max_age_days: 1 })": "unknown option 'max_age_days'",
    'load().agent("codex", { anyVersion: "no" })': "anyVersion must be a boolean",
    'load().agent("codex").swapPlan("opencode")': "matrix.agent(name)",
    'load().agent("codex").acceptsImage({ with_uri: true })': "unknown option 'with_uri'",
    'load().agent("codex").instructionsFile("opencode")': "matrix.agent(name)",
    'load().agent("codex").acceptsMcpServer()': "transport must be a string",
    'load().agent("codex").runsUnasked(["ls"])': "command must be a string",
    'load().agent("codex").runsUnasked("ls", null, { similar: "no" })': "similar must be a boolean",
}


@pytest.mark.sandbox
def test_slips_in_plain_javascript_are_refused(tmp_path, capdrill, run_typescript, vector_matrix):
    capdrill("export", vector_matrix, "--format", "typescript", "--out", tmp_path / "matrix.ts")
    lines = ['import * as typed from "./matrix.js";', "const load: any = typed.load;"]
    lines += [f"try {{ {slip}; }} catch (error) {{ console.log(`${{error}}`); }}" for slip in SLIPS]
    (tmp_path / "slips.ts").write_text("\n".join(lines))
    printed = run_typescript(tmp_path / "slips.ts").splitlines()
    for message, line in zip(SLIPS.values(), printed, strict=True):
        assert message in line


@pytest.mark.sandbox
def test_the_typescript_modules_compile_by_themselves(tsc):
    subprocess.run([tsc, "--project", SOURCES], check=True)


@pytest.mark.sandbox
def test_a_reason_is_reworded_in_one_place(tmp_path, capdrill, run_typescript, monkeypatch):
    monkeypatch.setattr(reasons, "NO_AGENT", "nobody drilled {agent}")
    path = saved_matrix(tmp_path)
    capdrill("export", path, "--format", "typescript", "--out", tmp_path / "matrix.ts")
    (tmp_path / "ask.ts").write_text(
        'import { load } from "./matrix.js";\n'
        'console.log(load().supports("nemo", "images").reason);'
    )
    assert run_typescript(tmp_path / "ask.ts") == "nobody drilled nemo\n"
    assert truth.load(path).supports("nemo", "images").reason == "nobody drilled nemo"


def test_the_schema_describes_a_matrix(tmp_path, capdrill):
    path = saved_matrix(tmp_path)
    printed = capdrill("export", path, "--format", "schema").stdout
    assert printed == capdrill("export", "--format", "schema").stdout
    jsonschema.validate(json.loads(path.read_text()), json.loads(printed))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"targets": []}, json.loads(printed))


def test_a_failed_export_loses_nothing(tmp_path, capdrill):
    path, module = saved_matrix(tmp_path), tmp_path / "matrix.ts"
    assert capdrill("export", tmp_path, "--format", "typescript", "--out", module).returncode == 0
    good = module.read_text()
    over = capdrill("export", tmp_path, "--format", "typescript", "--out", path)
    assert over.returncode == 2
    assert "would overwrite" in over.stderr
    path.write_text("{")
    broken = capdrill("export", tmp_path, "--format", "typescript", "--out", module)
    assert broken.returncode == 2
    assert "matrix.json:1: not valid JSON" in broken.stderr
    assert module.read_text() == good
