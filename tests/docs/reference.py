"""Writes the end of docs/rows.md from the rows and the drills. `make docs` runs it."""

from textwrap import fill

from capdrill.core.places import DATA
from capdrill.drill.suite import load_suite
from capdrill.surfaces.kit import Can
from capdrill.truth.rows import Shape

PAGE = DATA / "docs/rows.md"
WIDTH = 128
HEADING = "## Reference\n"
REFERENCE = (
    "Each heading is a drill, followed by what happens in it and by the rows that it gives. Words "
    "are listed best first, with a slash between those that are equally good, and a "
    '[hazard](glossary.md#hazard) is in bold. "Needs a way to" says what the surface and the '
    "target file must offer for the row to be tried. `make docs` writes the rest of this page from "
    "the rows and the drills."
)
WHAT_YES_MEANS = (
    "This is how [`supports`](ground-truth.md) turns a value into yes or no. For a list, one word "
    "is enough, and an empty one is unknown if a way could not be tried."
)
TITLES = (
    "A column in [a table of claims](claims.md#columns) may have the name of a row, or one of "
    "these titles. A tick under a row's title promises [a yes](#what-yes-means), and under the "
    "title of a way it promises that way."
)


def code(word):
    return f"`{word if isinstance(word, str) else str(word).lower()}`"


def table(titles, lines):
    header = [f"| {' | '.join(titles)} |", "|---" * len(titles) + "|"]
    return "\n".join([*header, *(f"| {' | '.join(line)} |" for line in lines)])


def shown(row, word):
    return f"**{code(word)}**" if word in row.hazards else code(word)


def values(row):
    if row.shape is Shape.TEXT:
        return "A name"
    if row.shape is Shape.WAYS:
        listed = "A list of " + ", ".join(shown(row, word) for word in row.words)
        return f"{listed}; fewer is better" if row.burden else listed
    ranked = ", ".join(" / ".join(shown(row, word) for word in group) for group in row.ranks)
    return f"mode → {row.traits.tries} → {ranked}" if row.shape is Shape.GRID else ranked


def drill_section(drill):
    def needs(name):
        return ", ".join(can.value for can in Can if can in drill.needs[name])

    rows = drill.rows.values()
    lines = [[code(row.name), row.question, values(row), needs(row.name)] for row in rows]
    sentences = [
        [code(row.name), shown(row, word), sentence]
        for row in rows
        for word, sentence in row.traits.sentences.items()
    ]
    yield from (f"### {drill.name}", fill(drill.story, WIDTH))
    yield table(["Row", "Question", "Values", "Needs a way to"], lines)
    if sentences:
        yield table(["Row", "Word", "Means"], sentences)


def yes_if(row):
    if row.shape is Shape.GRID:
        return "It depends on the mode. Ask `runs_unasked`, or read `answer.value`."
    if row.shape is Shape.FLAG:
        return "`true`, which is the bad case" if row.burden else "`true`"
    if not row.yes:
        return "No value counts as yes. Name one, or read `answer.value`."
    return "Some way works" if row.shape is Shape.WAYS else " or ".join(map(code, row.yes))


def yes_table(rows):
    by_meaning = {}
    for row in rows:
        by_meaning.setdefault(yes_if(row), []).append(code(row.name))
    return table(["Rows", "Yes if"], ([", ".join(names), yes] for yes, names in by_meaning.items()))


def titles_of(row):
    traits = row.traits
    if own := [*traits.titles, *traits.aliases]:
        yield [code(row.name), "", ", ".join(own)]
    for way, titles in traits.way_titles.items():
        yield [code(row.name), code(way), ", ".join(titles)]


def page():
    suite = load_suite()
    order, rows = list(suite.rows), suite.rows.values()
    scripted = [drill for drill in suite.drills if not drill.live_turns]
    scripted.sort(key=lambda drill: min(map(order.index, drill.rows)))
    written = PAGE.read_text("utf-8").partition(HEADING)[0]
    parts = [
        written + HEADING.strip(),
        fill(REFERENCE, WIDTH),
        *(part for drill in scripted for part in drill_section(drill)),
        "## What yes means",
        fill(WHAT_YES_MEANS, WIDTH),
        yes_table(rows),
        "## Titles",
        fill(TITLES, WIDTH, break_on_hyphens=False),
        table(["Row", "Way", "Titles"], (line for row in rows for line in titles_of(row))),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
