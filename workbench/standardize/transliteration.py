"""Transliteration of Cyrillic and Greek, for columns that mix them with Latin script."""

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from workbench.standardize.text import keep_alphanumeric, replace_matches
from workbench.standardize.text_conversion import TEXT_TYPE

_SOURCE_SCRIPTS = r"[\p{Cyrillic}\p{Greek}]"
MIN_SCRIPT_FRACTION = 0.02


def has_mixed_scripts(values: pa.Array) -> bool:
    """Return whether `values` include both Cyrillic or Greek texts and purely Latin texts."""
    if pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        return False
    is_source = pc.match_substring_regex(values, _SOURCE_SCRIPTS)
    is_latin = pc.and_not(pc.match_substring_regex(values, r"\p{Latin}"), is_source)
    return all(pc.mean(mask).as_py() >= MIN_SCRIPT_FRACTION for mask in (is_source, is_latin))


def transliterate_words(words: pa.Array) -> pa.Array:
    """Return the folded `words` in Latin script, with common romanization variants unified.

    An initial stays one letter, and no word becomes empty. Other scripts are unchanged.
    """
    is_source = pc.match_substring_regex(words, _SOURCE_SCRIPTS)
    originals = words.filter(is_source)
    # Greek ου is one vowel, which a transliteration of single characters cannot express.
    digraphs = pc.replace_substring(originals, "ου", "ou").tolist()
    latin = keep_alphanumeric(pa.array(map(anyascii, digraphs), TEXT_TYPE))
    is_initial = pc.equal(pc.utf8_length(originals), 1)
    latin = pc.if_else(is_initial, pc.utf8_slice_codeunits(latin, 0, 1), latin)
    words = pc.replace_with_mask(
        words, is_source, pc.if_else(pc.equal(latin, ""), originals, latin)
    )
    # Yuriy, Iurii and Jurij are one name, as are Mikhail and Mihail.
    words = replace_matches(words, r"[ijy]+", "i")
    return replace_matches(words, r"[ck]h", "h")
