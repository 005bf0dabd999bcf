"""The rows that capdrill ships, which a reader knows without being told. A matrix may bring more.

All that a row means is in its declaration, in the file of its topic. No other module keeps a table
by the names of rows. The order here is that of every table and report.
"""

from capdrill.truth.rows import headline, inputs, permissions, process, sessions, turns
from capdrill.truth.rows.row import (
    OUTCOMES,
    Grid,
    Row,
    Shape,
    Starts,
    Tick,
    Value,
    choice,
    describe,
    flag,
    text,
    ways,
)

ROWS = {
    row.name: row
    for row in (
        *headline.ROWS,
        *permissions.ROWS,
        *sessions.RESUMING,
        *sessions.RESTORING,
        *turns.FORKS_AND_CANCELS,
        *inputs.PICTURES,
        *turns.FAILURES,
        *inputs.MCP,
        *sessions.RESTORING_MCP,
        *inputs.PROMPTS,
        *process.ROWS,
    )
}
HEADLINE = tuple(row.name for row in headline.ROWS)
TOPICS = tuple(dict.fromkeys(row.traits.topic for row in ROWS.values()))

__all__ = [
    "HEADLINE",
    "OUTCOMES",
    "ROWS",
    "TOPICS",
    "Grid",
    "Row",
    "Shape",
    "Starts",
    "Tick",
    "Value",
    "choice",
    "describe",
    "flag",
    "text",
    "ways",
]
