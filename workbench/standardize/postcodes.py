"""Postcode normalization, including US ZIP codes that lost their leading zeros."""

import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.text import keep_alphanumeric
from workbench.standardize.text_conversion import TEXT_TYPE


def pad_zip_codes(values: pa.Array) -> pa.Array:
    """Pad `923` to `00923` and `923-41` to `00923-0041`. Other values are unchanged."""
    parts = pc.extract_regex(values, r"^\s*(?P<zip>[0-9]{1,5})(?:-(?P<plus>[0-9]{1,4}))?\s*$")
    zip5, plus4 = (
        pc.utf8_lpad(pc.struct_field(parts, "zip"), 5, "0"),
        pc.struct_field(parts, "plus"),
    )
    zip9 = pc.binary_join_element_wise(zip5, pc.utf8_lpad(plus4, 4, "0"), pa.scalar("-", TEXT_TYPE))
    return pc.coalesce(pc.if_else(pc.equal(plus4, ""), zip5, zip9), values)


def normalize_postcodes(values: pa.Array) -> pa.Array:
    """Return five digits of a ZIP code, or the letters and digits of another postcode."""
    compact = keep_alphanumeric(pad_zip_codes(values))
    is_zip9 = pc.and_(pc.ascii_is_decimal(compact), pc.equal(pc.binary_length(compact), 9))
    return pc.if_else(is_zip9, pc.utf8_slice_codeunits(compact, 0, 5), compact)
