"""The fenced blocks of the manual, for the tests that run them."""

from markdown_it import MarkdownIt

from capdrill.core.places import DATA


def examples(page, language):
    tokens = MarkdownIt().parse((DATA / "docs" / page).read_text("utf-8"))
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def example(page, language, having=""):
    return next(text for text in examples(page, language) if having in text)
