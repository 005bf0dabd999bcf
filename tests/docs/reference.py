"""Writes the end of docs/rows.md from the rows and the drills. `make docs` runs it."""

from textwrap import fill

from capdrill.core.places import DATA
from capdrill.drill.suite import load_suite
from capdrill.truth.rows import Shape

PAGE = DATA / "docs/rows.md"
WIDTH = 128
HEADING = "## Reference\n"
REFERENCE = (
    "Each heading is a drill, with what happens in it and the rows that it gives. Words are listed "
    "best first, and a hazard is in bold. After a row come the titles by which "
    "[a table](claims.md#columns) may name it. `make docs` writes the rest of this page."
)
WHAT_YES_MEANS = (
    "A tick, `require: good` and [`supports`](ground-truth.md) take a flag's `true` as a yes, and "
    "a list with any way in it, but for `replay` in `resume`. A tick under `prompt.intact` "
    "promises both kinds of prompt. A name, a grid and `resume.state_in` have no yes. Of a choice, "
    "these words are one:"
)
# The others are variations of these.
MOST_TITLES = 10


def code(word):
    return f"`{word if isinstance(word, str) else str(word).lower()}`"


def shown(row, word):
    return f"**{code(word)}**" if word in row.hazards else code(word)


def wrapped(text, indent=""):
    rest = " " * len(indent)
    options = {"break_on_hyphens": False, "break_long_words": False}
    return fill(text, WIDTH, initial_indent=indent, subsequent_indent=rest, **options)


def titled(text, titles):
    return f"{text} *({', '.join(titles[:MOST_TITLES])})*" if titles else text


def row_item(row):
    traits = row.traits
    kind = {Shape.WAYS: " A list of:", Shape.GRID: " A grid of:"}.get(row.shape, "")
    title = titled(f"**{code(row.name)}** {row.question}", [*traits.titles, *traits.aliases])
    yield wrapped(title + kind, "- ")
    words = [word for group in row.ranks for word in group] or row.words
    for word in words:
        if row.shape is not Shape.FLAG or word in row.hazards:
            said = f"{shown(row, word)} {traits.sentences.get(word, '')}".strip()
            yield wrapped(titled(said, traits.way_titles.get(word, ())), "  - ")


def drill_section(drill):
    items = (line for row in drill.rows.values() for line in row_item(row))
    return f"### {drill.name}", wrapped(drill.story), "\n".join(items)


def yeses(rows):
    by_words = {}
    for row in rows:
        if row.shape is Shape.CHOICE:
            words = " or ".join(map(code, row.yes)) or "None"
            by_words.setdefault(words, []).append(code(row.name))
    return (wrapped(f"{words}: {', '.join(names)}", "- ") for words, names in by_words.items())


def page():
    suite = load_suite()
    order, rows = list(suite.rows), suite.rows.values()
    scripted = [drill for drill in suite.drills if not drill.live_turns]
    scripted.sort(key=lambda drill: min(map(order.index, drill.rows)))
    written = PAGE.read_text("utf-8").partition(HEADING)[0]
    parts = [
        written + HEADING.strip(),
        wrapped(REFERENCE),
        *(part for drill in scripted for part in drill_section(drill)),
        "## What yes means",
        wrapped(WHAT_YES_MEANS),
        "\n".join(yeses(rows)),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
