"""Random but valid matrices."""

from hypothesis import strategies as st
from samples import target

from capdrill.truth.results import Results
from capdrill.truth.rows import ROWS, Shape


def values(row):
    words = st.sampled_from(row.words or ["default", "plan"])
    match row.shape:
        case Shape.FLAG:
            return st.booleans()
        case Shape.WAYS:
            return st.sets(words).map(sorted)
        case Shape.GRID:
            outcomes = st.dictionaries(st.sampled_from(["ls", "rm a", "a | b"]), st.none() | words)
            return st.dictionaries(st.sampled_from(["default", "plan"]), outcomes)
    return words


_ROWS = ["resume", "interrupt", "auto_run", "initial_mode", "second_prompt", "resume.state_in"]
cell_values = st.fixed_dictionaries({}, optional={r: st.none() | values(ROWS[r]) for r in _ROWS})
targets = st.builds(
    target,
    id=st.sampled_from(["alpha", "beta"]),
    version=st.sampled_from(["1.9.0", "1.10.0"]),
    platform=st.sampled_from(["linux-x86_64", "darwin-arm64"]),
    cells=cell_values,
)
matrices = st.lists(targets, max_size=3, unique_by=lambda each: each.setup).map(Results.of)
