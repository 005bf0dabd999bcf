"""What a matrix says that the agent of a recorded session loses on resume."""

from pathlib import PurePath

from capdrill.core.jsondata import Json
from capdrill.restore.records import Connection
from capdrill.targets.catalog import built_in
from capdrill.targets.shipped import built_in_names
from capdrill.truth.reasons import a_few
from capdrill.truth.records import TargetResult
from capdrill.truth.results import Results
from capdrill.truth.rows import ROWS
from capdrill.truth.vocabulary import ACP_SURFACES

_LOSSES = [(row, word) for row in ROWS.values() for word in row.traits.losses]
_ROWS = list(dict.fromkeys(row.name for row, _ in _LOSSES))


def known_losses(matrix: Results, agent: Connection | None) -> dict[str, Json]:
    """A fact holds for one version and surface, so no other entry is taken in their place."""
    nothing: dict[str, Json] = {"target": None, "losses": [], "unknown": list(_ROWS)}
    if not agent or not agent.version:
        return nothing | {"reason": "the agent did not state its version"}
    names = {name.lower() for name in (agent.package, PurePath(agent.program or "").name) if name}
    same = [t for t in matrix.through(None).targets if t.kind == "real" and names & _names_of(t)]
    exact = [t for t in same if (t.version, t.surface) == (agent.version, agent.surface)]
    if not exact:
        others = f"; it has {a_few((t.label for t in same), ', ')}" if same else ""
        missing = f"the matrix has no {agent.package} {agent.version} on {agent.surface}"
        return nothing | {"reason": missing + others}
    # The log does not show the profile or the platform, so a loss in any of them counts.
    seen = {row: [t.cells[row].value for t in exact if row in t.cells] for row in _ROWS}
    return {
        "target": exact[0].label.removesuffix(f"+{exact[0].profile}"),
        "losses": [
            {"row": row.name, "value": word, "means": row.clause(word)}
            for row, word in _LOSSES
            if word in seen[row.name]
        ],
        "unknown": [row for row, values in seen.items() if all(v is None for v in values)],
    }


def _names_of(result: TargetResult) -> set[str]:
    """What the agent may call itself: its id, or a package or command of its target file."""
    names = {result.id}
    if result.id in built_in_names():
        for name, surface in built_in(result.id).surfaces.items():
            if name == result.surface or {name, result.surface} <= {*ACP_SURFACES}:
                packages = surface.install.packages if surface.install else ()
                for known in (surface.launch.command[0], *(package.name for package in packages)):
                    names |= {known, known.rpartition("/")[2]}
    return {name.lower() for name in names}
