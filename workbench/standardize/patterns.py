"""Character-class patterns: `Apt 10-b` becomes `Aaa 99-a`."""

import string
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.text.buffers import make_string_buffer
from workbench.standardize.encoding import from_string_buffer, to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.arrays import compute_offsets

_ASCII = bytes.maketrans(
    (string.ascii_uppercase + string.ascii_lowercase + string.digits).encode(),
    b"A" * 26 + b"a" * 26 + b"9" * 10,
)


def compute_patterns(values: pa.Array) -> pa.Array:
    """Map upper case to `A`, other letters to `a` and digits to `9`. Nulls are kept."""
    data, offsets = to_string_buffer(values.cast(TEXT_TYPE))
    pattern_bytes = data[offsets[0] : offsets[-1]].tobytes().translate(_ASCII)
    patterns = from_string_buffer(
        make_string_buffer(np.frombuffer(pattern_bytes, np.uint8), offsets - offsets[0])
    )
    if not pattern_bytes.isascii():
        patterns = _replace_non_ascii_letters(
            pattern_bytes.decode(), pc.utf8_length(patterns).to_numpy()
        )
    return pc.if_else(values.is_valid(), patterns, None) if values.null_count else patterns


def _replace_non_ascii_letters(text: str, lengths: np.ndarray) -> pa.Array:
    """Replace the non-ASCII letters of the patterns concatenated in `text`."""
    code_points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    table = np.arange(code_points.max(initial=0) + 1, dtype=np.uint32)
    is_present = np.zeros(len(table), bool)
    is_present[code_points] = True
    for code_point in np.flatnonzero(is_present).tolist():
        if chr(code_point).isalpha():
            table[code_point] = ord("A" if unicodedata.category(chr(code_point)) == "Lu" else "a")
    pattern_bytes = np.frombuffer(
        table[code_points].tobytes().decode("utf-32-le").encode(), np.uint8
    )
    starts = np.append(np.flatnonzero(pattern_bytes & 0xC0 != 0x80), len(pattern_bytes))
    return from_string_buffer(make_string_buffer(pattern_bytes, starts[compute_offsets(lengths)]))
