"""The components on which matching compares two addresses.

In a street name, digits and upper-case letters are designators (`aveB`, `CRhwy12`). Two names
with conflicting designators are different streets at any edit distance.
"""

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.addresses.lexicon import DIRECTIONS, ROAD_SUFFIXES, STREET_SUFFIXES
from workbench.standardize.addresses.spellings import apply_rewrites
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.text import normalize_words
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.standardize.words import split_tokens

_EMPTY, _SPACE = pa.scalar("", TEXT_TYPE), pa.scalar(" ", TEXT_TYPE)
_DIRECTION = "|".join(sorted(set(DIRECTIONS.values())))
_ROAD = "(?:road|rd|route|rte|rt|highway|hwy)"
_ROAD_NUMBER = r"(?:no )?(\d+[a-z]?\b|[a-z]{1,2}$)"
_NUMBERED_ROAD_REWRITES = [
    (rf"\b(?:(?:county|co|cty) {_ROAD} |cr ){_ROAD_NUMBER}", r"CR hwy \1"),
    (rf"\b(?:farm to market|farm|fm|f m) ?(?:{_ROAD} )?(\d+)\b", r"FM hwy \1"),
    (rf"\b(?:state {_ROAD} |sr |sh ){_ROAD_NUMBER}", r"SR hwy \1"),
    (rf"\b(?:us|u s) ?(?:{_ROAD} )?(\d+[a-z]?)\b", r"US hwy \1"),
    (rf"\b(?:interstate|ih|i) (?:{_ROAD} )?(\d+[a-z]?)\b", r"IH hwy \1"),
    (r"\b(?:route|rte|rt|highway) (?:no )?(\d)", r"hwy \1"),
]
_ORDINAL_REWRITES = [  # `42 st` and `42d st` are `42nd st`.
    (rf"(^|^[nsew]{{1,2}} )({digits})d? (st|ave|rd|pl|ct|ter|dr|ln)\b", rf"\1\2{ending} \3")
    for digits, ending in (
        (r"\d*1\d|\d*[04-9]", "th"),
        (r"\d*1", "st"),
        (r"\d*2", "nd"),
        (r"\d*3", "rd"),
    )
]
_DESIGNATOR_REWRITES = [
    *(
        (rf"([a-z]{{3}}) {word} ", rf"\1 {word[0].upper()} ")  # old north rd
        for word in ("north", "south", "east", "west")
    ),
    *((rf"([a-z]{{3}}) {letter}$", rf"\1 {letter.upper()}") for letter in "abcdfghijklmopqruvxyz"),
]
# The group matches a road's letter, including those that would otherwise be read as a direction.
_LETTERED_ROADS = (
    rf"^(?:(?:{_DIRECTION}) )?(?:ave|[A-Z]{{2}} hwy|hwy|rte) (?P<letter>[a-z]{{1,2}})$",
    rf"^(?P<letter>[nsew]) (?:{'|'.join(ROAD_SUFFIXES)})(?: (?:{_DIRECTION}))?$",
)
_UNLABELLED_UNIT = (
    r"^(?P<street>.*(?:[a-z]{3}|\d[a-z]{2}) (?:st|ave|rd|dr|blvd|ln|way|ct|pl|cir|ter)) "
    r"(?P<unit>(?:[a-z]-?)?\d{1,4}(?:-\d{1,4}|-?[a-z])?|[a-df-mo-rt-vx-z])$"
)
_HOUSE_LETTER = r"^(?P<unit>[a-d]) (?P<street>[a-z]{3,} [a-z].*)$"
_UNIT_REWRITES = [
    (r"(?:#|\b(?:apt|unit|suite|rm|flat|lot|spc|trlr|pmb)\b) ?", ""),
    (r"\b0+(\d)", r"\1"),
    (r"(\d) +(\d)", r"\1-\2"),  # `building 1 apt 23` differs from `building 12 apt 3`.
    (" ", ""),
]


class StreetKey(NamedTuple):
    """The components of each street, empty where absent."""

    name: pa.Array  # Without spaces.
    direction: pa.Array
    suffix: pa.Array
    unit: pa.Array  # An identifier that has no unit word: the `4b` of `alder st 4b`.


def split_streets(streets: pa.Array) -> StreetKey:
    """Split standardised, folded streets into their components."""
    streets, unit = _extract_unlabelled_units(streets)
    text = apply_rewrites(
        normalize_words(streets),
        [*_NUMBERED_ROAD_REWRITES, *_ORDINAL_REWRITES, *_DESIGNATOR_REWRITES],
    )
    words = split_tokens(_capitalize_road_letters(text))
    before, after = words.get_positions()
    is_direction = words.is_in(set(DIRECTIONS.values())) & ((before == 0) | (after == 0))
    is_direction &= before + after > 0
    name_tokens = words.drop_tokens(is_direction)
    before, after = name_tokens.get_positions()
    is_suffix = name_tokens.is_in(set(STREET_SUFFIXES.values())) & (after == 0) & (before > 0)
    return StreetKey(
        name_tokens.filter_tokens(~is_suffix).join_tokens(_EMPTY),
        words.filter_tokens(is_direction).join_tokens(),
        name_tokens.filter_tokens(is_suffix).join_tokens(),
        unit,
    )


def build_unit_keys(units: pa.Array, unlabelled_units: pa.Array) -> EncodedColumn:
    """Join the two kinds of unit without the interchangeable words: `apt 4b` equals `# 4b`."""
    distinct = dictionary_encode(pc.binary_join_element_wise(unlabelled_units, units, _SPACE))
    keys = apply_rewrites(distinct.values, _UNIT_REWRITES)
    return EncodedColumn(distinct.codes, keys)


def _extract_unlabelled_units(streets: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return the streets without an identifier that has no unit word, and those identifiers."""
    units = pa.repeat(_EMPTY, len(streets))
    numbered_road = "|".join(pattern for pattern, _ in _NUMBERED_ROAD_REWRITES)
    for pattern in (_UNLABELLED_UNIT, _HOUSE_LETTER):
        selected = pc.and_not(
            pc.match_substring_regex(streets, pattern),
            pc.match_substring_regex(streets, numbered_road),
        )
        groups = pc.extract_regex(streets.filter(selected), pattern)
        streets = pc.replace_with_mask(streets, selected, groups.field("street"))
        extracted_units = pc.binary_join_element_wise(
            groups.field("unit"), units.filter(selected), _SPACE
        )
        units = pc.replace_with_mask(units, selected, pc.ascii_rtrim_whitespace(extracted_units))
    return streets, pc.replace_substring_regex(units, r"([a-z])-|-([a-z])", r"\1\2")


def _capitalize_road_letters(streets: pa.Array) -> pa.Array:
    """Write the letter of `ave e`, `hwy kk` or `n st nw` in upper case."""
    for pattern in _LETTERED_ROADS:
        selected = pc.match_substring_regex(streets, pattern)
        compiled = re.compile(pattern)
        capitalized = [
            compiled.sub(_capitalize_letter_group, street)
            for street in streets.filter(selected).tolist()
        ]
        streets = pc.replace_with_mask(streets, selected, pa.array(capitalized, TEXT_TYPE))
    return streets


def _capitalize_letter_group(match: re.Match[str]) -> str:
    start, end = match.span("letter")
    return match.string[:start] + match["letter"].upper() + match.string[end:]
