"""What is escaped, read back by independent parsers, is the same text and nothing more."""

from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report_samples import HOSTILE

from capdrill.reports.escape import flat, markdown_code, markdown_table, markdown_text, xml_text

PIECES = [*"\\`*_[]()<>&~#$!|-+=.:@ \na1", "http://x.test", "<b>", "&amp;", "1. ", "\x1b"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(flat)
parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def plain(token):
    assert {child.type for child in token.children} <= {"text", "code_inline"}
    return "".join(child.content for child in token.children)


@pytest.mark.parametrize("escape", [markdown_text, markdown_code])
@given(text=texts)
@example(text=HOSTILE)
@example(text="1. item")
@example(text="---")
def test_a_paragraph_stays_one_plain_paragraph(escape, text):
    opening, inline, _ = parser.parse(escape(text))
    assert opening.type == "paragraph_open"
    assert plain(inline) == flat(text)


@pytest.mark.parametrize("escape", [markdown_text, markdown_code])
@given(text=texts)
@example(text=HOSTILE)
@example(text="a\\|b")
def test_a_cell_stays_one_cell(escape, text):
    tokens = parser.parse("\n".join(markdown_table(["a", "b"], [[escape(text), "end"]])))
    cells = [plain(token) for token in tokens if token.type == "inline"]
    assert cells == ["a", "b", flat(text), "end"]


def test_nobody_is_mentioned_and_nothing_is_linked():
    assert markdown_text("ask @sam about #12 at www.x.test") == (
        "ask `@sam` about `#12` at `www.x.test`"
    )


@given(st.text(st.characters(exclude_categories=())))
@example(HOSTILE)
def test_xml_takes_any_text(text):
    line = flat(text)
    element = ElementTree.fromstring(f'<a b="{xml_text(line)}">{xml_text(text)}</a>')
    assert element.attrib == {"b": line}
    assert len(element) == 0
