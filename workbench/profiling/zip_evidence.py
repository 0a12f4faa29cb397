"""Evidence that a short postcode is a five-digit code that lost its leading zeros."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.standardize.addresses.lexicon import STATE_CODES
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.postcodes import pad_zip_codes

# Countries whose postcodes have five digits and can start with 0.
FIVE_DIGIT_COUNTRY_PATTERN = (
    r"(?i)^(?:u\.? ?s\.? ?(?:a\.?)?|united states(?: of america)?|pri?|puerto rico"
    r"|deu?|germany|deutschland|fra?|france|ita?|ital(?:y|ia)|esp?|spain|españa"
    r"|fin?|finland|mx|mex|m[eé]xico)$"
)


_ZERO_STATE_CODES = ("ae", "ct", "ma", "me", "nh", "nj", "ny", "pr", "ri", "vi", "vt")


LEADING_ZERO_STATE_PATTERN = "(?i)^(?:{})$".format(
    "|".join(name for name, code in STATE_CODES.items() if code in _ZERO_STATE_CODES)
)


ZIP_PATTERN = r"^\d{5}(-\d{4})?$"
# Complete postcodes elsewhere: 2000 (Australia), 1000-205 (Portugal) and 100-0001 (Japan).
_FOREIGN_POSTCODE_PATTERN = r"^(\d{4}(-\d{3})?|\d{3}-\d{4})$"
_US_STATE_PATTERN = f"(?i)^(?:{'|'.join(STATE_CODES)})$"


def is_zip_column(header: str, zip_fraction: float) -> bool:
    """Return whether `header` contains "zip", or at least half the values match `ZIP_PATTERN`."""
    return "zip" in header.casefold() or zip_fraction >= 0.5


def restore_leading_zeros(
    postcodes: pd.Series, header: str, countries: pd.Series | None, states: pd.Series | None
) -> pd.Series:
    """Return `postcodes` as text, padded in the rows that have evidence of a lost zero.

    The evidence is the country, else the state. In a row with neither, a value that is a complete
    postcode of another country is padded only if `is_zip_column` holds for the source `header`.
    """

    def match_rows(column: pd.Series | None, *patterns: str) -> list[np.ndarray]:
        """Return a row mask for filled values, followed by one for each of `patterns`."""
        if column is None:
            return [np.zeros(len(postcodes), bool)] * (len(patterns) + 1)
        encoded = dictionary_encode(column)
        values = pc.utf8_trim_whitespace(encoded.values)
        masks = (pc.match_substring_regex(values, pattern) for pattern in (".", *patterns))
        return [encoded.broadcast_to_rows(np.asarray(mask, bool), False) for mask in masks]

    is_filled, is_zip, may_be_foreign = match_rows(
        postcodes, ZIP_PATTERN, _FOREIGN_POSTCODE_PATTERN
    )
    has_country, is_five_digit_country = match_rows(countries, FIVE_DIGIT_COUNTRY_PATTERN)
    has_state, is_us_state, is_leading_zero_state = match_rows(
        states, _US_STATE_PATTERN, LEADING_ZERO_STATE_PATTERN
    )
    should_pad = np.select(
        [has_country, has_state & may_be_foreign, has_state],
        [is_five_digit_country, is_leading_zero_state, is_us_state],
        ~may_be_foreign | is_zip_column(header, is_zip.sum() / max(is_filled.sum(), 1)),
    )
    original = dictionary_encode(postcodes)
    padded = original._replace(values=pad_zip_codes(original.values)).decode_rows()
    restored = pd.array(pc.if_else(should_pad, padded, original.decode_rows()), dtype="str")
    return pd.Series(restored, postcodes.index)
