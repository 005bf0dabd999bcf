"""A shell command line, taken apart into the simple commands that it would start."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())

_SIMPLE = ("command", "declaration_command", "unset_command", "test_command")
_EXPANSIONS = ("expansion", "substitution", "ansi_c_string", "brace_expression")
# The grammar takes these for programs where they stand out of place.
_RESERVED = ("then", "else", "elif", "fi", "do", "done", "esac", "}", "]]")
# The shell starts what follows these.
_PREFIXES = ("command", "exec")
_PLAIN_BUILTINS = r"echo|printf|true|false|pwd|test|\[\[?|:|type|help|history|kill|jobs|wait|read"
_LASTING_BUILTINS = (
    r"cd|pushd|popd|export|declare|typeset|readonly|local|unset|set|shopt|(un)?alias|source|\."
    r"|eval|exec|exit|logout|trap|umask|ulimit|enable|hash|builtin|command"
)


@dataclass(frozen=True)
class Part:
    """One simple command."""

    # As written, with single spaces and without its redirections.
    text: str
    # Its program and arguments, up to the first whose value depends on the machine.
    words: tuple[str, ...]
    # Whether `words` are all of them.
    literal: bool
    # What follows it runs only if it fails.
    guards_fallback: bool

    @property
    def is_builtin(self) -> bool:
        return bool(
            self.words and re.fullmatch(f"{_PLAIN_BUILTINS}|{_LASTING_BUILTINS}", self.words[0])
        )

    @property
    def changes_the_shell(self) -> bool:
        return bool(re.fullmatch(_LASTING_BUILTINS, self.text.partition(" ")[0]))


@dataclass(frozen=True)
class CommandLine:
    # In the order in which they are written, those in substitutions too.
    parts: tuple[Part, ...]
    # The files that it redirects output to.
    writes: tuple[str, ...]
    # It has a redirection or a background job, so a caller may never see what a part prints.
    diverts_output: bool
    # It has an assignment that outlasts it.
    assigns: bool


@lru_cache(maxsize=4096)
def parse_line(text: str) -> CommandLine | None:
    """None if a shell would not accept it."""
    root = Parser(_BASH).parse(text.encode(errors="replace")).root_node
    nodes = list(_walk(root))
    parts = tuple(_part(node) for node in nodes if node.type in _SIMPLE)
    stray = any(node.type == ";;" and _type(node.parent) != "case_item" for node in nodes)
    if root.has_error or stray or any(part.text.partition(" ")[0] in _RESERVED for part in parts):
        return None
    redirects = [node for node in nodes if node.type == "file_redirect"]
    return CommandLine(
        parts,
        tuple(filter(None, map(_file_written, redirects))),
        bool(redirects) or any(node.type == "&" for node in nodes),
        any(n.type == "variable_assignment" and _type(n.parent) != "command" for n in nodes),
    )


def parts_of(text: str) -> tuple[Part, ...]:
    line = parse_line(text)
    return line.parts if line else ()


def _walk(top: Node) -> Iterator[Node]:
    left = [top]
    while left:
        yield (node := left.pop())
        left += reversed(node.children)


def _part(node: Node) -> Part:
    own = [child for child in node.children if not child.type.endswith("redirect")]
    values = [_literal(child) for child in own if child.type != "variable_assignment"]
    if node.type != "command":
        values = [_text(own[0]), None]
    if _text(own[0]) == "time" and len(values) > 1:  # the shell's own word
        skipped = 2 if values[1] == "-p" and len(values) > 2 else 1
        own, values = own[skipped:], values[skipped:]
    while len(values) > 1 and values[0] in _PREFIXES and not str(values[1]).startswith("-"):
        del values[0]
    words = tuple(map(str, takewhile(lambda value: value is not None, values)))
    return Part(" ".join(map(_text, own)), words, len(words) == len(values), _is_before_or(node))


def _is_before_or(node: Node) -> bool:
    while node.parent and node.parent.type in ("list", "pipeline", "redirected_statement"):
        if node.next_sibling and not node.next_sibling.is_named:
            return node.next_sibling.type == "||"
        node = node.parent
    return False


def _literal(word: Node) -> str | None:
    for node in _walk(word):
        unquoted = re.sub(r"\\.", "", _text(node)) if node.type == "word" else ""
        if node.type.endswith(_EXPANSIONS) or re.search(r"[*?[{]|^~", unquoted):
            return None
    try:
        return " ".join(shlex.split(_text(word)))
    except ValueError:
        return None


def _file_written(redirect: Node) -> str | None:
    place = redirect.child_by_field_name("destination")
    operator = next(child.type for child in redirect.children if not child.is_named)
    if place is None or ">" not in operator or (operator == ">&" and place.type == "number"):
        return None
    file = _literal(place) or _text(place)
    return None if file.startswith("/dev/") else file


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _type(node: Node | None) -> str:
    return node.type if node else ""
