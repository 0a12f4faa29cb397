"""Reference row-wise evaluator of rule expressions given as nested tuples. None is unknown."""

import math
import operator

COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
PRECEDENCE = {"OR": 1, "AND": 2, "NOT": 3, **dict.fromkeys([*COMPARISONS, "BETWEEN", "IN"], 4)}
PRECEDENCE |= {"+": 5, "-": 5, "*": 6, "/": 6, "DIV": 6, "%": 6, "(REAL)": 7, "(INTEGER)": 7}


def format_expression(tree, min_precedence=0):
    """Return the rule text of `tree`, with only the parentheses that precedence requires."""
    node_type, *operands = tree
    precedence = PRECEDENCE.get(node_type, 9)
    if node_type == "column":
        return operands[0]
    if node_type == "literal" and isinstance(operands[0], str):
        return "'" + operands[0].replace("\\", "\\\\").replace("'", "\\'") + "'"
    if node_type == "literal":
        return str(operands[0])
    if node_type == "slice":
        first, last = map(format_expression, operands[1:])
        return f"{format_expression(operands[0], 8)}[{first}..{last}]"
    if node_type == "BETWEEN":
        text = "{} BETWEEN {} AND {}".format(*(format_expression(node, 5) for node in operands))
    elif node_type == "IN":
        items = ", ".join(map(format_expression, operands[1:]))
        text = f"{format_expression(operands[0], 5)} IN [{items}]"
    elif node_type not in PRECEDENCE:
        text = f"{node_type}({', '.join(map(format_expression, operands))})"
    elif len(operands) == 1:
        text = f"{node_type} {format_expression(operands[0], precedence)}"
    else:
        left = format_expression(operands[0], precedence + (precedence == 4))
        text = f"{left} {node_type} {format_expression(operands[1], precedence + 1)}"
    return f"({text})" if precedence < min_precedence else text


def evaluate_expression(tree, row):
    node_type, *operands = tree
    if node_type == "literal":
        return operands[0]
    if node_type == "column":
        return "" if operands[0] == "s" and row["s"] is None else row[operands[0]]
    return _apply_operator(node_type, *(evaluate_expression(operand, row) for operand in operands))


def _apply_operator(node_type, *values):
    if node_type in ("AND", "OR"):
        dominant_value = node_type == "OR"
        return (
            dominant_value
            if dominant_value in values
            else None
            if None in values
            else not dominant_value
        )
    if node_type == "BETWEEN":
        return _apply_operator(
            "AND", _apply_operator(">=", *values[:2]), _apply_operator("<=", values[0], values[2])
        )
    if node_type == "IN":
        return _apply_operator(
            "OR", *(_apply_operator("=", values[0], item) for item in values[1:])
        )
    if node_type == "IF":
        return values[1] if values[0] else values[2]
    if None in values:
        return None
    if node_type in COMPARISONS:
        return COMPARISONS[node_type](
            *(value.rstrip(" ") if isinstance(value, str) else value for value in values)
        )
    if node_type in ("/", "DIV", "%") and values[1] == 0:
        return None
    return _STRICT_OPERATORS[node_type](*values)


def _parse_float(text):
    try:
        return float(text)
    except ValueError:
        return None


_STRICT_OPERATORS = {
    "NOT": operator.not_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "DIV": lambda left, right: math.trunc(left / right),
    "%": math.fmod,
    "(REAL)": _parse_float,
    "(INTEGER)": math.trunc,
    "ABS": abs,
    "MIN": min,
    "StrLen": len,
    "TRIM": lambda text: text.rstrip(" "),
    "OnlyDigits": lambda text: "".join(filter("0123456789".__contains__, text)),
    "StartsWith": str.startswith,
    "slice": lambda text, first, last: text[max(first - 1, 0) : last],
}
