"""Writes the end of docs/rows.md from the table of rows and the drills. `make docs` runs it."""

from textwrap import fill

from capdrill.core.places import DATA
from capdrill.drill.suite import load_suite
from capdrill.reports.escape import markdown_table
from capdrill.reports.wording import tried_in
from capdrill.surfaces.kit import Can
from capdrill.truth.rows import Shape

PAGE = DATA / "docs/rows.md"
HEADING = "## Reference\n"
LEGEND = (
    "Each heading is a drill, followed by what happens in it and by the rows that it gives. Values "
    "are listed best first, with a slash between those that are equally good, and a "
    '[hazard](glossary.md#hazard) is in bold. "Any of" means that the value is a list. The last '
    "column says what the surface and the target file must offer for the row to be tried. "
    "`make docs` writes this part from the drills."
)


def values(row):
    def shown(value):
        word = value if isinstance(value, str) else str(value).lower()
        return f"**`{word}`**" if value in row.hazards else f"`{word}`"

    if row.shape is Shape.TEXT:
        return "A name"
    if row.shape is Shape.WAYS:
        return f"Any of {', '.join(map(shown, row.words))}{'; fewer is better' * row.burden}"
    ranked = ", ".join(" / ".join(map(shown, group)) for group in row.ranks)
    return f"mode → {tried_in(row.name)} → {ranked}" if row.shape is Shape.GRID else ranked


def section(drill):
    def needs(name):
        return ", ".join(can.value for can in Can if can in drill.needs[name])

    lines = [[f"`{n}`", row.question, values(row), needs(n)] for n, row in drill.rows.items()]
    table = markdown_table(["Row", "Question", "Values", "Needs a way to"], lines)
    return "\n\n".join([f"### {drill.name}", fill(drill.story, 128), "\n".join(table)])


def page():
    suite = load_suite()
    order = list(suite.rows)
    scripted = [drill for drill in suite.drills if not drill.live_turns]
    scripted.sort(key=lambda drill: min(map(order.index, drill.rows)))
    written = PAGE.read_text("utf-8").partition(HEADING)[0]
    parts = [written + HEADING.strip(), fill(LEGEND, 128), *map(section, scripted)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
