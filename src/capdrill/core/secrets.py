"""The secrets in a user's configuration: how they are found, and taken out of any text."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from urllib.parse import quote, unquote

from capdrill.core.jsondata import Json, leaves
from capdrill.core.untrusted import KEY_MARK, redact

SHORTEST = 5
# So many characters in a row give a secret away, wherever its copy was cut or wrapped.
PIECE = 8

_NAMES_ONE = re.compile(
    r"(?:key|token|secret|pass(?:w(?:or)?d|phrase)|credentials?|auth(?:orization)?|cookie"
    r"|(?:^|[-_])(?:pass|sig|signature)|[-_](?:pat|pwd))(?:[-_]?\d+|\.txt)?$",
    re.IGNORECASE,
)
# Such a word may also name a setting, as in TOKEN_URL. Then the value's form decides.
_MENTIONS_ONE = re.compile(r"secret|passw|token|api[-_]?key", re.IGNORECASE)
_TOKEN = re.compile(r"[\w+=-][\w+=/-]{11,}")
# Under any name: a token with 16 letters and digits in a row, which no word or model's name has.
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{16,}")
_PUBLIC = re.compile(r"sha256|version", re.IGNORECASE)
# As TOML, YAML, JSON, .env, .npmrc, a header, a URL's query or a flag would say it.
_ASSIGNED = re.compile(
    r"""(?<![\w-])(?:([\w-]+)["']?[ \t]*[=:][ \t]*|(--[\w-]+)[ \t]+(?!-))"""
    r"""(?="([^"\n]+)"|'([^'\n]+)'|((?:(?i:basic|bearer|token) )?[^\s"',&]{1,4096}))"""
)
_IN_URL = re.compile(r"://(?:[^\s/:@]*:([^\s/]+)|([^\s/:@]{16,}))@")
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----(.+?)-----END", re.DOTALL)
_SCHEME = re.compile(r"^(?:basic|bearer|token) ", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
# A stand-in, a variable, the name of one, or a setting that only sounds like a key.
_HARMLESS = re.compile(
    r"(?i:dummy)|^\$[{A-Z]|^[{\[]|^[A-Z]+(?:_[A-Z]+)+$|^(?i:false|api[-_]?key|bearer|oauth)$"
)
_WORD = re.compile(r"[a-z]{,11}")


class Secrets:
    """The secrets in some nested data, such as a target's configuration."""

    def __init__(self, data: Json) -> None:
        self._secrets = {
            secret
            for secret in _candidates(data)
            if len(secret) >= SHORTEST and not _HARMLESS.search(secret)
        }
        forms = {form for secret in self._secrets for form in _forms(secret)}
        self._whole = sorted(forms, key=lambda form: (-len(form), form))
        self._pieces = {form[at : at + PIECE] for form in forms for at in _starts(form)}

    def remove(self, text: str, paths: Iterable[tuple[str, str]] = ()) -> str:
        """The text loses these secrets and keys of a known shape, and paths get their labels."""
        for form in self._whole:
            text = text.replace(form, KEY_MARK)
        text = redact(text, paths)
        parts: list[str] = []
        done = 0
        for at in _starts(text) if self._pieces else ():
            if text[at : at + PIECE] in self._pieces:
                if at > done or not parts:
                    parts += [text[done:at], KEY_MARK]
                done = at + PIECE
        return "".join([*parts, text[done:]])

    def are_in(self, name: str) -> bool:
        """A short word does not count here: a mode may be `default` beside `auth: default`."""
        return any(secret in name for secret in self._secrets if not _WORD.fullmatch(secret))


def _starts(text: str) -> range:
    return range(len(text) - PIECE + 1)


def _forms(secret: str) -> set[str]:
    """A secret may come back escaped. In base64 it can begin at any of three offsets."""
    raw, escaped = secret.encode(errors="surrogatepass"), json.dumps(secret)[1:-1]
    encoded = (b64encode(raw[offset:]).decode().rstrip("=") for offset in range(3))
    quoted = escaped, json.dumps(escaped)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]
    forms = {secret, *quoted, repr(secret)[1:-1], quote(raw, safe=""), *encoded}
    return {form for form in forms if len(form) >= SHORTEST}


def _candidates(data: Json) -> set[str]:
    texts = [(path, str(leaf)) for path, leaf in leaves(data) if type(leaf) in (str, int)]
    found = {value for name, value in _named_values(texts) if _is_secret(name, value)}
    for _, text in texts:
        found.update(map("".join, _IN_URL.findall(text)))
        found.update(line for block in _PRIVATE_KEY.findall(text) for line in block.split())
    variables = {name for value in found for name in _VARIABLE.findall(value)}
    found.update(text for path, text in texts if "vars" in path and path[-1] in variables)
    found = {_SCHEME.sub("", value.strip()) for value in found}
    return found | set(map(unquote, found))


def secret_flags(argv: Json) -> list[str]:
    """Of a command line, only the words under a secret's name. A session's id looks random too."""
    texts = [((), word) for _, word in leaves(argv) if isinstance(word, str)]
    return [value for name, value in _named_values(texts) if _NAMES_ONE.search(name)]


def _named_values(texts: Sequence[tuple[tuple[str, ...], str]]) -> Iterator[tuple[str, str]]:
    for path, text in texts:
        yield "-".join(path), text.strip()
        for key, flag, *value in _ASSIGNED.findall(text):
            yield key or flag, "".join(value)
    for (_, flag), (_, word) in pairwise(texts):
        if flag.startswith("-") and not word.startswith("-"):
            yield flag, word


def _is_secret(name: str, value: str) -> bool:
    if _NAMES_ONE.search(name):
        return True
    if _PUBLIC.search(name) or not _TOKEN.fullmatch(value):
        return False
    return bool(_MENTIONS_ONE.search(name) or _RANDOM.search(value))
