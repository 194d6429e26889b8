"""The syntax of the model notation: dagitty's, read into plain statements."""

import functools
import re
import sys
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import lark

from diffsep.errors import LimitError, ModelError
from diffsep.model.parts import check_size

MAX_CHARACTERS = 10_000_000
MAX_NESTING = 50

_GRAMMAR = r"""
start: _statement*
_statement: chain | setting | ";" | ","
chain: _term (ARROW _term)* [attributes]
_term: _name | group
group: "{" _statement* "}"
setting: _name "=" _value
attributes: "[" (attribute | "," | ";")* "]"
attribute: _name ("=" _value)?
_name: NAME | QUOTED
_value: VALUE | QUOTED

ARROW: /<->|->|<-@|<-|--@|--|@->|@-@|@--/
NAME: /[\w.]+/
VALUE: /[^\s,;\[\]{}"]+/
QUOTED: /"(?:[^"\\]|\\[\s\S])*"/
%ignore /\s+/
%ignore /(#|\/\/)[^\n]*/
"""
_HEADER = re.compile(
    r"(?:\s|(?:#|//)[^\n]*+)*+(?:strict\s+)?(dag|digraph|graph|pdag|mag|pag)(?:\s+[\w.]+)?\s*\{",
    re.IGNORECASE,
)


class Statement(NamedTuple):
    """One node (`arrow` is empty) or one edge (`->` or `<->`), with its attributes."""

    names: tuple[str, ...]
    arrow: str
    attributes: tuple[tuple[str, str | None], ...]
    line: int


def read_statements(text: str) -> list[Statement]:
    """Every node and edge that the text mentions, in order, with chains and groups expanded."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"The model's text is past the limit of {MAX_CHARACTERS:,} characters.")
    text = text.removeprefix("\ufeff")
    if header := _HEADER.match(text):
        if header[1].lower() not in ("dag", "digraph"):
            raise ModelError(f"A model must be a dag, not a {header[1]}.")
        text = "\n" * header[0].count("\n") + text[header.end() - 1 :]
    try:
        tree = _parse(text)
    except lark.UnexpectedInput as error:
        raise ModelError(_syntax_message(error, text)) from None
    statements: list[Statement] = []
    _expand(tree, statements)
    return statements


def _parse(text: str) -> Any:
    """Parse token by token, so that deep nesting is refused where it starts."""
    parser, depth, token = _parser().parse_interactive(text), 0, None
    for token in parser.iter_parse():
        depth += (token.type == "LBRACE") - (token.type == "RBRACE")
        if depth > MAX_NESTING:
            raise LimitError(f"Line {token.line}: braces are nested past the limit of {MAX_NESTING} levels.")
    return parser.feed_eof(token)  # type: ignore[no-untyped-call]


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr")


def _syntax_message(error: lark.UnexpectedInput, text: str) -> str:
    if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
        return f"Line {error.line}: the model ends too early. Is a name or a closing bracket missing?"
    rest = text[error.pos_in_stream :].partition("\n")[0][:30]
    return (
        f"Line {error.line}, column {error.column}: cannot read {rest!r}. "
        'Write edges like X -> Y [beta=0.5], and unusual names in "double quotes".'
    )


def _expand(block: Any, statements: list[Statement]) -> list[str]:
    """Append the statements of a block, and return the names in it."""
    names: dict[str, None] = {}
    for chain in block.children:
        if chain.data == "setting":  # such as dagitty's bounding box
            if _text(chain.children[0]) not in ("bb", "rankdir", "label"):
                key = chain.children[0]
                raise ModelError(f"Line {key.line}: put the attribute {_text(key)} in square brackets.")
            continue
        *links, bracket = chain.children
        attributes = tuple(_attributes(bracket))
        terms = []
        for term in links[::2]:
            if isinstance(term, lark.Token):
                terms.append([_text(term)])
                statements.append(Statement((_text(term),), "", (), term.line or 0))
            else:
                terms.append(_expand(term, statements))
            names.update(dict.fromkeys(terms[-1]))
        if len(terms) == 1 and attributes:
            line = bracket.children[0].children[0].line
            statements.extend(Statement((name,), "", attributes, line) for name in terms[0])
        for left, arrow, right in zip(terms, links[1::2], terms[1:], strict=False):
            if arrow not in ("->", "<-", "<->"):
                raise ModelError(f"Line {arrow.line}: a model's edges are ->, <- or <->, not {arrow}.")
            check_size(0, len(statements) / 3 + len(left) * len(right))
            pairs = product(right, left) if arrow == "<-" else product(left, right)
            kind = "<->" if arrow == "<->" else "->"
            statements.extend(Statement(pair, kind, attributes, arrow.line) for pair in pairs)
    return list(names)


def _attributes(bracket: Any) -> Iterator[tuple[str, str | None]]:
    for attribute in bracket.children if bracket else ():
        key, *value = attribute.children
        yield _text(key), _text(value[0]) if value else None


def _text(token: lark.Token) -> str:
    text = re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token.type == "QUOTED" else str(token)
    return sys.intern(text)  # one object for each name, which speeds up every search of a large model
