import datetime as dt
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb
from workbench.rules.columns import ColumnResolver
from workbench.rules.definitions import Expression
from workbench.rules.entries import RuleError, split_entries
from workbench.rules.evaluate import Scope
from workbench.rules.syntax import parse_span

ROW = pd.DataFrame(
    {
        "s": ["abcdef"],
        "none": pd.array([None], "str"),
        "n": pd.array([None], "Int64"),
        "nine": ["9"],
        "long": ["41000000000000001"],
        "Site name": ["x"],
        "tick`": ["y"],
        "div": [7],
        "day": pd.to_datetime(["2021-04-03"]),
        "zoned": pd.to_datetime(["2021-04-03 23:30"]).tz_localize("America/New_York"),
        "date": [dt.date(2021, 4, 3)],
        "price": [Decimal("2.50")],
        "small": pd.array([0.1], "float32"),
        "big": pd.array([2**64 - 1], "uint64"),
        "kind": pd.Categorical(["a"]),
        "pos": [{"x": 1, "in": {"Y": "deep"}}],
        "tags": [[9, 8]],
        0: ["zero"],
    }
)


def evaluate_expression(text, table=ROW, definitions="", functions=None):
    (span,) = split_entries(text, "rules")
    expression = Expression(span, parse_span(span, "expression"))
    scope = Scope.from_definitions(ColumnResolver(table), definitions, functions)
    scope.type_check(expression)
    return scope.evaluate(expression).to_pylist()[0]


TEXT_FUNCTION_CASES = [
    ("OnlyDigits({})", "(503) 555-0142", "5035550142"),
    ("OnlyChars({})", "Zoë O'Neil 3", "ZoëONeil"),
    ("OnlyChars({})", "青葉 हिन्दी 3", "青葉हिन्दी"),
    ("WithoutPunct({})", "St. Mary's, $5+", "St Marys $5+"),
    ("Patternize({})", "Ab-10.5", "Aa-99.9"),
    ("Patternize({})", " É ", " A "),
    ("StrLen({})", "Zoë", 3),
    ("length({})", "a ", 2),
    ("IsOnlyDigits({})", "007", True),
    *[("IsOnlyDigits({})", text, False) for text in ["-7", "", "٣"]],
    ("IsOnlyUppercase({})", "ÉA", True),
    *[("IsOnlyUppercase({})", text, False) for text in ["A B", "A1", ""]],
    ("IsOnlyLowercase({})", "éa", True),
    *[("IsDecimalNumber({})", text, True) for text in ["-3.5", "3.", ".5"]],
    *[("IsDecimalNumber({})", t, False) for t in ["+3", "1e3", "12abc", "abc.5", "", "3\n"]],
    (r"REGEXFIND('\d', {})", "a1", True),
    (r"REGEXFIND('\\d', {})", "a1", True),
    ("REGEXFIND('[[:digit:]]', {})", "a1", True),
    ("REGEXFIND('A', {})", "a1", False),
    ("REGEXFIND('A', {}, nocase)", "a1", True),
    (r"REGEXFIND('(\d+)-', {}, 1)", "x12-3", "12"),
    (r"REGEXFIND('(\d+)-', {}, 0)", "x12-3", "12-"),
    (r"REGEXFIND('[(](?:a)(b)\((?P<n>C)', {}, 2, NOCASE)", "(ab(c", "c"),
    (r"REGEXFIND('(\d+)-', {}, 1)", "none", ""),
    (r"REGEXREPLACE('(\d)-', {}, '$1')", "1-2-3", "123"),
    (r"REGEXREPLACE('^A', {}, '$$\1${{0}}', NOCASE)", "aa", r"$\1aa"),
    ("TRIM({})", " a b ", " a b"),
    ("TRIM({}, LEFT)", " a b ", "a b "),
    ("TRIM({}, LEFT, RIGHT)", " a b ", "a b"),
    ("TRIM({}, ALL)", " a b ", "ab"),
    ("Std.Str.ToUpperCase({})", "é", "É"),
    ("Lower({})", "É", "é"),
    ("StartsWith({}, 'ab')", "abc", True),
    ("Std.Str.EndsWith('abc', {})", "bc", True),
    *[("(REAL){}", text, None) for text in ["12abc", "", "inf", "nan", "1e999", "1,200"]],
    ("(REAL8){}", " +2.5e1 ", 25),
    ("(DECIMAL9_2){}", "3.", 3),
    ("(INTEGER){}", "-7.9", -7),
    ("(INTEGER){}", "41000000000000001", 41000000000000001),
    ("(INTEGER){}", "9" * 19, None),
    ("(UNSIGNED){}", "-1", None),
    ("(BOOLEAN){}", "0", True),
    ("(BOOLEAN){}", " ", False),
    ("{}[2]", "aéc", "é"),
    ("{}[1..3]", "abcdef", "abc"),
    ("{}[4..]", "abcdef", "def"),
    ("{}[..3]", "ab", "ab"),
    ("{}[9]", "ab", ""),
    ("{}[3..2]", "abc", ""),
    ("{0}[LENGTH({0}) - 1..]", "abc", "bc"),
    ("{} = 'a'", "a  ", True),
    ("{} = 'a'", "A", False),
    ("{} IN ['a ', 'b']", "a", True),
    ("{} NOT IN [1, 2.5]", "2.50", False),
    ("{} IN [1, 2]", "x", None),
    ("{} > '10'", "9", True),
    ("{} > 10", "9", False),
    ("{} BETWEEN 1 AND 9", "9", True),
    ("IsoDate({})", "25/04/2021", "2021-04-25"),
    ("IsoDate({}, 'dmy')", "03/04/2021", "2021-04-03"),
    ("IsoDate({})", "soon", None),
    ("SpreadsheetDate({})", "45000", "2023-03-15"),
    ("SpreadsheetDate({})", "x", None),
    ("LocalNumber({})", "1.234,5", 1234.5),
    ("Repaired({})", "MuÃ±oz", "Muñoz"),
]


