"""The syntax of the model notation: dagitty's, read into plain statements.

block      = { chain | NAME "=" VALUE | ";" | "," }
chain      = term { ARROW term } [ "[" { NAME [ "=" VALUE ] | "," | ";" } "]" ]
term       = NAME | "{" block "}"
"""

import re
import sys
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, NoReturn

from diffsep.errors import LimitError, ModelError
from diffsep.model.parts import check_size

MAX_CHARACTERS = 10_000_000
MAX_NESTING = 50

_QUOTED = r'"(?:[^"\\]++|\\[\s\S])*+"'
_COMMENT = r"(?:\#|//)[^\r\n]*+|/\*[\s\S]*?\*/"
_TOKEN = re.compile(
    rf"""[^\S\r\n]*+(?:
        (?P<name>[\w.]+|{_QUOTED})
      | (?P<arrow><->|->|<-@|<-|--@|--|@->|@-@|@--)
      | (?P<value>=\s*+(?:[^\s,;>\[\]{{}}"]+|{_QUOTED}))
      | (?P<blank>\r\n?|\n|{_COMMENT}|\Z)
      | (?P<sign>.)
    )""",
    re.VERBOSE,
)
_LINE_END = re.compile(r"\r\n?|\n")
_HEADER = re.compile(
    rf"(?:\s|{_COMMENT})*+(?:strict\s+)?(dag|digraph|graph|pdag|mag|pag)(?:\s+[\w.]+|\s*{_QUOTED})?\s*\{{",
    re.IGNORECASE,
)

Attributes = tuple[tuple[str, str | None], ...]


class Statement(NamedTuple):
    """An edge (`->` or `<->`), a node (no `arrow`) or a setting (no `names`), with its attributes."""

    names: tuple[str, ...]
    arrow: str
    attributes: Attributes
    line: int


class Stray(NamedTuple):
    """A bare name that only a space or a comma parts from an edge, as in `body mass -> Y`."""

    name: str
    line: int
    by_comma: bool


class _Token(NamedTuple):
    kind: str  # "name", "arrow", "value", "end", or the sign itself
    text: str
    line: int
    offset: int


class Reader:
    """Everything that a text mentions, in order, with chains and groups expanded."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise LimitError(f"The model's text is past the limit of {MAX_CHARACTERS:,} characters.")
        self._text, start = text.removeprefix("\ufeff"), 0
        if header := _HEADER.match(self._text):
            if header[1].lower() not in ("dag", "digraph", "pdag"):
                raise ModelError(f"A model must be a dag, not a {header[1]}.")
            start = header.end() - 1
        self.statements: list[Statement] = []
        self.strays: list[Stray] = []
        self._tokens = _tokens(self._text, start)
        self._next = next(self._tokens)
        self._block("end", 0)

    def _take(self, kind: str) -> _Token:
        token = self._next
        if token.kind != kind:
            self._refuse()
        self._next = next(self._tokens)
        return token

    def _block(self, closing: str, depth: int) -> list[str]:
        """Read statements up to the closing token, and return the names in them."""
        names: dict[str, None] = {}
        bare: list[_Token] = []  # since the last semicolon
        edge_lines: set[int] = set()
        commas: set[int] = set()
        while True:
            kind = self._next.kind
            if kind in (";", closing):
                self.strays += [
                    Stray(_unquoted(token.text), token.line, token.line in commas)
                    for token in bare
                    if token.line in edge_lines
                ]
                if kind == closing:
                    return list(names)
                bare, edge_lines, commas = [], set(), set()
                self._take(";")
            elif kind == ",":
                commas.add(self._take(",").line)
            elif token := self._chain(names, edge_lines, depth):
                bare.append(token)

    def _chain(self, names: dict[str, None], edge_lines: set[int], depth: int) -> _Token | None:
        """Read one statement. Returns its token if it is a bare name."""
        first = self._next
        terms, arrows = [self._term(depth)], []
        if first.kind == "name" and self._next.kind == "value":
            self.statements[-1] = Statement((), "", ((terms[0][0], self._value()),), first.line)
            return None
        while self._next.kind == "arrow":
            arrows.append(self._take("arrow"))
            terms.append(self._term(depth))
        line = self._next.line
        attributes = self._attributes() if self._next.kind == "[" else ()
        if first.text in ("graph", "node", "edge") and attributes and not arrows:
            # Graphviz's defaults, unless the attributes show that a node of this name is meant.
            self.statements[-1] = Statement((first.text,), "defaults", attributes, line)
            return None
        for term in terms:
            names.update(dict.fromkeys(term))
        if attributes and not arrows:
            self.statements += [Statement((name,), "", attributes, line) for name in terms[0]]
        for left, arrow, right in zip(terms, arrows, terms[1:], strict=False):
            self._join(left, arrow, right, attributes)
            edge_lines.add(arrow.line)
        return first if first.kind == "name" and not arrows and not attributes else None

    def _term(self, depth: int) -> list[str]:
        if self._next.kind != "{":
            token = self._take("name")
            name = _unquoted(token.text)
            self.statements.append(Statement((name,), "", (), token.line))
            return [name]
        line = self._take("{").line
        if depth >= MAX_NESTING:
            raise LimitError(f"Line {line}: braces are nested past the limit of {MAX_NESTING} levels.")
        names = self._block("}", depth + 1)
        self._take("}")
        return names

    def _join(self, left: list[str], arrow: _Token, right: list[str], attributes: Attributes) -> None:
        if arrow.text not in ("->", "<-", "<->"):
            raise ModelError(f"Line {arrow.line}: a model's edges are ->, <- or <->, not {arrow.text}.")
        check_size(0, len(self.statements) / 3 + len(left) * len(right))
        pairs = product(right, left) if arrow.text == "<-" else product(left, right)
        kind = "<->" if arrow.text == "<->" else "->"
        self.statements += [Statement(pair, kind, attributes, arrow.line) for pair in pairs]

    def _attributes(self) -> Attributes:
        self._take("[")
        attributes = []
        while (kind := self._next.kind) != "]":
            if kind in (",", ";"):
                self._take(kind)
            else:
                key = _unquoted(self._take("name").text)
                attributes.append((key, self._value() if self._next.kind == "value" else None))
        self._take("]")
        return tuple(attributes)

    def _value(self) -> str:
        return _unquoted(self._take("value").text[1:].lstrip())

    def _refuse(self) -> NoReturn:
        kind, _, line, offset = self._next
        if kind == "end":
            raise ModelError(
                f"Line {line}: the model ends too early. Is a name or a closing bracket missing?"
            )
        column = offset - max(self._text.rfind(end, 0, offset) for end in "\r\n")
        rest = _LINE_END.split(self._text[offset : offset + 30])[0]
        raise ModelError(
            f"Line {line}, column {column}: cannot read {rest!r}. "
            'Write edges like X -> Y [beta=0.5], and unusual names in "double quotes".'
        )


def _tokens(text: str, start: int) -> Iterator[_Token]:
    line = last_line = 1 + len(_LINE_END.findall(text, 0, start))
    for match in _TOKEN.finditer(text, start):
        kind = match.lastgroup or ""
        word = match[kind]
        if kind != "blank":
            yield _Token(word if kind == "sign" else kind, word, line, match.start(kind))
            last_line = line
        if "\n" in word or "\r" in word:
            line += len(_LINE_END.findall(word))
    yield _Token("end", "", last_line, len(text))


def _unquoted(word: str) -> str:
    text = re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word[0] == '"' else word
    return sys.intern(text)  # one object for each name, which speeds up every search of a large model
