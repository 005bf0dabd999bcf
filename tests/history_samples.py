"""Made-up runs of many versions, with one agent for each hard case of inference."""

import json
import random

from stores import run_of, store_of

from capdrill.truth.records import Cell, Resumes, Through

LONG_AGO = {"observed_on": "2026-03-01"}
AS_RELEASED = LONG_AGO | {"as_of": "2026-02-01"}
MODES = {"ask": {"ls": "ran", "rm a": "asked"}, "open": {"ls": "ran", "rm a": "ran"}}
# Rows that only the first and the last version have.
ENDS = {
    "interrupt": True,
    "interrupt.tool": "stopped",
    "restore.model": "kept",
    "restore.last_turn": "lost",
    "fork.mode": "kept",
    "mcp": ["stdio"],
    "initial_mode": "ask",
    "instructions": ["AGENTS.md"],
}
MIDDLE = {
    "interrupt": True,
    "resume": ["load"],
    "fork_history": ["fork"],
    "restore.mcp": "kept",
    "auto_run": MODES,
}
NO_MODES = {"not_applicable": {"restore.mode": "it has no modes"}}
MAC = {"platform": "macos-arm64"}


def images(agent, version, value, **setup):
    return run_of(version, {"images": value}, id=agent, **setup)


HISTORY = [
    run_of("1.0.0", ENDS | {"images": True, "steering": ["extension"]}, id="sparse", **NO_MODES),
    run_of("1.2.0", MIDDLE | {"images": True, "restore.input": "lost"}, id="sparse"),
    run_of("1.4.0", {"images": False, "usage": None, "restore.input": "once"}, id="sparse"),
    run_of("1.10.0", ENDS | {"steering": ["extension", "prompt"]}, id="sparse", **NO_MODES),
    run_of("1.0.0", {"auto_run": MODES, "initial_mode": "ask", "usage": "turn"}, id="opens"),
    run_of("1.1.0", {"auto_run": MODES}, id="opens"),
    run_of("1.2.0", {"auto_run": MODES, "initial_mode": "open", "usage": None}, id="opens"),
    images("codex", "0.16.0", True, engine="codex 0.100.0"),
    images("codex", "2.13.0", True, engine="codex 0.172.0"),
    images("codex", "2.13.0", True, engine="codex 0.173.0"),
    run_of("2.13.0", {"interrupt": True}, engine="codex 0.173.0"),
    images("codex", "0.177.3", False, surface="cli"),
    images("engines", "1.0.0", True, engine="core 1.0.0"),
    images("engines", "1.0.0", False, engine="core 2.0.0"),
    images("engines", "1.2.0", False, engine="core 2.0.0"),
    images("spelt", "1.2", True),
    images("spelt", "1.2.0", False),
    images("spelt", "nightly 7", True),
    *(images("platforms", version, True) for version in ("1.0.0", "1.2.0", "1.4.0", "1.5.0")),
    *(images("platforms", version, False, **MAC) for version in ("1.3.0", "1.6.0")),
    *(images("dated", version, True, **AS_RELEASED) for version in ("1.0.0", "1.2.0")),
    *(images("undated", version, True, **LONG_AGO) for version in ("1.0.0", "1.2.0")),
    images("tracked", "1.0.0", True, **LONG_AGO),
    images("tracked", "1.2.0", True),
    images("patched", "1.0.0", True, **AS_RELEASED),
    run_of("1.0.0", {"interrupt": True}, id="patched"),
    run_of("1.0.0", {"resources": True}, id="patched", **LONG_AGO),
    run_of("1.0.0", {"hooks.deny": True}, id="patched", observed_on="2027-06-01"),
    images("conflict", "1.0.0", True, observed_on="2026-12-20"),
    images("conflict", "1.0.0", False),
    images("recipe", "1.0.0", True, observed_on="2026-12-20", recipe="old"),
    images("recipe", "1.0.0", False, recipe="new"),
    images("same-day", "1.0.0", True, recipe="old", observed_at="09:00:00"),
    images("same-day", "1.0.0", False, recipe="new", observed_at="09:30:00"),
    run_of("1.0.0", {"resume": []}, id="at-times", resumes=Resumes.NEVER),
    run_of("1.0.0", {"restore.mode": "kept"}, id="at-times"),
    images("redrilled", "1.0.0", Cell(True, drill="images@1"), observed_on="2026-12-20"),
    images("redrilled", "1.0.0", Cell(False, drill="images@2")),
    *(images("labels", version, True) for version in ("1.0.dev1", "1.0a2", "2.0.0-beta.1")),
    *(images("labels", version, False) for version in ("1.0", "2.0.0-nightly.10", "2.0.0")),
    *(
        images("walked", "1.0.0", minor < 3, through=Through("gw", f"0.{minor}.0"))
        for minor in (0, 2, 3)
    ),
    run_of("1.0.0", {"interrupt": True}, id="walked", through=Through("gw", "0.0.0")),
    *(images("long", f"1.{minor}.0", minor < 9) for minor in range(15)),
]

