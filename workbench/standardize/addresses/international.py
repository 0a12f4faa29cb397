"""Parsing of addresses that follow no US pattern: street words and numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.text import normalize_words
from workbench.standardize.words import split_tokens

_STREET_TYPE_WORDS = frozenset(
    "rue avenue av ave avenida avda boulevard bd bld blvd calle c paseo plaza pza place pl via "
    "viale rua chemin allee impasse de del des du la le d l n no nr num piso apt flat unit "
    "ул улица пр проспект просп пер переулок д дом кв квартира корп корпус".split()
)


def has_trailing_house_number(folded: pa.Array) -> np.ndarray:
    """Return which addresses, other than boxes and routes, have a number after the street."""
    mask = ~pc.ascii_is_decimal(pc.utf8_slice_codeunits(folded, 0, 1)).to_numpy(False)
    selected = folded.filter(mask)
    has_later_number = pc.match_substring_regex(
        selected, r"^[^\d#]*\d+[a-z]?(?: ?[a-z])?(?:[-,/ ].{0,12})?$"
    )
    has_us_keyword = pc.match_substring_regex(
        selected, r"box|pob|\b(?:rr|route|suite|ste|apt|unit|one)\b|\d [a-z]{3}"
    )
    mask[mask] = pc.and_not(has_later_number, has_us_keyword).to_numpy(False)
    return mask


def split_unit_letter(number: pa.Array, unit: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Split `12b` into number 12 and unit `b`, unless `unit` is already filled."""
    last_character = pc.utf8_slice_codeunits(number, -1)
    digits = pc.utf8_slice_codeunits(number, 0, -1)
    has_letter = pc.and_(
        pc.and_(pc.ascii_is_alpha(last_character), pc.ascii_is_decimal(digits)), pc.equal(unit, "")
    )
    return pc.if_else(has_letter, digits, number), pc.if_else(has_letter, last_character, unit)


def parse_generic_addresses(values: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """Return the street words, the first number, and any other numbers."""
    values = pc.replace_substring_regex(
        values, r"^(?:c/o|care of|attn)\b[^\d,]*$", ""
    )  # No address.
    text = pc.replace_substring_regex(normalize_words(values), r"(\d+)(?: ?([a-z])\b)?", r" \1\2 ")
    text = pc.replace_substring_regex(text, r"(\pL) ?(?:strasse|str)\b", r"\1str")
    words = split_tokens(text)
    is_number = pc.match_substring_regex(words.tokens.values, r"^\d").to_numpy(False)
    numbers, names = (
        words.filter_tokens(is_number[words.tokens.codes]),
        words.filter_tokens(~is_number[words.tokens.codes]),
    )
    is_first = numbers.get_positions()[0] == 0
    street = names.drop_tokens(names.is_in(_STREET_TYPE_WORDS)).join_tokens()
    return (
        street,
        numbers.filter_tokens(is_first).join_tokens(),
        numbers.filter_tokens(~is_first).join_tokens(),
    )
