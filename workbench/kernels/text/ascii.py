"""Single-pass byte translation of ASCII strings."""

import numpy as np

from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.text.buffers import StringBuffer, make_string_buffer

SPACE = 32


@jit_no_allocation
def _translate_bytes(
    values: StringBuffer,
    table: np.ndarray,
    data: np.ndarray,
    offsets: np.ndarray,
    is_non_ascii: np.ndarray,
) -> None:
    end = 0
    for i in range(len(is_non_ascii)):
        start, byte_union, previous = end, 0, SPACE
        for position in range(values.offsets[i], values.offsets[i + 1]):
            byte_union |= values.data[position]
            byte = table[values.data[position] & 127]
            if byte != 0 and (byte != SPACE or previous != SPACE):
                data[end] = previous = byte
                end += 1
        if end > start and previous == SPACE:
            end -= 1
        is_non_ascii[i] = byte_union > 127
        offsets[i + 1] = end


def translate_ascii(values: StringBuffer, table: np.ndarray) -> tuple[StringBuffer, np.ndarray]:
    """Map each byte through `table` (128 bytes, 0 deletes), then trim and collapse spaces.

    Also return a mask of the non-ASCII strings, whose output is undefined.
    """
    data = np.empty(values.offsets[-1] - values.offsets[0], np.uint8)
    offsets = np.zeros(len(values.offsets), np.int64)
    is_non_ascii = np.empty(len(offsets) - 1, np.bool_)
    _translate_bytes(values, table, data, offsets, is_non_ascii)
    return make_string_buffer(data, offsets), is_non_ascii
