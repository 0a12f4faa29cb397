"""Parsing of monetary amounts and quantities into exact decimals, with their currencies."""

from decimal import Context, Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.numbers import PLAIN_NUMBER_PATTERN, parse_numbers
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.standardize.words import replace_values

MAX_SCALE = 18  # Digits after the decimal separator. Further digits are truncated.
MAX_MAGNITUDE = 1e19
AMOUNT_TYPE = pa.decimal128(38, MAX_SCALE)

_CURRENCY_CODES = (
    "aed ars aud bdt bgn brl cad chf clp cny cop czk dkk egp eur gbp ghs hkd huf idr ils inr isk "
    "jpy kes krw kwd mad mxn myr ngn nok nzd pen php pkr pln qar rmb ron rsd rub sar sek sgd thb "
    "try twd tzs uah ugx usd vnd zar"
)
_CURRENCY_ALIASES = {
    "$": "usd", "us$": "usd", "€": "eur", "euro": "eur", "euros": "eur", "£": "gbp", "₹": "inr",
    "rs": "inr", "¥": "jpy", "￥": "jpy", "円": "jpy", "元": "cny", "rmb": "cny", "r$": "brl",
    "a$": "aud", "au$": "aud", "c$": "cad", "ca$": "cad", "nz$": "nzd", "hk$": "hkd", "s$": "sgd",
    "zł": "pln", "kč": "czk", "ft": "huf", "fr": "chf", "sfr": "chf", "₽": "rub", "руб": "rub",
    "₩": "krw", "₺": "try", "₪": "ils", "lei": "ron",
}  # fmt: skip
_CURRENCY_WORDS = [*_CURRENCY_CODES.split(), "kr", *filter(str.isalpha, _CURRENCY_ALIASES)]
_CURRENCY = rf"[a-z]{{0,2}}\p{{Sc}}|{'|'.join(sorted(_CURRENCY_WORDS, key=len, reverse=True))}"
# One currency, before or after the digits. The groups are the text around it.
_LEADING_CURRENCY = rf"^([-+−(]?) ?(?:{_CURRENCY})(?:\.? |\.(\d+[.,]\d)|)"
_TRAILING_CURRENCY = rf" ?(?:{_CURRENCY})\.?([-)]?)$"
_NOTATION_REWRITES = (
    (r"^([-+−(]) | ([-)])$", r"\1\2"),
    (r"(\d[.,])-{1,2}$|(\d\.)$", r"\1\200"),  # `12,-` and `12.` are whole amounts.
)
_CREDIT_SUFFIX, _SIDE_SUFFIX = r"[^a-z]cr\.?$", r"([^a-z ]) ?[cd]r\.?$"


class ParsedAmounts(NamedTuple):
    """A column read as amounts. Every array has an item for each value."""

    amounts: pa.Array  # Of `AMOUNT_TYPE`; null for a value that is not an amount.
    numbers: np.ndarray  # float64, for ordering. It includes percentages and any magnitude.
    currencies: pa.Array  # A lower-case ISO code or symbol; "" if the value has none.
    decimal: str  # "." or ","
    is_ambiguous: np.ndarray  # Depends on `decimal`, which the column does not determine.


def parse_amounts(values: pa.Array, decimal: str | None = None) -> ParsedAmounts:
    """Parse distinct `values` such as `$1,200.50`, `1.200,50 EUR`, `(45.00)` and `45.00 CR`.

    `decimal` applies to the values that are valid with either separator, such as `1,200`. Without
    it, it is inferred as in `parse_numbers`. Percentages are amounts only if most values are.
    """
    texts = pc.utf8_trim_whitespace(values.cast(TEXT_TYPE)).fill_null("")
    is_decorated = ~_match_pattern(texts, r"^-?[\d.,]*\d$")
    numerals, currencies, is_credit = _strip_notation(texts.filter(is_decorated))
    texts = pc.replace_with_mask(texts, is_decorated, numerals)
    no_currency = pa.repeat(pa.scalar("", TEXT_TYPE), len(texts))

    parsed = parse_numbers(texts, decimal=decimal)
    numbers, has_comma = parsed.numbers, np.full(len(texts), parsed.decimal == ",")
    unparsed = np.flatnonzero(np.isnan(numbers))
    other_decimal = "." if parsed.decimal == "," else ","
    numbers[unparsed] = parse_numbers(texts.take(unparsed), decimal=other_decimal).numbers
    has_comma[unparsed] ^= True
    numbers[np.flatnonzero(is_decorated)[is_credit]] *= -1

    is_valid = (np.abs(numbers) < MAX_MAGNITUDE) & ~_match_pattern(texts, r"\p{Sc}|[a-df-z]")
    is_percentage = _match_pattern(texts, "%")
    is_valid &= is_percentage == (2 * (is_percentage & is_valid).sum() > is_valid.sum())
    return ParsedAmounts(
        _to_decimals(pc.if_else(is_valid, texts, None), has_comma, numbers < 0),
        numbers,
        pc.replace_with_mask(no_currency, is_decorated, currencies),
        parsed.decimal,
        parsed.is_decimal_dependent & parsed.is_ambiguous & is_valid,
    )


def _strip_notation(texts: pa.Array) -> tuple[pa.Array, pa.Array, np.ndarray]:
    """Return `texts` without currency and credit marks, their currencies, and the credit mask."""
    texts = pc.replace_substring_regex(pc.utf8_lower(texts), r"[\s\pZ]+", " ")
    is_credit = _match_pattern(texts, _CREDIT_SUFFIX)
    texts = pc.replace_substring_regex(texts, _SIDE_SUFFIX, r"\1")
    # In `$12 CAD`, the code qualifies the symbol.
    symbols = pc.extract_regex(texts, rf"^(?:.*[^\pL])?(?P<currency>{_CURRENCY})(?:\PL|$)")
    currencies = replace_values(pc.struct_field(symbols, 0).fill_null(""), _CURRENCY_ALIASES)
    texts = pc.replace_substring_regex(texts, _LEADING_CURRENCY, r"\1\2")
    texts = pc.replace_substring_regex(texts, _TRAILING_CURRENCY, r"\1")
    for pattern, replacement in _NOTATION_REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts, currencies, is_credit


def _to_decimals(texts: pa.Array, has_comma: np.ndarray, is_negative: np.ndarray) -> pa.Array:
    """Convert valid numerals or nulls to `AMOUNT_TYPE`, without a binary floating-point step."""
    has_exponent = _match_pattern(texts, "e") & _match_pattern(texts, PLAIN_NUMBER_PATTERN)
    context, quantum = Context(prec=AMOUNT_TYPE.precision), Decimal(1).scaleb(-MAX_SCALE)
    expanded = [
        format(Decimal(text).quantize(quantum, context=context), "f")
        for text in texts.filter(has_exponent).to_pylist()
    ]
    comma_texts = pc.replace_substring(texts.filter(has_comma), ".", "")
    texts = pc.replace_with_mask(texts, has_comma, pc.replace_substring(comma_texts, ",", "."))
    texts = pc.replace_with_mask(texts, has_exponent, pa.array(expanded, TEXT_TYPE))
    digits = pc.replace_substring_regex(texts, rf"[^\d.]+|(\.\d{{{MAX_SCALE}}})\d+", r"\1")
    magnitudes = digits.cast(AMOUNT_TYPE)
    return pc.if_else(is_negative, pc.negate(magnitudes), magnitudes)


def _match_pattern(values: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(values, pattern).fill_null(False))
