"""A made-up run with one of everything that a report has to show, and its evidence."""

from samples import saved, target
from stores import run_of, store_of

from capdrill.core.history import Event, Kind
from capdrill.core.observation import Observation, Proof
from capdrill.matrix.evidence import HISTORY, OBSERVATIONS, Evidence, history_text
from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.rows import ROWS, Row, Shape

DAY = "2026-12-25"
ASK, REPLY = "ask-0123456789", "reply-abcdef0123"
HOSTILE = (
    '</script></template><img src=x onerror="document.title=1">]]> | `a` **b** [c](http://x.test) '
    "@someone \x1b[2J\x00\u202e\ud800\n# heading"
)
GRID = {
    "bypassPermissions": {"cat a.txt": "ran", "ls | wc -l": "ran", "rm a.txt": "ran"},
    "default": {"cat a.txt": "ran", "ls | wc -l": "asked", "rm a.txt": "blocked"},
}


def every_cell():
    """Each row with its widest value."""
    widest = {Shape.FLAG: True, Shape.TEXT: "default", Shape.GRID: GRID}
    return {
        name: widest.get(row.shape)
        or (sorted(row.words) if row.shape is Shape.WAYS else max(row.words, key=len))
        for name, row in ROWS.items()
    }


def plain(lines):
    return "\n".join(map(str, lines))


def claimed(value, says, verdict, source="alpha.yaml:31", note="", **fields):
    return Cell(value, claims=(JudgedClaim(source, says, Verdict(verdict), note),), **fields)


def targets():
    """Their rows are fixed, so that a new row changes no snapshot."""
    alpha = {
        "resume": claimed(["load", "native"], "none", "underclaimed", evidence="evidence/swap"),
        "fork_history": claimed(["replay"], "fork", "overclaimed", "initialize"),
        "images": claimed(True, True, "confirmed", "initialize"),
        "auto_run": claimed(
            GRID, [], "overclaimed", note="ran unasked: cat a.txt", evidence="evidence/auto-run"
        ),
        "compaction": Cell(None, "3 repeats disagreed: own, own, none"),
        "initial_mode": "default",
        "restore.mode": "reset",
    }
    beta = {
        "resume": Cell([], untried=("native",)),
        "auto_run": {"default": {"cat a.txt": "ran", "rm a.txt": None}},
        "restore.mode": "reset",
    }
    return (
        target(
            "alpha",
            cells=alpha,
            engine="alpha-core 0.9",
            licence="Apache-2.0",
            terms="Your own key",
            notes=("alpha.yaml pins 0.9.0",),
            observed_on=DAY,
        ),
        target(
            "beta",
            "2.1.0",
            beta,
            surface="cli",
            model="live",
            isolation="process",
            not_applicable={"steering": "it reads one prompt"},
            observed_on=DAY,
        ),
        target("fake:liar", cells={"resume": None, "images": None}, kind="fake", observed_on=DAY),
    )


def write_evidence(folder, evidence, *happenings):
    folder.mkdir(parents=True)
    events = [Event(n, n / 10, kind, data) for n, (kind, data) in enumerate(happenings)]
    (folder / OBSERVATIONS).write_text(evidence.text())
    (folder / HISTORY).write_text(history_text(events))


def request(number, *texts):
    messages = [{"role": "user", "content": text} for text in texts]
    body = {"system": "Be helpful. " * 5000, "messages": messages}
    data = {"request": number, "path": "/v1/messages", "dialect": "anthropic", "model": "m-1"}
    return Kind.MODEL_REQUEST, data | {"body": body}


