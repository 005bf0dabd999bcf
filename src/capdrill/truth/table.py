# MOVED
# ruff: noqa
from capdrill.truth.rows import HEADLINE as HEADLINE
from capdrill.truth.rows import ROWS as ROWS

# Not for the import script: use row.traits.warnings or row.traits.losses, with row.sentence(word).
WARNINGS = tuple(
    (row.name, word, row.sentence(word))
    for row in ROWS.values()
    for word in row.traits.warnings or row.traits.losses
)

__all__ = ["HEADLINE", "ROWS", "WARNINGS"]
