"""Parsing of rule entries into trees of `SyntaxNode`."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from workbench.rules.entries import BACKTICKED_NAME_PATTERN, RuleSpan

MAX_NESTING_DEPTH = 100
NESTING_ERROR_MESSAGE = (
    f"this is nested deeper than {MAX_NESTING_DEPTH} levels. Split it into several entries."
)

_OPERATOR_ALIASES = {"==": "=", "<>": "!="}
_CONSTANTS = {"true": True, "false": False, "null": None}
_HINTS = {
    "&": "Write AND.",
    "|": "Write OR.",
    "!": "Write NOT, or != for unequal.",
    "#": "A comment starts with //.",
    ":": "Each entry needs a line of its own, or a ; before it.",
    **dict.fromkeys("‘’“”", "Use straight quotes: 'text'."),
}


class SyntaxNode(NamedTuple):
    """A syntax tree node. `offset` is its start, relative to the parsed span."""

    kind: str
    offset: int
    value: Any = None
    children: tuple[SyntaxNode, ...] = ()
    depth: int = 0  # Of brackets, calls and prefixes; a run of `a OR b OR c` is flat.

    def iter_nodes(self) -> Iterator[SyntaxNode]:
        """Yield this node and its descendants in pre-order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))


def _build_node(
    kind: str, offset: Any, value: Any, children: Sequence[SyntaxNode], nests: bool = False
) -> SyntaxNode:
    depth = max((child.depth for child in children), default=0) + nests
    return SyntaxNode(kind, offset, value, tuple(children), depth)


def _build_prefix_node(kind: str, operator: Token, value: Any, operand: SyntaxNode) -> SyntaxNode:
    """Return a prefix operator node. `NOT(x)` and `NOT x` both add one level of depth."""
    return _build_node(kind, operator.start_pos, value, [operand], nests=operand.kind != "group")


def _negate_if(negated: Token | None, node: SyntaxNode) -> SyntaxNode:
    return _build_node("negation", node.offset, None, [node]) if negated else node