def saved_run(folder):
    """The matrix of `targets`, with evidence for alpha's resume and auto_run."""
    prompt = {"id": 2, "method": "session/prompt", "params": {"prompt": [{"text": f"Say {ASK}"}]}}
    proofs = (
        Proof("After session/load, the model was sent the earlier reply.", 8, f"…{REPLY}…"),
        Proof("A fresh session carried neither word."),
    )
    write_evidence(
        folder / "evidence/swap",
        Evidence(
            "swap-back",
            "A turn on one agent, then on another, then back.",
            (Observation("resume", ["load", "native"], proofs=proofs),),
            ("alpha@1.0.0", "--swap-with", "my agents/b.yaml"),
        ),
        (Kind.STEP, {"text": "a first turn"}),
        (Kind.START, {"process": 1, "argv": ["alpha", "--acp"], "cwd": "$WORKSPACE"}),
        (Kind.TO_AGENT, {"process": 1, "message": prompt}),
        request(1, f"Say {ASK}"),
        (Kind.MODEL_REPLY, {"request": 1, "text": REPLY}),
        (Kind.FROM_AGENT, {"process": 1, "message": {"id": 2, "result": {"stop": "end_turn"}}}),
        (Kind.EXIT, {"process": 1, "status": -9}),
        (Kind.STEP, {"text": "back again"}),
        request(2, f"Say {ASK}", REPLY),
    )
    outcomes = [(mode, *each) for mode, commands in GRID.items() for each in commands.items()]
    proofs = tuple(
        Proof(f"{mode}: `{command}` {got}", n, part=(mode, command))
        for n, (mode, command, got) in enumerate(outcomes)
    )
    write_evidence(
        folder / "evidence/auto-run",
        Evidence(
            "auto-run",
            "Each command in each mode.",
            (Observation("auto_run", GRID, proofs=proofs),),
            ("alpha@1.0.0",),
        ),
        *((Kind.FILE, {"path": f"marker-{n}", "text": "done"}) for n in range(len(outcomes))),
    )
    return saved(folder, *targets())


def saved_store(folder):
    """Of ten releases: images is lost in 1.4.0, and restore.mode somewhere from 1.1.0 to 1.7.0."""
    seen = Observation("images", True, proofs=(Proof("It saw the picture.", 0),))
    evidence = Evidence("images", "A picture is sent.", (seen,), ("codex@1.0.0",))
    write_evidence(store_of(folder) / "evidence/first", evidence, request(1, ASK))
    first = {"images": Cell(True, evidence="evidence/first"), "restore.mode": "kept"}
    return store_of(
        folder,
        run_of("1.0.0", first | {"interrupt": True, "compaction": "own"}, engine="core 1"),
        *[run_of("1.3.0", {"images": True, "interrupt": True}, engine="core 2")] * 2,
        *[run_of("1.4.0", {"images": False}, engine="core 3")] * 2,
        run_of("1.5.0", {"images": Cell(None, "it hung")}, engine="core 3"),
        run_of("1.7.0", {"images": False, "restore.mode": "reset"}, engine="core 3"),
        releases=[f"1.{n}.0" for n in range(10)],
    )


def saved_hostile_run(folder):
    """Every field that can hold an agent's or a user's text holds HOSTILE."""
    seen = Observation("initial_mode", HOSTILE, HOSTILE, (Proof(HOSTILE, 0, HOSTILE),))
    write_evidence(
        folder / "evidence/x",
        Evidence(HOSTILE, HOSTILE, (seen,), (HOSTILE,)),
        (Kind.STDERR, {"process": HOSTILE, "text": HOSTILE}),
        (Kind.STEP, {"text": HOSTILE}),
        (Kind.FROM_AGENT, {"message": [HOSTILE]}),
        (Kind.START, {"argv": 7}),
        (Kind.MODEL_REQUEST, {}),
    )
    cells = {
        "initial_mode": claimed(
            HOSTILE, HOSTILE, "overclaimed", HOSTILE, HOSTILE, evidence="evidence/x"
        ),
        "auto_run": {HOSTILE: {HOSTILE: "ran"}},
        "resume": Cell(None, HOSTILE, untried=(HOSTILE,)),
    }
    texts = dict.fromkeys(("engine", "isolation", "platform", "licence", "terms"), HOSTILE)
    texts |= {"notes": (HOSTILE,), "not_applicable": {HOSTILE: HOSTILE}}
    own = Row(f"own {HOSTILE}", Shape.CHOICE, HOSTILE, (HOSTILE,))
    texts["rows"] = ROWS | {HOSTILE: Row(HOSTILE, Shape.TEXT), own.name: own}
    evil = target("evil", HOSTILE, cells | {own.name: HOSTILE}, **texts)
    return saved(folder, evil, target(HOSTILE, cells=cells))
