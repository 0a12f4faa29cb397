"""Character translation: ASCII values in a kernel, the others in Python."""

import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.text.ascii import translate_ascii
from workbench.standardize.encoding import from_string_buffer, to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE


def translate_strings(
    values: pa.Array, table: np.ndarray, fallback: Callable[[str], str]
) -> pa.Array:
    """Translate ASCII `values` by `table`, others by `fallback`; single-spaced, in NFC."""
    ascii_values, is_non_ascii = translate_ascii(to_string_buffer(values), table)
    if not is_non_ascii.any():
        return from_string_buffer(ascii_values)
    translated = map(fallback, values.filter(is_non_ascii).tolist())
    normalized = [unicodedata.normalize("NFC", " ".join(text.split())) for text in translated]
    return pc.replace_with_mask(
        from_string_buffer(ascii_values), is_non_ascii, pa.array(normalized, TEXT_TYPE)
    )
