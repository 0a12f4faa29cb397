"""Vectorised evaluation of syntax trees. An expression can access only the names in its scope."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules import operators
from workbench.rules.columns import ColumnResolver, TextColumn
from workbench.rules.definitions import (
    Expression,
    FunctionDefinition,
    PythonFunctions,
    call_python_function,
    measure_complexity,
    parse_definitions,
)
from workbench.rules.entries import RuleError, RuleSpan, RuleText
from workbench.rules.functions import BUILTIN_FUNCTIONS
from workbench.rules.syntax import NESTING_ERROR_MESSAGE, SyntaxNode
from workbench.rules.text_comparison_checks import check_ordering
from workbench.rules.values import (
    UNKNOWN,
    RuleValue,
    broadcast_value,
    fill_null_text,
    find_cast,
    get_value_kind,
    require_boolean,
    to_integer,
    to_scalar,
    to_text,
)
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

_BUILTINS_BY_FOLDED_NAME = {
    name.casefold(): function for name, function in BUILTIN_FUNCTIONS.items()
}


@dataclass(frozen=True)
class Scope:
    """The columns, functions and parameters that names in an expression resolve to."""

    columns: ColumnResolver
    definitions: Mapping[str, FunctionDefinition]
    functions: PythonFunctions
    parameters: Mapping[str, RuleValue | TextColumn] = field(default_factory=dict)

    @classmethod
    def from_definitions(
        cls, columns: ColumnResolver, definitions: RuleText, functions: PythonFunctions | None
    ) -> Scope:
        """Return a scope after type-checking all `definitions`, including unused ones."""
        functions = functions or {}
        if not isinstance(functions, Mapping) or not all(map(callable, functions.values())):
            raise WorkbenchError(
                f"functions must map names to Python callables, not {functions!r}."
            )
        scope = cls(columns, parse_definitions(definitions), functions)
        for definition in scope.definitions.values():
            unknowns = dict.fromkeys(definition.parameters, UNKNOWN)
            replace(scope, parameters=unknowns).type_check(definition.body)
        return scope

    def type_check(self, expression: Expression) -> pa.Array:
        """Evaluate `expression` on zero rows, which raises every data-independent error."""
        measure_complexity(expression, self.definitions)
        return replace(self, columns=self.columns.without_rows()).evaluate(expression)

    def evaluate(self, expression: Expression) -> pa.Array:
        """Return the value of `expression` for each row. Null means unknown."""
        span, tree = expression
        try:
            return broadcast_value(
                _fill_nulls(_Evaluator(self, span).evaluate_node(tree)), len(self.columns)
            )
        except RecursionError:
            raise span.build_error(span.start + tree.offset, NESTING_ERROR_MESSAGE) from None


def _fill_nulls(value: RuleValue | TextColumn) -> RuleValue:
    return fill_null_text(value.texts) if isinstance(value, TextColumn) else value


def _keep_nulls(value: RuleValue | TextColumn) -> RuleValue:
    return value.texts if isinstance(value, TextColumn) else value


class _Evaluator:
    """Evaluates the nodes of one expression. `span` locates errors in the rule text."""

    def __init__(self, scope: Scope, span: RuleSpan) -> None:
        self.scope, self.span = scope, span

    def evaluate_node(self, node: SyntaxNode) -> RuleValue | TextColumn:
        try:
            return self._dispatch_node(node)
        except RuleError:
            raise
        except (WorkbenchError, pa.ArrowException, UnicodeError) as error:
            raise self.span.build_error(
                self.span.start + node.offset, str(error)
            ) from error.__cause__

    def _dispatch_node(self, node: SyntaxNode) -> RuleValue | TextColumn:
        # Calls and chains evaluate their own children, to recognise flags and to locate errors.
        if node.kind == "call":
            return self._evaluate_call(node)
        if node.kind == "chain":
            return self._evaluate_chain(node)
        match node.kind, [*map(self.evaluate_node, node.children)]:
            case "literal", []:
                return to_scalar(node.value)
            case "name", []:
                value = self.scope.parameters.get(node.value.casefold())
                return self.scope.columns.resolve_column(node.value) if value is None else value
            case "group", [operand]:
                return operand
            case "negation", [operand]:
                return pc.invert(require_boolean(_fill_nulls(operand), "NOT"))
            case "minus", [operand]:
                return operators.apply_binary_operator("-", to_scalar(0), _fill_nulls(operand))
            case "cast", [operand]:
                return find_cast(node.value)(_fill_nulls(operand))
            case "is_null", [operand]:
                return pc.is_null(_keep_nulls(operand))
            case "between", [operand, lower, upper]:
                check_ordering(operand, lower)
                check_ordering(operand, upper)
                return operators.evaluate_between(*map(_fill_nulls, (operand, lower, upper)))
            case "in", [operand, *items]:
                return operators.evaluate_in(_fill_nulls(operand), [*map(_fill_nulls, items)])
            case "slice", [operand, *bounds]:
                indices = [to_integer(_fill_nulls(bound)) for bound in bounds]
                return operators.slice_text(to_text(_fill_nulls(operand)), indices[0], indices[-1])
        raise AssertionError(f"Unexpected node kind {node.kind!r}.")

    def _evaluate_chain(self, node: SyntaxNode) -> RuleValue | TextColumn:
        left = self.evaluate_node(node.children[0])
        for (operator, offset), child in zip(node.value, node.children[1:], strict=True):
            right = self.evaluate_node(child)
            try:
                if operator in operators.ORDERING_OPERATORS:
                    check_ordering(left, right)
                left = operators.apply_binary_operator(
                    operator, _fill_nulls(left), _fill_nulls(right)
                )
            except WorkbenchError as error:
                raise self.span.build_error(self.span.start + offset, str(error)) from None
        return left

    def _evaluate_call(self, node: SyntaxNode) -> RuleValue | TextColumn:
        scope, name = self.scope, node.value.casefold()
        if name in scope.definitions:
            return self._call_definition(
                scope.definitions[name], [*map(self.evaluate_node, node.children)]
            )
        for function_name, function in scope.functions.items():
            if function_name.casefold() == name:
                arguments = [_keep_nulls(self.evaluate_node(child)) for child in node.children]
                if not len(scope.columns):
                    return pa.nulls(0)
                result = call_python_function(
                    function_name, function, arguments, scope.columns.frame.index
                )
                return to_text(result) if get_value_kind(result) == "text" else result
        if name == "allfieldsfilled":
            if node.children:
                raise WorkbenchError("AllFieldsFilled() takes no arguments.")
            return scope.columns.compute_all_filled_mask()
        if name in _BUILTINS_BY_FOLDED_NAME:
            return self._call_builtin(name, list(node.children))
        defined_names = [definition.name for definition in scope.definitions.values()]
        hint = format_suggestion(
            node.value, [*defined_names, *scope.functions, *BUILTIN_FUNCTIONS, "AllFieldsFilled"]
        )
        raise WorkbenchError(f"there is no function {node.value!r}. {hint}")

    def _call_builtin(self, name: str, nodes: list[SyntaxNode]) -> RuleValue:
        function, flags = _BUILTINS_BY_FOLDED_NAME[name], []
        while len(nodes) > function.min_argument_count and nodes[-1].kind == "name":
            if nodes[-1].value.upper() not in function.flags:
                break
            flags.append(nodes.pop().value)
        values = [*map(self.evaluate_node, nodes)]
        if name in ("min", "max"):
            check_ordering(*values)
        return function.call(
            [*map(_keep_nulls if name == "coalesce" else _fill_nulls, values)], flags
        )

    def _call_definition(
        self, definition: FunctionDefinition, values: list[RuleValue | TextColumn]
    ) -> RuleValue | TextColumn:
        if len(values) != len(definition.parameters):
            usage = f"{definition.name}({', '.join(definition.parameters)})"
            raise WorkbenchError(f"wrong number of arguments. Write {usage}.")
        parameters = {
            name: cast(_fill_nulls(value)) if cast else value
            for (name, cast), value in zip(definition.parameters.items(), values, strict=True)
        }
        span, tree = definition.body
        result = _Evaluator(replace(self.scope, parameters=parameters), span).evaluate_node(tree)
        return definition.return_cast(_fill_nulls(result)) if definition.return_cast else result
