"""Normalization of email addresses, websites and identifiers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.text import fold_text, keep_alphanumeric, replace_matches

ROUNDED_NUMBER = r"^\s*\d(\.\d+)?[eE]\+\d+\s*$"


def normalize_emails(values: pa.Array) -> pa.Array:
    """Return the bare address in lower case, without a `+tag`."""
    return replace_matches(fold_text(values), r"^.*<|>.*$|^mailto:|\+[^@]*| ", "", "[<:+ ]")


def normalize_websites(values: pa.Array) -> pa.Array:
    """Remove the scheme, `www.` and trailing slashes."""
    return pc.replace_substring_regex(fold_text(values), r"^(?:https?://)?(?:www\.)?|/+$", "")


def normalize_identifiers(values: pa.Array) -> pa.Array:
    """Keep letters and digits. An id in rounded scientific notation becomes empty."""
    return keep_alphanumeric(replace_matches(values, ROUNDED_NUMBER, ""))


def has_letters(values: pa.Array) -> np.ndarray:
    """Return which `values` do not consist of digits only."""
    return ~pc.ascii_is_decimal(values).to_numpy(zero_copy_only=False)
