"""Text normalization: case, accents, compatibility characters and whitespace."""

import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from workbench.standardize.character_mapping import translate_strings

_APOSTROPHES = "'`’‘ʼ"


class _TranslationTable(dict[int, str]):
    """A table for `str.translate` that computes and caches each character on first use."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule
        self.ascii = np.array(
            [ord(rule(chr(code_point)) or "\0") for code_point in range(128)], np.uint8
        )

    def __missing__(self, code_point: int) -> str:
        self[code_point] = self._rule(chr(code_point))
        return self[code_point]


def _transliterate_latin(character: str) -> str:
    """Return a Latin letter in ASCII. Other scripts are kept: romanization conflates names."""
    if character.isascii() or not unicodedata.name(character, "").startswith("LATIN "):
        return character
    letters = anyascii(character).lower()
    return letters if letters.isalpha() else character


def _fold_character(character: str) -> str:
    if character.isspace():
        return " "
    # Remove only European accents: in kana, Thai or Devanagari a mark changes the letter.
    if "\u0300" <= character <= "\u036f" or unicodedata.category(character) in ("Cc", "Cf"):
        return ""
    return "".join(map(_transliterate_latin, character.casefold()))


def _fold_word_character(character: str) -> str:
    if character in _APOSTROPHES:
        return ""
    return " " if unicodedata.category(character)[0] in "PS" else _fold_character(character)


def _to_ascii_digit(character: str) -> str:
    return str(unicodedata.decimal(character, ""))


_FOLDED, _WORDS, _DIGITS = (
    _TranslationTable(_fold_character),
    _TranslationTable(_fold_word_character),
    _TranslationTable(_to_ascii_digit),
)
_ALPHANUMERIC = _TranslationTable(lambda character: _fold_word_character(character).strip())


def _apply_table(table: _TranslationTable, values: pa.Array) -> pa.Array:
    return translate_strings(
        values, table.ascii, lambda text: unicodedata.normalize("NFKD", text).translate(table)
    )


def replace_matches(
    values: pa.Array, pattern: str, replacement: str, prefilter: str | None = None
) -> pa.Array:
    """Replace `pattern` in the values that match `prefilter`, which defaults to `pattern`.

    Matching is much faster than replacing, so this suits patterns that few values match.
    """
    mask = pc.match_substring_regex(values, prefilter or pattern).fill_null(False)
    if not pc.any(mask).as_py():
        return values
    replaced = pc.replace_substring_regex(values.filter(mask), pattern, replacement)
    return pc.replace_with_mask(values, mask, replaced)


def fold_text(values: pa.Array) -> pa.Array:
    """Lower-case `values`; remove accents, invisible characters and repeated spaces."""
    return _apply_table(_FOLDED, values)


def normalize_words(values: pa.Array) -> pa.Array:
    """Return folded, single-spaced words: `O'Neil-Ray, Jr.` becomes `oneil ray jr`."""
    return _apply_table(_WORDS, values)


def keep_alphanumeric(values: pa.Array) -> pa.Array:
    """Return only the folded letters and digits."""
    return _apply_table(_ALPHANUMERIC, values)


def keep_digits(values: pa.Array) -> pa.Array:
    """Return only the decimal digits, of any script, as 0-9."""
    return _apply_table(_DIGITS, values)
