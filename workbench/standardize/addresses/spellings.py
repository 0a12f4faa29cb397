"""Rewrites that change the word boundaries of an address, applied before it is split."""

import unicodedata
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.addresses.lexicon import ORDINALS, TENS, UNIT_DESIGNATORS

type Rewrite = tuple[str, str]  # An RE2 pattern and its replacement.

_FRACTION_REWRITES = [
    *((char, " " + unicodedata.normalize("NFKD", char).replace("⁄", "/")) for char in "½¼¾⅓⅔"),
    ("⁄", "/"),
]
_UNIT = "|".join(UNIT_DESIGNATORS)
_ONES = [word for word, form in ORDINALS.items() if len(form) == 3 and word != form]
_END = "( ,|$)"
_COMPASS = "north|south|east|west"
_NUMBER_SIGN = "(?:# |no |num |number )?"

_REWRITES = [
    (rf"(^| )({_UNIT}|box|pobox)(?:-?(\d)|-([a-z]\d*\b))", r"\1\2 \3\4"),  # ste200, apt-b
    (
        rf"\b({_UNIT}|box) (?:, )*(?:-|no|num|number) (?:, )*(\S*\d|(?:[a-z]|{_COMPASS})\b)",
        r"\1 \2",
    ),
    (rf"([a-z]{{2}}) - ({_UNIT}) ", r"\1 \2 "),
    (rf"^({_UNIT}|#) (\S+) - (\d+ [a-z0-9]+ [a-z])", r"\1 \2 \3"),  # apt 4 - 12 elm st
    (rf"( (?:{_UNIT}|#) \d+) (?:, )*(?:- )?([a-df-mo-rt-vx-z]){_END}", r"\1\2\3"),  # apt 4 b
    *(
        (rf"( (?:{_UNIT}|#) \d+) (?:, )*(?:- )?(?:{word}|{word[0]}){_END}", rf"\1{word[0]}\2")
        for word in _COMPASS.split("|")
    ),
    (rf"( (?:{_UNIT}|#) [a-z]) (?:- )?(\d{{1,4}}){_END}", r"\1\2\3"),  # apt b 4
    (rf"( (?:{_UNIT}|#) \d+) - (\d+){_END}", r"\1-\2\3"),
    (r"\b([nsew]\d+)[ -]([nsew]\d+ [a-z0-9])", r"\1\2"),  # A grid house number.
    (r"\b(?:pob|p o b|po bx|p o bx) (# )?(\d)", r"po box \2"),
    (rf"\b(?:rural (?:route|rte|rt|free delivery)|r r|rr|rfd) ?{_NUMBER_SIGN}0*(\d)", r"rr \1"),
    (rf"\b(?:(?:highway|hwy) contract(?: route| rte)?|hcr?) ?{_NUMBER_SIGN}0*(\d)", r"hc \1"),
    (r"\b((?:rr|hc) \d+ (?:, )?)(?:bx|po box) ", r"\1box "),
    (r"^(?:po )?(box (?:# )?\S+) (?:, )?((?:rr|hc|psc|cmr) \d+)\b", r"\2 \1"),
    (r"^(?:, )*box (?:, )*((?:# )?\d)", r"po box \1"),
    *((rf"\b{word}[ -]?({'|'.join(_ONES)})\b", rf"{digit}\1") for word, digit in TENS.items()),
    *((rf"\b(\d){word}\b", rf"\1{ORDINALS[word]}") for word in _ONES),
]


def apply_rewrites(values: pa.Array, rewrites: Sequence[Rewrite]) -> pa.Array:
    """Apply `rewrites` in order. A value that matches no pattern is scanned only once."""
    selected = pc.match_substring_regex(values, "|".join(pattern for pattern, _ in rewrites))
    if not selected.true_count:
        return values
    rewritten = values.filter(selected)
    for pattern, replacement in rewrites:
        rewritten = pc.replace_substring_regex(rewritten, pattern, replacement)
    return pc.replace_with_mask(values, selected, rewritten)


def expand_fractions(values: pa.Array) -> pa.Array:
    """Write `214½` as `214 1/2`. Must precede `fold_text`, which would join the digits."""
    return apply_rewrites(values, _FRACTION_REWRITES)


def standardize_word_boundaries(cleaned: pa.Array) -> pa.Array:
    """Split or join the words of units, routes, grid numbers and ordinals in cleaned lines."""
    return apply_rewrites(cleaned, _REWRITES)