@v_args(inline=True)
class _SyntaxTreeBuilder(Transformer[Token, Any]):
    """Lark callbacks: one method per alias in grammar.lark."""

    def build_chain(self, *parts: Any) -> SyntaxNode:
        operators = [
            (_OPERATOR_ALIASES.get(operator, operator.upper()), operator.start_pos)
            for operator in parts[1::2]
        ]
        return _build_node("chain", parts[0].offset, operators, parts[::2])

    def build_negation(self, operator: Token, operand: SyntaxNode) -> SyntaxNode:
        return _build_prefix_node("negation", operator, None, operand)

    def build_minus(self, operator: Token, operand: SyntaxNode) -> SyntaxNode:
        return _build_prefix_node("minus", operator, None, operand)

    def build_cast(self, operator: Token, operand: SyntaxNode) -> SyntaxNode:
        return _build_prefix_node("cast", operator, operator.strip("()").strip(), operand)

    def build_between(
        self,
        operand: SyntaxNode,
        negated: Token,
        _: Token,
        low: SyntaxNode,
        __: Token,
        high: SyntaxNode,
    ) -> SyntaxNode:
        return _negate_if(
            negated, _build_node("between", operand.offset, None, [operand, low, high])
        )

    def build_in(
        self, operand: SyntaxNode, negated: Token, _: Token, items: Sequence[SyntaxNode]
    ) -> SyntaxNode:
        return _negate_if(
            negated, _build_node("in", operand.offset, None, [operand, *items], nests=True)
        )

    def build_is_null(self, operand: SyntaxNode, _: Token, negated: Token, __: Token) -> SyntaxNode:
        return _negate_if(negated, _build_node("is_null", operand.offset, None, [operand]))

    def build_character(self, text: SyntaxNode, position: SyntaxNode) -> SyntaxNode:
        return _build_node("slice", text.offset, None, [text, position], nests=True)

    def build_slice(
        self, text: SyntaxNode, first: SyntaxNode | None, _: Token, last: SyntaxNode | None
    ) -> SyntaxNode:
        first = first or SyntaxNode("literal", text.offset, 1)
        last = last or SyntaxNode("literal", text.offset, 2**31)
        return _build_node("slice", text.offset, None, [text, first, last], nests=True)

    def build_number(self, token: Any) -> SyntaxNode:
        is_integer = token.isdigit() and len(token) < 20 and int(token) < 2**63
        return SyntaxNode("literal", token.start_pos, int(token) if is_integer else float(token))

    def build_text(self, token: Any) -> SyntaxNode:
        quote = token[-1]
        body = token[token.index(quote) + 1 : -1]
        return SyntaxNode("literal", token.start_pos, re.sub(rf"\\([\\'{quote}])", r"\1", body))

    def build_constant(self, token: Any) -> SyntaxNode:
        return SyntaxNode("literal", token.start_pos, _CONSTANTS[token.casefold()])

    def build_name(self, token: Any) -> SyntaxNode:
        def strip_backticks(match: re.Match[str]) -> str:
            return match[0][1:-1].replace("``", "`")

        return SyntaxNode(
            "name", token.start_pos, re.sub(BACKTICKED_NAME_PATTERN, strip_backticks, token)
        )

    def build_check(self, token: Any) -> SyntaxNode:
        return SyntaxNode("check", token.start_pos, str(token))

    def build_call(self, name: Token, arguments: Sequence[SyntaxNode]) -> SyntaxNode:
        return _build_node("call", name.start_pos, str(name), arguments, nests=True)

    def build_group(self, operand: SyntaxNode) -> SyntaxNode:
        return _build_node("group", operand.offset, None, [operand], nests=True)

    def build_assignment(self, name: Token, value: SyntaxNode) -> SyntaxNode:
        return _build_node("assign", name.start_pos, None, [self.build_name(name), value])

    def build_items(self, *nodes: SyntaxNode) -> Sequence[SyntaxNode]:
        return nodes

    def build_parameter(self, *names: Token) -> SyntaxNode:
        """Return a node whose value is the name and the optional type that precedes it."""
        kind = str(names[0]) if len(names) > 1 else None
        return _build_node(
            "parameter", names[0].start_pos, (self.build_name(names[-1]).value, kind), []
        )

    def build_signature(self, *parts: Any) -> SyntaxNode:
        return self.build_parameter(*parts[:-1])._replace(
            kind="signature", children=parts[-1] or ()
        )


@cache
def _get_parser() -> Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text("utf-8")
    starts = ["expression", "action", "condition", "signature"]
    return Lark(grammar, parser="lalr", start=starts, transformer=_SyntaxTreeBuilder())


def parse_span(span: RuleSpan, start: str) -> SyntaxNode:
    """Parse one side of an entry. `start` is the start symbol of the grammar."""
    text = span.full_text[span.start : span.stop].rstrip()
    try:
        node: Any = _get_parser().parse(text, start)
    except UnexpectedInput as error:
        if getattr(getattr(error, "token", None), "type", "") == "$END":
            raise span.build_error(
                span.start + len(text),
                f"the {start} stops too soon. To go on over several lines, put it in brackets.",
            ) from None
        offset = error.pos_in_stream or 0
        raise span.build_error(
            span.start + offset, _describe_unexpected_token(text[:offset], text[offset:])
        ) from None
    if node.depth > MAX_NESTING_DEPTH:
        raise span.build_error(span.start + node.offset, NESTING_ERROR_MESSAGE)
    return node


def _describe_unexpected_token(preceding_text: str, remaining_text: str) -> str:
    word = re.findall(r"\w+|.", remaining_text[:30], re.DOTALL)[0]
    hint = _HINTS.get(word, "")
    if word == "(" and re.search(r"\bin\s*$", preceding_text, re.IGNORECASE):
        hint = "A list goes in square brackets: IN ['a', 'b']."
    elif word[0].isalnum() and preceding_text.rstrip()[-1:].isalnum():
        hint = "A column name with spaces goes in backticks: `Site name`."
    return f"{word!r} is not expected here. {hint}".strip()
