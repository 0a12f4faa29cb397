"""Mojibake: UTF-8 that was decoded with a single-byte code page, as in `MuÃ±oz` for `Muñoz`."""

import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.text_conversion import TEXT_TYPE

# UTF-8 sequences of Latin, Greek and Cyrillic letters and of punctuation, decoded as cp1252.
_CONTINUATION = "[\x80-\xbf" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
MOJIBAKE_PATTERN = (
    f"[ÂÃÄÅÎÏÐÑØÙ]{_CONTINUATION}|[âïð]{_CONTINUATION}{{2}}|(?:[à-î]{_CONTINUATION}{{2}}){{2}}"
)
# A prefilter for ftfy. It rejects isolated accents and plain Cyrillic or CJK text.
_CODE_PAGE_CHARACTER = "[\x80-\u0385\u0400-\u040f\u0450-\u0491\u2010-\u25ff]"
POSSIBLE_MOJIBAKE = f"[^[:ascii:]]{_CODE_PAGE_CHARACTER}|{_CODE_PAGE_CHARACTER}[^[:ascii:]]|[ÂÃ] "


def repair_mojibake(values: pa.Array) -> pa.Array:
    """Return `values` with mojibake decoded. Other values are unchanged."""
    values = values.cast(TEXT_TYPE)
    is_candidate = pc.match_substring_regex(values, POSSIBLE_MOJIBAKE).fill_null(False)
    if not pc.any(is_candidate).as_py():
        return values
    from ftfy import TextFixerConfig, fix_encoding

    config = TextFixerConfig(replace_lossy_sequences=False, fix_c1_controls=False)
    repaired = [fix_encoding(text, config) for text in values.filter(is_candidate).tolist()]
    return pc.replace_with_mask(values, is_candidate, pa.array(repaired, TEXT_TYPE))