@pytest.mark.parametrize(("template", "text", "expected"), TEXT_FUNCTION_CASES)
def test_literal_and_column_arguments_give_equal_results(template, text, expected):
    quoted = "'" + text.replace("'", r"\'") + "'"
    assert evaluate_expression(template.format(quoted)) == expected
    assert evaluate_expression(template.format("c"), pd.DataFrame({"c": [text]})) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 4", 3),
        ("7 / 2", 3.5),
        ("-7 DIV 2", -3),
        ("-7 % 2", -1),
        ("7.5 % -2", 1.5),
        ("1 / 0", None),
        ("div DIV 0", None),
        ("div % 0", None),
        ("9223372036854775807 + 1", 2.0**63),
        ("'a' + \"b\" + U8'c' + u'd'", "abcd"),
        (r"'\\' + '\'' + '\d'", "\\'\\d"),
        ("'a;b // c'", "a;b // c"),
        ("nine + 1", 10),
        ("StrLen(1001)", 4),
        ("INTFORMAT(1001, 5, 1)", "01001"),
        ("INTFORMAT(1001, 5, 0)", " 1001"),
        ("INTFORMAT(1001, 2, 1)", "1001"),
        ("INTFORMAT(-5, 4, 1)", "-005"),
        ("INTFORMAT(n, 5, 1)", None),
        ("INTFORMAT(n, 5, 1) = ''", None),
        ("ROUND(2.5)", 3),
        ("ROUND(-2.5)", -3),
        ("ROUND(2.675, 2)", 2.68),
        ("ROUND(1250, -2)", 1300),
        ("ABS(-2)", 2),
        ("MIN(3, div, 2.5)", 2.5),
        ("MAX(nine, 10)", 10),
        ("MAX(n, 1)", None),
        ("IF(n > 1, 'a', 'b')", "b"),
        ("IF(TRUE, NULL, 1)", None),
        ("COALESCE(n, NULL, 4)", 4),
        ("COALESCE(none, s)", "abcdef"),
        ("(STRING)7.0 + (STRING)TRUE + (STRING)day + (STRING)price", "7true2021-04-032.5"),
        ("(BOOLEAN)0", False),
        ("none = ''", True),
        ("none IS NULL AND n IS NULL AND s IS NOT NULL", True),
        ("StrLen(n)", 0),
        ("n + 1 > 0", None),
        ("FALSE AND n > 0", False),
        ("TRUE OR n > 0", True),
        ("NOT n > 0", None),
        ("not false and false", False),
        ("TRUE OR TRUE AND FALSE", True),
        ("1 == 1 AND 1 <> 2 AND 1 != 2", True),
        ("div NOT BETWEEN 1 AND 6 AND TRUE", True),
        ("div IN [1, NULL]", None),
        ("div IN []", False),
        ("long = 41000000000000001 AND long <> 41000000000000002", True),
        ("long IN [41000000000000002]", False),
        ("day = '2021-04-03' AND date = day AND date < '2021-04-03 10:00'", True),
        ("zoned < '2021-04-04'", True),
        ("day > 'soon'", None),
        ("day < '9999-12-31'", True),
        ("price = 2.5 AND small = 0.1 AND big > 0 AND kind = 'a'", True),
        ("`Site name` + `tick``` + S[1] + `0`", "xyazero"),
        ("pos.x = 1 AND POS.in.y = 'deep'", True),
        ("Patternize(tags)", "9, 9"),
        ("(" * 100 + "1" + ")" * 100, 1),
        ("NOT(" * 100 + "TRUE" + ")" * 100, True),
        ("ABS(1 + " * 100 + "0" + ")" * 100, 100),
        (" OR ".join(["div = 1"] * 500), False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_expression_evaluates_to_expected_value(text, expected):
    assert evaluate_expression(text) == expected


def test_definitions_cast_their_parameters_and_use_earlier_ones():
    definitions = "IsLocal(STRING z) := z[1..3] = '973'; BOOLEAN Far(z) := NOT islocal(z)"
    assert evaluate_expression("IsLocal(97301)", definitions=definitions) is True
    assert evaluate_expression("Far(s)", definitions=definitions) is True
    assert evaluate_expression("Gone(none)", definitions="Gone(x) := x IS NULL") is True
    assert evaluate_expression("Has('^a')", definitions="Has(p) := REGEXFIND(p, s)") is True


@pytest.mark.parametrize(
    "function", [lambda x: x.str.upper(), lambda x: ["ABCDEF"], lambda x: pa.array(["ABCDEF"])]
)
def test_python_functions_take_and_return_columns(function):
    assert evaluate_expression("shout(s) + '!'", functions={"Shout": function}) == "ABCDEF!"


@pytest.mark.parametrize(
    ("rules", "column", "message"),
    [
        ("A: nien = 1", 4, "Did you mean 'nine'"),
        ("A: pos.z = 1", 4, "Did you mean 'pos.x'"),
        ("A: StrLn(s) = 1", 4, "Did you mean 'StrLen'"),
        ("A: StrLen(s, s) = 1", 4, "Write StrLen"),
        ("A: StrLen(s)", 4, "needs a boolean"),
        ("A: s AND TRUE", 6, "needs a boolean"),
        ("A: s = TRUE", 6, "cannot be compared"),
        ("A: nine < long", 9, "(REAL)"),
        ("A: nine BETWEEN long AND long", 4, "(REAL)"),
        ("A: s = 'x", 8, "never closed"),
        ("A: (s = 'x'", 4, "never closed"),
        ("A: s = 1)", 9, "closes nothing"),
        ("A: s =", 7, "stops too soon"),
        ("A:", 3, "stops too soon"),
        ("A: 1 < 2 < 3", 10, "not expected"),
        ("A: s = 1 && TRUE", 10, "Write AND"),
        ("A: s IN ('a')", 9, "square brackets"),
        ("A: Site name = ''", 9, "backticks"),
        ("s = 1", 1, "name: expression"),
        *[(f"{name}: TRUE", 1, "cannot name") for name in ["1a", "a b", "AND", "not", "", "_a"]],
        ("A: REGEXFIND(s, s)", 4, "literals"),
        (r"A: REGEXFIND('(a)\1', s)", 4, "back-references"),
        ("A: REGEXFIND('a(?=b)', s)", 4, "look-around"),
        ("A: REGEXFIND('[a', s)", 4, "not valid"),
        ("A: REGEXFIND('a', s, 1) = ''", 4, "no group 1"),
        ("A: INTFORMAT(1, 999999999, 1) = ''", 4, "at most"),
        ("A: IsoDate('03/04/2021') = ''", 4, "'dmy' or 'mdy'"),
        ("A: __import__('os')", 4, "no function"),
        ("A: s.__class__ = ''", 4, "no column"),
        ("A: eval('1')", 4, "no function"),
        ("A: " + "(" * 101 + "TRUE" + ")" * 101, 105, "100 levels"),
        ("A: " + "NOT " * 5000 + "TRUE", 4, "100 levels"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_report_source_location(rules, column, message):
    with pytest.raises(RuleError) as caught:
        wb.validate(ROW, "Fine: TRUE // a comment\n\n" + rules)
    error = caught.value
    assert (error.source, error.entry, error.line, error.column) == ("rules", 2, 3, column)
    assert message in str(error)


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        ("F(x) := F(x)", "not itself"),
        ("F(x) := G(x); G(x) := x", "not itself or a later"),
        ("F(x) := x; f(y) := y", "twice"),
        ("F(x, X) := x", "same name"),
        ("F(STRNG x) := x", "Did you mean 'STRING'"),
        ("F(x) := nien", "Did you mean 'nine'"),
        ("F(x) = x", "has the form"),
        ("F0(x) := x;" + "".join(f"F{n + 1}(x) := F{n}(x) + F{n}(x);" for n in range(40)), "steps"),
    ],
    ids=lambda value: value[:30],
)
def test_invalid_unused_definition_raises(definitions, message):
    with pytest.raises(RuleError, match=message):
        wb.validate(ROW, "A: TRUE", definitions=definitions)


@pytest.mark.parametrize("doubling_expression", ["x + x", "REGEXREPLACE('.', x, '$0$0')"])
def test_exponential_text_growth_raises(doubling_expression, monkeypatch):
    monkeypatch.setattr("workbench.rules.values.MAX_TEXT_BYTES", 10_000)
    with pytest.raises(RuleError, match="bytes of text"):
        evaluate_expression(
            "Twice(" * 60 + "s" + ")" * 60, definitions=f"Twice(x) := {doubling_expression}"
        )


def test_regex_has_no_catastrophic_backtracking():
    assert (
        evaluate_expression("REGEXFIND('^(a+)+$', c)", pd.DataFrame({"c": ["a" * 5000 + "!"]}))
        is False
    )


def test_distinct_value_optimization_preserves_results():
    table = pd.DataFrame({"c": ["a1", "b", None] * 10_000})
    counts = wb.validate(table, r"A: REGEXFIND('\d', c)")["validation_results.num_violations"]
    assert counts.tolist() == [0, 1, 1] * 10_000
