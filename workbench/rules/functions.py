"""The built-in functions."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules import locale_functions
from workbench.rules.operators import apply_binary_operator, coerce_to_common_type
from workbench.rules.regex import RegexPattern
from workbench.rules.values import (
    INTEGER,
    UNKNOWN,
    RuleValue,
    broadcast_arguments,
    get_value_kind,
    is_scalar,
    require_boolean,
    to_integer,
    to_number,
    to_scalar,
    to_text,
)
from workbench.standardize.mojibake import repair_mojibake
from workbench.standardize.patterns import compute_patterns
from workbench.utils.errors import WorkbenchError

MAX_FORMAT_WIDTH = 255
_SAMPLE_ROWS = 20_000
_MAX_ROUND_DECIMALS = 300


class BuiltinFunction(NamedTuple):
    """A built-in function, with the `usage` that error messages show.

    Each letter of `parameter_codes` specifies an argument of `implementation`: `s` is text without
    nulls, `x` any value, `T` a text literal and `N` an integer literal. Arguments after `|` are
    optional, and `+` repeats the last. `flags` are words that may follow the arguments, and are
    passed as keyword arguments.
    """

    usage: str
    parameter_codes: str
    implementation: Callable[..., RuleValue]
    flags: tuple[str, ...] = ()

    @property
    def min_argument_count(self) -> int:
        return len(re.split(r"[|+]", self.parameter_codes)[0])

    def call(self, values: Sequence[RuleValue], flags: Sequence[str]) -> RuleValue:
        codes = re.sub(r"[|+]", "", self.parameter_codes)
        if "+" in self.parameter_codes:
            codes = codes.ljust(len(values), codes[-1])
        if not self.min_argument_count <= len(values) <= len(codes):
            raise WorkbenchError(f"wrong number of arguments. Write {self.usage}.")
        arguments = [self._convert_argument(*pair) for pair in zip(codes, values, strict=False)]
        if any(argument is None for argument in arguments):
            return UNKNOWN
        return self.implementation(*arguments, **{flag.lower(): True for flag in flags})

    def _convert_argument(self, code: str, value: RuleValue) -> Any:
        if code == "x":
            return value
        if code == "s":
            text = to_text(value)
            return pc.coalesce(text, to_scalar("")) if is_scalar(text) else text.fill_null("")
        if not is_scalar(value):
            raise WorkbenchError(
                f"patterns and options must be literals, not columns. Write {self.usage}."
            )
        return (to_text if code == "T" else to_integer)(value).as_py()


def _wrap_distinct_values(
    apply_pattern: Callable[[pa.Array], pa.Array],
) -> Callable[..., RuleValue]:
    """Wrap `apply_pattern` to run once per distinct text if the column has many duplicates."""

    def apply_to_distinct(texts: pa.Array) -> pa.Array:
        sample = texts[:_SAMPLE_ROWS]
        if len(texts) <= _SAMPLE_ROWS or len(sample.unique()) * 3 > len(sample) * 2:
            return apply_pattern(texts)
        encoded = texts.dictionary_encode()
        return apply_pattern(encoded.dictionary).take(encoded.indices)

    return broadcast_arguments(apply_to_distinct)


def _build_regex_remover(pattern: str) -> Callable[..., RuleValue]:
    return _wrap_distinct_values(
        partial(pc.replace_substring_regex, pattern=pattern, replacement="")
    )


def _build_regex_test(pattern: str) -> Callable[..., RuleValue]:
    return _wrap_distinct_values(partial(pc.match_substring_regex, pattern=pattern))


def _evaluate_regexfind(
    source: str, text: RuleValue, group: int | None = None, nocase: bool = False
) -> RuleValue:
    pattern = RegexPattern(source, nocase)
    apply_pattern = (
        pattern.has_match if group is None else partial(pattern.extract_group, group_index=group)
    )
    return _wrap_distinct_values(apply_pattern)(text)


def _evaluate_regexreplace(
    source: str, text: RuleValue, replacement: str, nocase: bool = False
) -> RuleValue:
    return broadcast_arguments(
        partial(RegexPattern(source, nocase).replace, replacement=replacement)
    )(text)


def _evaluate_intformat(number: RuleValue, width: int, mode: int) -> RuleValue:
    if width > MAX_FORMAT_WIDTH or mode not in (0, 1):
        raise WorkbenchError(
            f"the width is at most {MAX_FORMAT_WIDTH}; the mode is 1 (zeros) or 0."
        )
    pad = pc.utf8_zero_fill if mode else pc.utf8_lpad
    return pad(to_text(to_integer(number)), max(width, 0))


def _trim_text(text: RuleValue, **sides: bool) -> RuleValue:
    if "all" in sides:
        return pc.replace_substring(text, " ", "")
    if "left" in sides:
        return (pc.ascii_trim if "right" in sides else pc.ascii_ltrim)(text, " ")
    return pc.ascii_rtrim(text, " ")


def _build_affix_test(
    column_test: Callable[..., RuleValue], cell_test: Callable[..., bool]
) -> Callable[..., RuleValue]:
    @broadcast_arguments
    def test_rowwise(texts: pa.Array, affixes: pa.Array) -> pa.Array:
        return pa.array(
            map(cell_test, texts.to_pylist(), affixes.to_pylist(), strict=True), pa.bool_()
        )

    def test_affix(text: RuleValue, affix: RuleValue) -> RuleValue:
        return column_test(text, affix.as_py()) if is_scalar(affix) else test_rowwise(text, affix)

    return test_affix


def _unify_types(values: Sequence[RuleValue]) -> list[RuleValue]:
    """Cast `values` to a common type, falling back to text, which is lossless."""
    if "text" in map(get_value_kind, values):
        return [to_text(value) for value in values]
    types = {value.type for value in values} - {pa.null()}
    if len(types) > 1:
        return coerce_to_common_type(values)
    return [value.cast(next(iter(types), pa.null())) for value in values]


def _evaluate_if(condition: RuleValue, then: RuleValue, otherwise: RuleValue) -> RuleValue:
    is_true = pc.coalesce(require_boolean(condition, "IF"), to_scalar(False))
    return pc.if_else(is_true, *_unify_types([then, otherwise]))


def _build_extremum(reduce_values: Callable[..., RuleValue]) -> Callable[..., RuleValue]:
    def compute_extremum(*values: RuleValue) -> RuleValue:
        kinds = set(map(get_value_kind, values))
        if "boolean" in kinds:
            raise WorkbenchError("booleans have no least or greatest. Use AND or OR.")
        return (
            UNKNOWN
            if "null" in kinds
            else reduce_values(*coerce_to_common_type(values), skip_nulls=False)
        )

    return compute_extremum


def _evaluate_abs(value: RuleValue) -> RuleValue:
    number = to_number(value)
    return _evaluate_if(
        apply_binary_operator("<", number, to_scalar(0)),
        apply_binary_operator("-", to_scalar(0), number),
        number,
    )


def _evaluate_round(value: RuleValue, decimals: int = 0) -> RuleValue:
    number, decimals = (
        to_number(value),
        max(min(decimals, _MAX_ROUND_DECIMALS), -_MAX_ROUND_DECIMALS),
    )
    if number.type == INTEGER and decimals >= 0:
        return number

    @broadcast_arguments
    def round_numbers(numbers: pa.Array) -> pa.Array:
        reals = numbers.cast(pa.float64(), safe=False).to_numpy(False)
        multiplier, divisor = 10.0 ** max(decimals, 0), 10.0 ** max(-decimals, 0)
        with np.errstate(over="ignore"):
            scaled = np.abs(reals) * multiplier / divisor
            # nextafter rounds up a tie that a binary float stores slightly low, such as 2.675.
            rounded = np.copysign(np.floor(np.nextafter(scaled, np.inf) + 0.5), reals)
            return pa.array(
                np.where(scaled < 2**50, rounded * divisor / multiplier, reals), from_pandas=True
            )

    return round_numbers(number)


_NOCASE = ("NOCASE",)
_FUNCTIONS = [
    BuiltinFunction("OnlyDigits(s)", "s", _build_regex_remover("[^0-9]+")),
    BuiltinFunction("OnlyChars(s)", "s", _build_regex_remover(r"[^\pL\pM]+")),
    BuiltinFunction("WithoutPunct(s)", "s", _build_regex_remover(r"\pP+")),
    BuiltinFunction("Patternize(s)", "s", broadcast_arguments(compute_patterns)),
    BuiltinFunction("StrLen(s)", "s", pc.utf8_length),
    BuiltinFunction("LENGTH(s)", "s", pc.utf8_length),
    BuiltinFunction("IsOnlyDigits(s)", "s", pc.ascii_is_decimal),
    BuiltinFunction("IsOnlyUppercase(s)", "s", _build_regex_test(r"^\p{Lu}+$")),
    BuiltinFunction("IsOnlyLowercase(s)", "s", _build_regex_test(r"^\p{Ll}+$")),
    BuiltinFunction("IsDecimalNumber(s)", "s", _build_regex_test(r"^-?(\d+\.?\d*|\.\d+)$")),
    BuiltinFunction(
        "REGEXFIND('^pattern$', s [, group] [, NOCASE])", "Ts|N", _evaluate_regexfind, _NOCASE
    ),
    BuiltinFunction(
        "REGEXREPLACE('pattern', s, 'new' [, NOCASE])", "TsT", _evaluate_regexreplace, _NOCASE
    ),
    BuiltinFunction("INTFORMAT(n, width, mode)", "xNN", _evaluate_intformat),
    BuiltinFunction(
        "TRIM(s [, LEFT] [, RIGHT] [, ALL])", "s", _trim_text, ("LEFT", "RIGHT", "ALL")
    ),
    BuiltinFunction("IF(condition, a, b)", "xxx", _evaluate_if),
    BuiltinFunction("COALESCE(a, ...)", "x+", lambda *values: pc.coalesce(*_unify_types(values))),
    BuiltinFunction("ABS(x)", "x", _evaluate_abs),
    BuiltinFunction("ROUND(x [, places])", "x|N", _evaluate_round),
    BuiltinFunction("MIN(a, ...)", "x+", _build_extremum(pc.min_element_wise)),
    BuiltinFunction("MAX(a, ...)", "x+", _build_extremum(pc.max_element_wise)),
    BuiltinFunction("Upper(s)", "s", pc.utf8_upper),
    BuiltinFunction("Lower(s)", "s", pc.utf8_lower),
    BuiltinFunction("StartsWith(s, t)", "ss", _build_affix_test(pc.starts_with, str.startswith)),
    BuiltinFunction("EndsWith(s, t)", "ss", _build_affix_test(pc.ends_with, str.endswith)),
    BuiltinFunction("IsoDate(s [, 'dmy' or 'mdy'])", "s|T", locale_functions.to_iso_date),
    BuiltinFunction(
        "SpreadsheetDate(n)", "x", broadcast_arguments(locale_functions.parse_spreadsheet_date)
    ),
    BuiltinFunction("LocalNumber(s [, '.' or ','])", "s|T", locale_functions.parse_local_number),
    BuiltinFunction("Repaired(s)", "s", broadcast_arguments(repair_mojibake)),
]

BUILTIN_FUNCTIONS = {function.usage.partition("(")[0]: function for function in _FUNCTIONS}
BUILTIN_FUNCTIONS |= {
    "Std.Str.ToUpperCase": BUILTIN_FUNCTIONS["Upper"],
    "Std.Str.ToLowerCase": BUILTIN_FUNCTIONS["Lower"],
    "Std.Str.StartsWith": BUILTIN_FUNCTIONS["StartsWith"],
    "Std.Str.EndsWith": BUILTIN_FUNCTIONS["EndsWith"],
}
