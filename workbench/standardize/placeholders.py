"""Detection of placeholders for missing values, and of values with outlying frequency."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_WORDS = (
    r"#?n ?[/\\] ?a\.?|n\.a\.?|unknown|unk\.|none|missing|empty|tbd|tba|undefined|unspecified"
    r"|unavailable|not ?(?:applicable|available|known|provided|given|specified|listed|set)"
    r"|no ?(?:data|name|value|address|phone|e-?mail)|unbekannt|inconnu|desconocido|x{3,}"
    r"|#(?:value!|ref!|div/0!|name\?|null!|num!)|\\n"
)
# Placeholders that are also valid values: no allergies, an empty tank, the surname Blank.
_AMBIGUOUS = (
    r"(?i)^\s*(?:none|nil|blank|empty|missing|unavailable|tb[ad]|xxx"
    r"|not ?(?:available|listed|given)|no ?(?:phone|e-?mail))\s*$"
)
_DECIMAL = r"^\s*\d+\.\d+\s*$"
_MARKS = r"[-–—_.?*#/]+"
# Na, Nan, Nil and Null are names, and NA is Namibia, so these count only in the usual spelling.
_CODES = r"(?-i:NULL|null|NaN|nan|NaT|nil|NIL|NA|na)"
_SEPARATOR = r"[-. ()]*"
_FILLER = rf"\(?(?:(?:0{_SEPARATOR}){{4,}}|(?:9{_SEPARATOR}){{7,}}|(?:x{_SEPARATOR}){{4,}})"
_ONE_DIGIT = "|".join(rf"(?:{digit}{_SEPARATOR}){{7,}}" for digit in range(10))
_SEQUENTIAL_DIGITS = rf"(?:0{_SEPARATOR})?{_SEPARATOR.join('123456789')}(?:{_SEPARATOR}0)?"
_PHONE = rf"(?:\+?1{_SEPARATOR})?\(?(?:{_ONE_DIGIT}|{_SEQUENTIAL_DIGITS})|0+"
_DUMMY_MAILBOX = r"none|no|na|n/a|null|unknown|no[-_.]?(?:e-?)?mail|nobody|noone|test|x+"
_EMAIL = (
    r"(?:none|unknown|n/a|no[-_.]?(?:e-?)?mail|no-?reply|do-?not-?reply)@\S+"
    rf"|(?:{_DUMMY_MAILBOX})@(?:{_DUMMY_MAILBOX}|e?mail|example)\.[a-z]+"
)
_DATE = (
    r"(?:(?:1900|1800|1753|0001)[-/.]?01[-/.]?01|1899[-/.]?12[-/.]?3[01]|0000[-/.]00[-/.]00"
    r"|(?:9999|2999)[-/.]?12[-/.]?31|9999[-/.](?:01[-/.]01|09[-/.]09|99[-/.]99)"
    r"|0?1[-/. ](?:0?1|jan)[-/. ](?:1900|1800|1753|0001|9999)|0?0[-/.]0?0[-/.]0+|1/0/1900"
    r"|(?:12[-/.]3[01]|3[01][-/. ](?:12|dec)) ?[-/. ](?:9999|2999|1899))(?:[T ][0-9:.+ APMZ]+)?"
)

_NAMES = ("name", "given_name", "surname", "person", "organization", "place", "category")
_BY_KIND = {
    **dict.fromkeys(_NAMES, ()),
    "phone": (_CODES, _FILLER, _PHONE),
    "identifier": (_CODES, _FILLER, rf"0+|(?:1{_SEPARATOR}){{9,}}|{_SEQUENTIAL_DIGITS}"),
    "postcode": (_CODES, _FILLER, r"0+|9{5}"),
    "email": (_CODES, _EMAIL),
    "date": (_CODES, _FILLER, _DATE, "0"),
}
_ANY_TEXT = (_CODES, _FILLER, _EMAIL, _DATE)


_MIN_OUTLIER_COUNT, _MIN_OUTLIER_RATIO, _MAX_OUTLIERS = 5, 3, 20
_MIN_RARE_FRACTION, _MAX_OUTLIER_FRACTION = 0.75, 0.25


@cache
def _build_pattern(kind: str) -> str:
    blank = r"[(<\[]blank" if kind == "surname" else "blank"
    alternatives = "|".join([_WORDS, blank, _MARKS, *_BY_KIND.get(kind, _ANY_TEXT)])
    return rf"(?i)^\s*[(<\[]?(?:{alternatives})[)>\]]?\s*$"


def is_placeholder(values: pa.Array, *, kind: str = "text") -> np.ndarray:
    """Return which `values` are placeholders, such as `n/a` or `000-000-0000`.

    `kind` is "name" or a role such as "phone" or "surname". It resolves ambiguous values: `Na` and
    `NULL` may be names, and `555-555-5555` is a placeholder as a phone number.
    """
    matches = pc.match_substring_regex(values, _build_pattern(kind))
    mask = matches.fill_null(False).to_numpy(zero_copy_only=False, writable=True)
    if kind not in _BY_KIND and mask.any():  # 0.000 and 99999.99 are amounts.
        is_decimal = pc.match_substring_regex(values.filter(mask), _DECIMAL)
        mask[mask] = ~is_decimal.to_numpy(zero_copy_only=False)
    return mask


def is_ambiguous_placeholder(values: pa.Array) -> np.ndarray:
    """Return which `values` are placeholders that can also be valid, such as `None`."""
    matches = pc.match_substring_regex(values, _AMBIGUOUS)
    return matches.fill_null(False).to_numpy(zero_copy_only=False)


def find_frequency_outliers(counts: np.ndarray) -> np.ndarray:
    """Return which of the row `counts` are far higher than the others of their column.

    A switchboard number among personal phones is an outlier. Smith among surnames is not, because
    Johnson is almost as frequent. A column whose values usually repeat has no outliers.
    """
    nonzero_counts = counts[counts > 0]
    if (
        len(nonzero_counts) < 2
        or nonzero_counts.max() < _MIN_OUTLIER_COUNT
        or np.mean(nonzero_counts < _MIN_OUTLIER_COUNT) < _MIN_RARE_FRACTION
    ):
        return np.zeros(len(counts), bool)
    size = min(_MAX_OUTLIERS + 1, len(nonzero_counts))
    top = np.sort(np.partition(nonzero_counts, -size)[-size:])[::-1]
    gaps = np.flatnonzero(
        (top[:-1] >= _MIN_OUTLIER_COUNT) & (top[:-1] >= _MIN_OUTLIER_RATIO * top[1:])
    )
    gaps = gaps[gaps < len(nonzero_counts) * _MAX_OUTLIER_FRACTION]
    return counts >= top[gaps[-1]] if len(gaps) else np.zeros(len(counts), bool)
