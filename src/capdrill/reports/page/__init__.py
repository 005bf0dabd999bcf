"""Self-contained HTML pages. A page's template extends shell.html, which brings the stylesheet."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeAlias

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from capdrill import __version__
from capdrill.core.history import NONCE
from capdrill.reports.escape import xml_text

# How the title of every page ends.
MARK = " · capdrill</title>"
FOLDER = Path(__file__).parent
STYLES = ("style.css", "strips.css")
# The macros of one template, as its attributes.
Macros: TypeAlias = Any


class PageTemplates:
    """Fills the templates of this folder, all of which see the context."""

    def __init__(self, context: Mapping[str, object]) -> None:
        self._templates = Environment(
            loader=FileSystemLoader(FOLDER),
            autoescape=True,
            finalize=_escaped,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(marked=_marked, escaped=_escaped)
        self._templates.globals.update(context)

    def macros(self, template: str) -> Macros:
        return self._templates.get_template(template).module

    def render(self, template: str, script: str = "", **more: object) -> str:
        """Only the stylesheet and the named script may run in it."""
        style = "".join((FOLDER / name).read_text("utf-8") for name in STYLES)
        code = (FOLDER / script).read_text("utf-8") if script else ""
        policy = (
            f"default-src 'none'; style-src {_allow(style)}; script-src {_allow(code)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        )
        trusted = {"policy": Markup(policy), "style": Markup(style), "script": Markup(code)}
        page = self._templates.get_template(template).render(more | trusted, version=__version__)
        return page + "\n"


def render_page(template: str, context: Mapping[str, object]) -> str:
    return PageTemplates(context).render(template)


def _allow(source: str) -> str:
    return (
        f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'" if source else "'none'"
    )


def _escaped(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup(xml_text(str(value)))


def _marked(text: object) -> Markup:
    return Markup(NONCE.sub(r"<mark>\g<0></mark>", xml_text(str(text))))
