"""What a matrix says that the agent of a recorded session loses on resume."""

from pathlib import PurePath

from capdrill.core.history import Json
from capdrill.judges.restore_records import Connection
from capdrill.results.matrix import Matrix, TargetResult
from capdrill.targets.catalog import built_in, built_in_names

# row -> harmful value -> what it means for someone about to resume
LOSSES = {
    "restore.input": {
        "lost": "input accepted just before a break never reaches the model",
        "doubled": "input accepted just before a break reaches the model twice",
    },
    "restore.last_turn": {"lost": "a turn that ended just before a kill is forgotten"},
    "restore.effects": {
        "rerun": "a tool call that was cut off runs again",
        "broken": "a tool call that was cut off breaks the session",
    },
    "restore.workspace": {"not_told": "the model is not told that the revision changed"},
    "restore.model": {"reset": "the chosen model is reset"},
    "restore.mode": {"reset": "the chosen permission mode is reset"},
    "restore.authority": {"diverges": "two clients on one session go separate ways"},
    "restore.compaction": {"lost": "a compaction is lost"},
    "restore.upgrade": {"lost": "an older version's session is lost"},
    "interrupt.tool": {"survives": "a cancelled command goes on running"},
}


def known_losses(matrix: Matrix, agent: Connection | None) -> dict[str, Json]:
    """A fact holds for one version and surface, so no other entry is taken in their place."""
    nothing: dict[str, Json] = {"target": None, "losses": [], "unknown": list(LOSSES)}
    if not agent or not agent.version:
        return nothing | {"reason": "the agent did not state its version"}
    names = {name.lower() for name in (agent.package, PurePath(agent.program or "").name) if name}
    same = [t for t in matrix.targets if t.kind == "real" and names & _names_of(t)]
    exact = [t for t in same if (t.version, t.surface) == (agent.version, agent.surface)]
    if not exact:
        others = f"; it has {', '.join(sorted({t.label for t in same}))}" if same else ""
        missing = f"the matrix has no {agent.package} {agent.version} on {agent.surface}"
        return nothing | {"reason": missing + others}
    # The log does not show the profile or the platform, so a loss in any of them counts.
    seen = {row: [t.cells[row].value for t in exact if row in t.cells] for row in LOSSES}
    return {
        "target": exact[0].label.removesuffix(f"+{exact[0].profile}"),
        "losses": [
            {"row": row, "value": value, "means": means}
            for row, harms in LOSSES.items()
            for value, means in harms.items()
            if value in seen[row]
        ],
        "unknown": [row for row, values in seen.items() if all(v is None for v in values)],
    }


def _names_of(result: TargetResult) -> set[str]:
    """What the agent may call itself: its id, or a package or command of its target file."""
    names = {result.id}
    if result.id in built_in_names():
        for name, surface in built_in(result.id).surfaces.items():
            if name.startswith("acp"):
                packages = surface.install.packages if surface.install else ()
                for known in (surface.launch.command[0], *(package.name for package in packages)):
                    names |= {known, known.rpartition("/")[2]}
    return {name.lower() for name in names}
