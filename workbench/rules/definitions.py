"""User-defined functions: definitions in the rule language, and Python callables."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from workbench.io.frames import to_frame
from workbench.rules.columns import to_arrow
from workbench.rules.entries import RuleSpan, RuleText, split_entries
from workbench.rules.syntax import MAX_NESTING_DEPTH, NESTING_ERROR_MESSAGE, SyntaxNode, parse_span
from workbench.rules.values import Cast, RuleValue, broadcast_value, find_cast
from workbench.utils.errors import WorkbenchError

PythonFunctions = Mapping[str, Callable[..., Any]]

MAX_STEPS = 100_000


class Expression(NamedTuple):
    """A parsed span of an entry."""

    span: RuleSpan
    tree: SyntaxNode


class FunctionDefinition(NamedTuple):
    """`name(parameters) := body`. A type before a name is a cast."""

    name: str
    parameters: dict[str, Cast | None]
    return_cast: Cast | None
    body: Expression
    step_count: int
    depth: int


def parse_definitions(text: RuleText | None) -> dict[str, FunctionDefinition]:
    """Return the definitions by their case-folded names. Each may use only earlier ones."""
    sides = [
        entry.split(":=", "IsLocal(STRING z) := z[1..3] = '973'")
        for entry in split_entries(text or "", "definitions")
    ]
    signatures = [parse_span(left, "signature") for left, _ in sides]
    undefined_names = {signature.value[0].casefold() for signature in signatures}
    definitions: dict[str, FunctionDefinition] = {}
    for signature, (left, right) in zip(signatures, sides, strict=True):
        name, body = signature.value[0], Expression(right, parse_span(right, "expression"))
        if name.casefold() in definitions:
            raise left.build_error(left.start, f"{name!r} is defined twice.")
        for node in body.tree.iter_nodes():
            if node.kind == "call" and node.value.casefold() in undefined_names:
                raise right.build_error(
                    right.start + node.offset,
                    f"a definition may use earlier ones, but not itself or a later one: "
                    f"{node.value!r}.",
                )
        parameters = {
            item.value[0].casefold(): _resolve_cast(left, item) for item in signature.children
        }
        if len(parameters) < len(signature.children):
            raise left.build_error(left.start, "two parameters have the same name.")
        definitions[name.casefold()] = FunctionDefinition(
            name,
            parameters,
            _resolve_cast(left, signature),
            body,
            *measure_complexity(body, definitions),
        )
        undefined_names.remove(name.casefold())
    return definitions


def _resolve_cast(span: RuleSpan, node: SyntaxNode) -> Cast | None:
    try:
        return find_cast(node.value[1]) if node.value[1] else None
    except WorkbenchError as error:
        raise span.build_error(span.start + node.offset, str(error)) from None


def measure_complexity(
    expression: Expression, definitions: Mapping[str, FunctionDefinition]
) -> tuple[int, int]:
    """Return the step count and depth with definitions inlined. Raise if either is too large."""
    span, tree = expression
    nodes = list(tree.iter_nodes())
    calls = [node.value.casefold() for node in nodes if node.kind == "call"]
    callees = [definitions[name] for name in calls if name in definitions]
    step_count = len(nodes) + sum(item.step_count for item in callees)
    depth = tree.depth + max((item.depth for item in callees), default=0)
    if depth > MAX_NESTING_DEPTH:
        raise span.build_error(span.start + tree.offset, NESTING_ERROR_MESSAGE)
    if step_count > MAX_STEPS:
        raise span.build_error(
            span.start + tree.offset, f"this takes more than {MAX_STEPS:,} steps."
        )
    return step_count, depth


def call_python_function(
    name: str, function: Callable[..., Any], arguments: list[RuleValue], index: pd.Index
) -> pa.Array:
    """Call the function with one Series per argument. It must return one value per row."""
    columns = [
        to_frame(pa.table({name: broadcast_value(item, len(index))}))[name] for item in arguments
    ]
    try:
        result = function(*(column.set_axis(index) for column in columns))
    except Exception as error:
        raise WorkbenchError(f"the function {name} raised {error!r}.") from error
    if not pd.api.types.is_list_like(result) or len(result) != len(index):
        raise WorkbenchError(f"the function {name} must return a column of {len(index):,} values.")
    if isinstance(result, pd.Series) and not result.index.equals(index):
        is_reordered = index.is_unique and result.index.is_unique and index.isin(result.index).all()
        result = result.reindex(index) if is_reordered else result
    if isinstance(result, (pa.Array, pa.ChunkedArray)):
        result = pd.arrays.ArrowExtensionArray(result)
    return to_arrow(pd.Series(result))
