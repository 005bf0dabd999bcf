"""A shell command line, taken apart into the simple commands that it would start."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())

_SIMPLE = ("command", "declaration_command", "unset_command", "test_command")
_EXPANSIONS = ("expansion", "substitution", "ansi_c_string", "brace_expression")
# The grammar takes these for programs where they stand out of place.
_RESERVED = ("then", "else", "elif", "fi", "do", "done", "esac", "}", "]]")
# The shell starts what follows these.
_PREFIXES = ("command", "exec")
# The grammar hangs a redirection on the whole of one of these, and the shell on its last command.
_SEQUENCES = ("list", "pipeline", "negated_command", "redirected_statement")
_OPENINGS = ("`", "$(", "$((", "<(", ">(")
# Left over where the grammar has missed a substitution, or has split a word or joined two lines.
_MISSED = re.compile(rb"`|[$<>]\(|\S\\\n|\n\\")
_NO_FILE = re.compile(r"/dev/(null|stdout|stderr|tty|fd/\d+)")
_PLAIN_BUILTINS = r"echo|printf|true|false|pwd|test|\[\[?|:|type|help|history|kill|jobs|wait|read"
_LASTING_BUILTINS = (
    r"cd|pushd|popd|export|declare|typeset|readonly|local|unset|set|shopt|(un)?alias|source|\."
    r"|eval|exec|exit|logout|trap|umask|ulimit|enable|hash|builtin|command"
)


class Word(NamedTuple):
    text: str
    # None if it depends on the machine.
    value: str | None


@dataclass(frozen=True)
class Part:
    """One simple command."""

    # As written, with single spaces and without its redirections.
    text: str
    # Its program and arguments, without the variables and the shell's own words before them.
    arguments: tuple[Word, ...]
    # What follows it runs only if it fails.
    guards_fallback: bool = False

    @classmethod
    def of(cls, arguments: Sequence[Word]) -> "Part":
        return cls(" ".join(word.text for word in arguments), tuple(arguments))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The values of its arguments, up to the first that depends on the machine."""
        known = takewhile(lambda word: word.value is not None, self.arguments)
        return tuple(str(word.value) for word in known)

    @property
    def literal(self) -> bool:
        return len(self.words) == len(self.arguments)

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
    # False if it may start more than its parts say.
    whole: bool


@lru_cache(maxsize=4096)
def parse_line(text: str) -> CommandLine | None:
    """None if a shell would not accept it."""
    source = text.encode(errors="replace")
    root = Parser(_BASH).parse(source).root_node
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
        _is_whole(source, nodes),
    )


def parts_of(text: str) -> tuple[Part, ...]:
    line = parse_line(text)
    return line.parts if line else ()


def is_understood(text: str) -> bool:
    line = parse_line(text)
    return bool(line and line.whole)


def _is_whole(source: bytes, nodes: Sequence[Node]) -> bool:
    """Whether the tree accounts for all of the text. The grammar errs without saying so."""
    unread, live = bytearray(source), bytearray(source)
    for node in nodes:
        span, size = slice(node.start_byte, node.end_byte), node.end_byte - node.start_byte
        if not node.children or node.type in ("string", "heredoc_body"):
            unread[span] = b" " * size
        if node.type in _OPENINGS or _is_mere_text(node):
            live[span] = b"." * size
    skipped = unread.replace(b"\\\n", b"").strip()
    return not (skipped or _MISSED.search(live) or any(map(_is_misread_word, nodes)))


def _is_misread_word(node: Node) -> bool:
    """Whether it is only a piece of a word, or is several words."""
    if (
        node.type == "word"
        and _type(node.parent) != "expansion"
        and len(_unescaped(node).split()) > 1
    ):
        return True
    after = node.next_sibling
    if not after or after.start_byte != node.end_byte or after.type.endswith("redirect"):
        return False
    in_words = _type(node.parent) in ("command", "file_redirect")
    return in_words and node.is_named and after.is_named


def _is_mere_text(node: Node) -> bool:
    if node.type == "heredoc_body" and node.parent:
        start = next(child for child in node.parent.children if child.type == "heredoc_start")
        return _text(start).startswith(("'", '"'))
    return node.type == "raw_string" and _type(node.parent) == "command"


def _walk(top: Node) -> Iterator[Node]:
    left = [top]
    while left:
        yield (node := left.pop())
        left += reversed(node.children)


def _part(node: Node) -> Part:
    own = [child for child in node.children if not child.type.endswith("redirect")]
    own += _after_redirections(node)
    if _text(own[0]) == "time" and len(own) > 1:  # the shell's own word
        own = own[2:] if _text(own[1]) == "-p" and len(own) > 2 else own[1:]
    words = [Word(_text(it), _literal(it)) for it in own if it.type != "variable_assignment"]
    if node.type != "command":
        words = [Word(_text(own[0]), _text(own[0])), Word("", None)]
    while len(words) > 1 and words[0].value in _PREFIXES and not words[1].text.startswith("-"):
        del words[0]
    return Part(" ".join(map(_text, own)), tuple(words), _is_before_or(node))


def _after_redirections(node: Node) -> Iterator[Node]:
    """The grammar takes the `-delete` of `find . 2>/dev/null -delete` for a second file."""
    while (outer := node.parent) and outer.type in _SEQUENCES:
        redirects = outer.children_by_field_name("redirect")
        if node != [child for child in outer.named_children if child not in redirects][-1]:
            return
        for redirect in redirects:
            yield from redirect.children_by_field_name("argument")
            for each in (redirect, *redirect.children_by_field_name("redirect")):
                closes = any(child.type in (">&-", "<&-") for child in each.children)
                yield from each.children_by_field_name("destination")[0 if closes else 1 :]
        node = outer


def _is_before_or(node: Node) -> bool:
    while node.parent and node.parent.type in ("list", "pipeline", "redirected_statement"):
        if node.next_sibling and not node.next_sibling.is_named:
            return node.next_sibling.type == "||"
        node = node.parent
    return False


def _literal(word: Node) -> str | None:
    for node in _walk(word):
        unquoted = _unescaped(node) if node.type == "word" else ""
        if node.type.endswith(_EXPANSIONS) or re.search(r"[*?[{]|^~|\$\$", unquoted):
            return None
    try:
        return " ".join(shlex.split(_text(word)))
    except ValueError:
        return None


def _file_written(redirect: Node) -> str | None:
    place = redirect.child_by_field_name("destination")
    operator = next(child.type for child in redirect.children if not child.is_named)
    if place is None or ">" not in operator or operator == ">&-":
        return None
    if operator == ">&" and place.type == "number":
        return None
    file = _literal(place) or _text(place)
    return None if _NO_FILE.fullmatch(file) else file


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _unescaped(node: Node) -> str:
    return re.sub(r"\\.", "", _text(node))


def _type(node: Node | None) -> str:
    return node.type if node else ""
