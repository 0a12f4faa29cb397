"""Representative tokens, so that the address rules run once per token pattern.

`48 Juniper St.` and `7 Heron St` both have the pattern `1 elm st`. A representative is a real token
that every rule treats exactly like the other tokens of its class.
"""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.addresses import lexicon
from workbench.standardize.text_conversion import TEXT_TYPE

NAME_TOKEN, NUMBER_TOKEN, HIGHER_NUMBER_TOKEN, ZIP_TOKEN, COMMA = "elm", "1", "2", "11111", ","

# The first regular expression that fully matches a token gives its representative.
_PATTERNS = {
    "11111-1111": r"[0-9]{5}-[0-9]{4}",
    "111111111": r"[0-9]{9}",
    NUMBER_TOKEN: r"[0-9]+",
    "1st": r"[0-9]+(st|nd|rd|th)",
    "1-": r"[0-9]+[-/\\]",
    "-1": r"[-/\\][0-9]+",
    "-": r"[-/\\]",
    "1a": r"[0-9].*",
    "n1": r"[nsew][0-9]+([nsew][0-9]+)?",
    "a1": r".*[0-9].*",
}
_LETTER = "b"
_DISTINCT_UNITS = ("building", "floor", "flat")


def _classify_known_words() -> dict[str, str]:
    """Map each lexicon word to its representative; one with several uses maps to itself."""
    roads = dict.fromkeys(lexicon.ROAD_SUFFIXES, "street") | dict.fromkeys(
        lexicon.NUMBERED_ROAD_SUFFIXES, "rd"
    )
    phrases = [*lexicon.BOX_PHRASES, *lexicon.COUNTRY_PHRASES, *map(str.split, lexicon.STATE_CODES)]
    in_phrases = {word for phrase in phrases if len(phrase) > 1 for word in phrase}
    states = [name for name in lexicon.STATE_CODES if " " not in name]
    groups = [
        {word: roads.get(form, "park") for word, form in lexicon.STREET_SUFFIXES.items()},
        {
            word: "se" if len(form) == 2 else "e" if word == form else "east"
            for word, form in lexicon.DIRECTIONS.items()
        },
        {
            w: form if form in _DISTINCT_UNITS else "apt"
            for w, form in lexicon.UNIT_DESIGNATORS.items()
        },
        dict.fromkeys(lexicon.POSITIONS, "rear"),
        {word: "pa" if len(word) == 2 else "ohio" for word in states},
        dict.fromkeys(lexicon.FRACTIONS, "1/2"),
        {
            word: word
            for word in [*sorted(in_phrases), "usa", "us", "pobox", "saint", "st", "#", COMMA]
        },
    ]
    use_counts = Counter(word for group in groups for word in group)
    return {
        w: representative if use_counts[w] == 1 else w
        for group in groups
        for w, representative in group.items()
    }


_LEXICON_REPRESENTATIVES = _classify_known_words()
TOKEN_CLASSES = sorted(
    {
        NAME_TOKEN,
        HIGHER_NUMBER_TOKEN,
        ZIP_TOKEN,
        _LETTER,
        *_PATTERNS,
        *_LEXICON_REPRESENTATIVES.values(),
    }
)
TOKEN_CLASS_CODES = {word: np.uint8(token_class) for token_class, word in enumerate(TOKEN_CLASSES)}

_LEXICON_WORDS = pa.array(_LEXICON_REPRESENTATIVES, TEXT_TYPE)
_LEXICON_CLASSES = pa.array(
    [TOKEN_CLASS_CODES[representative] for representative in _LEXICON_REPRESENTATIVES.values()],
    pa.uint8(),
)
_ANY_PATTERN = re.compile(
    "|".join(
        f"(?P<_{TOKEN_CLASS_CODES[representative]}>{p})" for representative, p in _PATTERNS.items()
    )
)


def _classify_by_pattern(word: str) -> int:
    pattern_match = _ANY_PATTERN.fullmatch(word)
    return (
        int(str(pattern_match.lastgroup)[1:])
        if pattern_match
        else int(TOKEN_CLASS_CODES[NAME_TOKEN])
    )


def classify_tokens(words: pa.Array) -> np.ndarray:
    """Return the index of each token's representative."""
    lengths = pc.utf8_length(words).to_numpy()
    is_alphabetic = pc.utf8_is_alpha(words).to_numpy(zero_copy_only=False)
    is_numeric = pc.ascii_is_decimal(words).to_numpy(zero_copy_only=False) & (lengths < 9)
    token_classes = np.full(len(words), TOKEN_CLASS_CODES[NAME_TOKEN])
    token_classes[is_alphabetic & (lengths == 1)] = TOKEN_CLASS_CODES[_LETTER]
    token_classes[is_numeric] = TOKEN_CLASS_CODES[NUMBER_TOKEN]
    token_classes[is_numeric & (lengths == 5)] = TOKEN_CLASS_CODES[ZIP_TOKEN]
    is_mixed = ~is_alphabetic & ~is_numeric
    token_classes[is_mixed] = [
        _classify_by_pattern(word) for word in words.filter(is_mixed).tolist()
    ]
    lexicon_classes = _LEXICON_CLASSES.take(pc.index_in(words, _LEXICON_WORDS))
    return pc.coalesce(lexicon_classes, pa.array(token_classes)).to_numpy()
