"""Self-contained HTML pages. A page's template extends shell.html, which brings the stylesheet."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from capdrill import __version__
from capdrill.core.history import NONCE
from capdrill.reports.escape import xml_text

# How the title of every page ends.
MARK = " · capdrill</title>"
FOLDER = Path(__file__).parent


def render_page(template: str, context: Mapping[str, object], script: str = "") -> str:
    """Fill a template of this folder. Only the stylesheet and the named script may run in it."""
    style = (FOLDER / "style.css").read_text("utf-8")
    code = (FOLDER / script).read_text("utf-8") if script else ""
    policy = (
        f"default-src 'none'; style-src {_allow(style)}; script-src {_allow(code)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    templates = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        finalize=_escaped,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(marked=_marked, escaped=_escaped)
    templates.globals.update(context)
    page = templates.get_template(template).render(
        policy=Markup(policy), style=Markup(style), script=Markup(code), version=__version__
    )
    return page + "\n"


def _allow(source: str) -> str:
    return (
        f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'" if source else "'none'"
    )


def _escaped(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup(xml_text(str(value)))


def _marked(text: object) -> Markup:
    return Markup(NONCE.sub(r"<mark>\g<0></mark>", xml_text(str(text))))
