import random
import warnings

import pandas as pd
import pytest

import workbench as wb
from tests.naive.rules import COMPARISONS, evaluate_expression, format_expression
from workbench.rules.entries import RuleError
from workbench.rules.functions import BUILTIN_FUNCTIONS

TEXTS = ["", " ", "7", "-2.5 ", "é;//", "a'b\\", "12a", "(["]
ROWS = [{"n": n, "s": s} for n in (None, -3, 0, 7) for s in (None, *TEXTS)]
TABLE = pd.DataFrame(ROWS).astype({"n": "Int64", "s": "str"})
PRODUCTIONS = {
    "boolean": [
        *[(operator, "boolean", "boolean") for operator in ("AND", "OR") * 3],
        *[(operator, kind, kind) for operator in COMPARISONS for kind in ("number", "text")],
        ("NOT", "boolean"),
        ("BETWEEN", "number", "number", "number"),
        ("IN", "number", "number", "position"),
        ("IN", "text", "text", "text"),
        ("StartsWith", "text", "text"),
    ],
    "number": [
        *[(operator, "number", "number") for operator in ("+", "-", "*", "/", "DIV", "%", "MIN")],
        ("(REAL)", "text"),
        ("(INTEGER)", "number"),
        ("ABS", "number"),
        ("StrLen", "text"),
        ("IF", "boolean", "number", "number"),
    ],
    "text": [
        ("+", "text", "text"),
        ("TRIM", "text"),
        ("OnlyDigits", "text"),
        ("slice", "text", "position", "position"),
        ("IF", "boolean", "text", "text"),
    ],
}
LEAVES = {
    "boolean": [("literal", True), ("literal", False)],
    "number": [("column", "n")] * 3 + [("literal", n) for n in (0, 2, 7, 2.5)],
    "text": [("column", "s")] * 6 + [("literal", text) for text in TEXTS],
    "position": [("literal", n) for n in range(5)],
}


def generate_tree(rng, kind, depth):
    if depth == 0 or kind not in PRODUCTIONS or rng.random() < 0.15:
        return rng.choice(LEAVES[kind])
    head, *kinds = rng.choice(PRODUCTIONS[kind])
    return (head, *(generate_tree(rng, child_kind, depth - 1) for child_kind in kinds))


@pytest.mark.parametrize("seed", range(4))
def test_generated_expressions_match_reference_implementation(seed):
    rng = random.Random(seed)
    trees = [generate_tree(rng, "boolean", 4) for _ in range(100)]
    validated = wb.validate(
        TABLE, "\n".join(f"C{n}: {format_expression(t)}" for n, t in enumerate(trees))
    )
    for row, (*_, violations, undecided) in zip(ROWS, validated.to_numpy(), strict=True):
        for n, tree in enumerate(trees):
            actual = None if f"C{n}" in undecided else f"C{n}" not in violations
            assert actual == evaluate_expression(tree, row), (format_expression(tree), row)


MIXED = pd.DataFrame(
    {
        "s": ["1", None, "x"],
        "n": pd.array([-(2**63), None, 2], "Int64"),
        "r": [float("inf"), float("nan"), 0.5],
        "b": [True, False, True],
        "d": pd.to_datetime(["2021-04-03", None, "1900-01-01"], utc=True),
        "o": [204, "C204", None],
        "l": [[1], [], None],
        "t": pd.to_timedelta([1, None, 3], "s"),
        "e": [None] * 3,
        "k": pd.Categorical([1, 2, None]),
    }
)
ATOMS = [*MIXED, "NULL", "TRUE", "0", "1", "-1", "2.5", "1e999", "9" * 19, "''", "'(.)'", "LEFT"]
TEMPLATES = [
    *[f"({{}} {operator} {{}})" for operator in [*COMPARISONS, *"+-*/%", "DIV", "AND", "OR"]],
    *[f"({kind}){{}}" for kind in ("REAL", "INTEGER", "UNSIGNED", "STRING", "BOOLEAN")],
    *[
        f"{name}({', '.join(['{}'] * (f.min_argument_count + extra_count))})"
        for name, f in BUILTIN_FUNCTIONS.items()
        for extra_count in (0, 0, 1)
    ],
    *["-{}", "(NOT {})", "{}[{}]", "{}[{}..{}]", "({} IN [{}, {}])", "({} BETWEEN {} AND {})"] * 3,
]


def generate_untyped_expression(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(ATOMS)
    return rng.choice(TEMPLATES).format(
        *(generate_untyped_expression(rng, depth - 1) for _ in range(4))
    )


def call_succeeds(call, *arguments):
    """Return True for a result and False for a deliberate `RuleError`. Raise on anything else."""
    try:
        with warnings.catch_warnings(action="error"):
            call(*arguments)
    except RuleError as error:
        assert not isinstance(error.__context__, (NotImplementedError, TypeError)), arguments[1]
        return False
    except Exception as error:
        raise AssertionError(arguments[1]) from error
    return True


def test_arbitrary_operand_types_give_result_or_rule_error():
    rng, validated = random.Random(0), wb.validate(MIXED, "A: FALSE")
    fixes = [
        f"A: {rng.choice([*MIXED])} := {generate_untyped_expression(rng, 2)}" for _ in range(500)
    ]
    assert 150 < sum(call_succeeds(wb.fix, validated, fix) for fix in fixes) < 500


def test_corrupted_rule_text_gives_result_or_rule_error():
    rng, outcomes = random.Random(0), []
    validated = wb.validate(TABLE, "A: n > 0")
    for _ in range(500):
        is_fix = rng.random() < 0.3
        text = ("NOT(A): s := " if is_fix else "A: ") + format_expression(
            generate_tree(rng, "boolean", 3)
        )
        position, inserted_text = (
            rng.randrange(len(text)),
            rng.choice([*"()[]'\"`;:\n\\.,=\0é٣\ud800", "", ".."]),
        )
        text = text[:position] + inserted_text + text[position + rng.randrange(3) :]
        outcomes.append(call_succeeds(wb.fix if is_fix else wb.validate, validated, text))
    assert 10 < sum(outcomes) < 490
