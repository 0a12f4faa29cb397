"""Parsing of personal names, and the nickname table."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.pairs import pack_pairs, sort_unique
from workbench.standardize.name_affixes import (
    remove_credentials,
    remove_suffix_commas,
    split_affixes,
)
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.standardize.words import TokenLists

_PARTICLES = frozenset("van von der den de del della di da dos du la le el al bin ibn mc".split())
PATRONYMIC_PATTERN = "(?:вич|вна|ична)"
_AFTER_A_SURNAME = rf"\pL\.\s*\pL\.?|[a-z]\.?|[^\s,]+\s+[^\s,]+{PATRONYMIC_PATTERN}"
# A romanized Chinese, Korean or Vietnamese syllable.
_SYLLABLE = r"^(?:[cszktpn]h|ng|ts|hs|[b-df-hj-np-tv-z])?[yw]?[aeiou]{1,3}(?:ng|nh|[nmklh])?$"
_SYLLABIC_SURNAMES = frozenset(
    "kim lee park choi jung kang cho yoon jang lim wang li zhang liu chen yang huang zhao wu zhou "
    "lin chan wong nguyen tran le pham".split()
)
_EMPTY_SEPARATOR = pa.scalar("", TEXT_TYPE)


class ParsedNames(NamedTuple):
    """Folded parts, empty where absent. Only `middle` keeps its spaces."""

    given: pa.Array
    middle: pa.Array
    surname: pa.Array
    suffix: pa.Array
    is_syllabic: np.ndarray  # The given name is two syllables that were written apart.


def normalize_name_part(values: pa.Array, part: str) -> tuple[pa.Array, pa.Array]:
    """Return the "given" or "surname" `part` as one token, and its suffix."""
    words, suffix = split_affixes(remove_credentials(values, is_full_name=False), part)
    lengths = pc.utf8_length(words.tokens.values).to_numpy()[words.tokens.codes]
    is_ascii = pc.string_is_ascii(words.tokens.values).to_numpy(False)[words.tokens.codes]
    before, after = words.get_positions()
    words = words.filter_tokens(
        ~((lengths == 1) & is_ascii & (before > 0) & (after == 0))
    )  # Jon R.
    return words.join_tokens(_EMPTY_SEPARATOR), suffix


def _is_syllabic(words: TokenLists) -> np.ndarray:
    """Return which texts consist of 3 words of one syllable each."""
    is_syllable = words.match_pattern(_SYLLABLE) | words.is_in(_SYLLABIC_SURNAMES)
    return (np.diff(words.offsets) == 3) & (np.diff(words.filter_tokens(is_syllable).offsets) == 3)


def find_syllabic_surnames(words: TokenLists) -> np.ndarray:
    """Mark the common surnames in names such as `Ki Nam Kim`."""
    return words.is_in(_SYLLABIC_SURNAMES) & _is_syllabic(words)[words.get_text_indices()]


def split_names(values: pa.Array, *, surname_first: bool = False) -> ParsedNames:
    """Parse full names written `Ada B. Lane Jr`, `Lane, Ada B. Jr` or `Lane A.B.`.

    A name of one word is a surname. With `surname_first`, `Lane Ada B` needs no comma.
    """
    values = pc.replace_substring(values, "-", "")  # A double name is one word.
    values = remove_suffix_commas(remove_credentials(values, is_full_name=True))
    given_pattern = r"[^,]+" if surname_first else _AFTER_A_SURNAME
    if surname_first:  # A patronymic in second position marks a given-first name.
        values = pc.replace_substring_regex(
            values, rf"(?i)^(\s*\S+\s+\S+{PATRONYMIC_PATTERN})\s+(\S+)", r"\2,\1"
        )
    values = pc.replace_substring_regex(
        values, rf"(?i)^\s*([^\s,.]{{3,}})\s+({given_pattern})\s*$", r"\1,\2"
    )
    words, suffix = split_affixes(pc.replace_substring_regex(values, r"^([^,]+),(.+)$", r"\2 \1"))
    before, after = words.get_positions()
    is_surname = after == 0
    is_particle = words.is_in(_PARTICLES) & (before > 0)
    for _ in range(2):  # van der Berg
        is_surname[:-1] |= is_particle[:-1] & is_surname[1:]
    is_given = (before == 0) & ~is_surname
    # `Ki Nam Kim` has the two-syllable given name of `Ki-Nam Kim`, and no middle name.
    is_syllabic = _is_syllabic(words)
    is_given |= is_syllabic[words.get_text_indices()] & (before == 1) & (after == 1) & ~is_surname
    given, surname = (
        words.filter_tokens(part).join_tokens(_EMPTY_SEPARATOR) for part in (is_given, is_surname)
    )
    return ParsedNames(
        given,
        words.filter_tokens(~is_given & ~is_surname).join_tokens(),
        surname,
        suffix,
        is_syllabic,
    )


def is_surname_first(values: pa.Array) -> bool:
    """Return whether given names are mostly second in the names without a comma."""
    words, _ = split_affixes(values.filter(pc.invert(pc.match_substring(values, ","))))
    is_given_name = get_nickname_ids(words.tokens.values)[words.tokens.codes] > 0
    is_patronymic = pc.match_substring_regex(
        words.tokens.values, f"{PATRONYMIC_PATTERN}$"
    ).to_numpy(False)
    before, after = words.get_positions()
    given_first_count = np.sum(is_given_name & (before == 0) & (after > 0)) + np.sum(
        is_patronymic[words.tokens.codes] & (before == 1)
    )
    surname_first_count = np.sum(is_given_name & (before == 1)) + np.sum(
        is_patronymic[words.tokens.codes] & (before == 2)
    )
    return bool(surname_first_count > 2 * given_first_count + 5)


@cache
def load_nickname_table() -> tuple[pa.Array, np.ndarray]:
    """Return the known given names, and the packed pairs of equivalent 1-based ids."""
    from nicknames import NickNamer

    short_forms = NickNamer().nickname_lookup
    names = sorted(
        {*short_forms, *(name for nicknames in short_forms.values() for name in nicknames)}
    )
    name_ids = {name: index for index, name in enumerate(names, 1)}
    pairs = [
        (name_ids[nickname], name_ids[other])
        for full, nicknames in short_forms.items()
        for nickname in nicknames
        for other in (full, *nicknames)
        if other == full or nickname[:2] == other[:2] or nickname[1:] == other[1:]
    ]
    return pa.array(names, TEXT_TYPE), sort_unique(pack_pairs(*np.array(pairs).T))


def get_nickname_ids(given: pa.Array) -> np.ndarray:
    """Return each name's id in `load_nickname_table`, or 0."""
    return pc.index_in(given, load_nickname_table()[0]).fill_null(-1).to_numpy() + 1