VERSIONS = ["1.0.0", "1.1.0-rc.1", "1.1.0", "1.9.0", "1.10.0", "1.10.0.post1"]
CELLS = {
    "images": [True, True, False, None, Cell(None, "repeats disagreed", disputed=True)],
    "resume": [["load"], ["load"], ["load", "resume"], Cell([], untried=("load",))],
    "restore.mode": ["kept", "kept", "reset", None],
    "restore.last_turn": ["kept", "lost"],
    "initial_mode": ["ask", "ask", "ask", "open"],
    "auto_run": [
        *(MODES, MODES, {"ask": MODES["open"]}, MODES | {"ask": {"ls": None, "rm a": "asked"}}),
        Cell(MODES | {"ask": {"rm a": "blocked"}}, started={"ask": {"rm a": True}}),
        Cell(MODES | {"ask": {"ls": "ran", "rm a": None}}, "it wavered", disputed=True),
    ],
}
AGENTS = [f"random-{number}" for number in range(12)]


def random_runs():
    choose = random.Random(2)
    for _ in range(130):
        rows = {row: choose.choice(cells) for row, cells in CELLS.items() if choose.random() < 0.6}
        absent = "restore.mode" not in rows and choose.random() < 0.3
        yield run_of(
            choose.choice(VERSIONS),
            rows,
            id=choose.choice(AGENTS),
            engine=choose.choice(["core 3.0.0"] * 5 + ["core 3.1.0"]),
            recipe=choose.choice("aaab"),
            **choose.choice([{}] * 9 + [{"observed_on": "2026-12-20"}, AS_RELEASED, LONG_AGO]),
            **choose.choice([{}] * 19 + [MAC]),
            **(NO_MODES if absent else {}),
        )


def random_vectors():
    """Questions with no expected answer, on which the two languages only have to agree."""
    choose = random.Random(3)
    asks = [["resume_plan"], ["runs_unasked", "rm a"], ["runs_unasked", "ls", "ask"], ["setups"]]
    asks += [["supports", row] for row in CELLS]
    undrilled = [None, "0.9", "v1.0.5", "1.1.0rc1", "1.1.0+x", "1.11.0", "1.12.0", "core 3.2", "?"]
    labels = ["1.0a1.dev1", "1.0a2.dev3", "1.0rc1", "1.0.post1.dev1", "1!0.1", "2.0.0-post.1"]
    labels += ["2.0.0-beta", "2.0.0-dev.1", "2.0.0-nightly.9", "2.0.0-nightly.10.a", "2.0.0-3"]
    about = {"from": "store", "agent": "labels", "ask": ["supports", "images"]}
    return [about | {"setup": {"version": each, "infer": True}} for each in labels] + [
        {
            "from": "store",
            "agent": choose.choice(AGENTS),
            "ask": choose.choice(asks),
            "setup": {
                "version": choose.choice(VERSIONS + undrilled),
                "infer": choose.random() < 0.7,
                "any_version": choose.random() < 0.2,
                "engine": choose.choice([None] * 7 + ["core-cli v3.1"]),
            },
        }
        for _ in range(400)
    ]


def damaged_files(folder):
    """Each path, and what a reader has to say about it."""
    edits = {
        "not valid JSON": ("{", "<<<<<<< HEAD\n{"),
        "is given twice": ('"value": true', '"value": false, "value": true'),
        "is newer than": ('"format_version": 1', '"format_version": 9'),
        "does not fit a flag row": ('"value": true', '"value": "yes"'),
        "must be a date": ("2026-12-25", "2026-02-30"),
        "'version' is missing": ('"version"', '"edition"'),
        "unknown kind": ('"real"', '"mock"'),
    }
    found = {folder / "absent.json": "(?:ENOENT|No such file)"}
    for number, (cause, edit) in enumerate(edits.items()):
        store = store_of(folder / str(number), images("codex", "1.0.0", True))
        (file,) = store.glob("runs/*/*/*.json")
        run = file.read_text()
        file.write_text(run.replace(*edit, 1))
        matrix = folder / f"{number}.json"
        text = json.dumps({"format_version": 1, "targets": [json.loads(run)]})
        matrix.write_text(text.replace(*edit, 1))
        found |= {store: cause, matrix: cause}
    return found
