"""String buffers in Arrow's layout, with UTF-8 decoding and hashing."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.jit import jit_no_allocation

HASH_SEED = np.uint64(0xCBF29CE484222325)  # FNV-1a offset basis (Fowler, Noll and Vo).
FNV_PRIME = np.uint64(0x100000001B3)


class StringBuffer(NamedTuple):
    """String `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`. See `make_string_buffer`."""

    data: np.ndarray  # uint8
    offsets: np.ndarray  # int64


def as_readonly(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, so that Numba compiles no second, writable specialisation."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def make_string_buffer(data: np.ndarray, offsets: np.ndarray) -> StringBuffer:
    """Wrap `data` and `offsets` with the array types for which kernels are compiled."""
    return StringBuffer(as_readonly(data), as_readonly(offsets.astype(np.int64, copy=False)))


@jit_no_allocation
def decode_utf8(data: np.ndarray, start: int, stop: int, out: np.ndarray) -> int:
    """Write the code points of valid UTF-8 `data[start:stop]` to `out` (uint32); count them.

    Stops early when `out` is full.
    """
    count = 0
    while start < stop and count < len(out):
        code_point = np.int64(data[start])
        start += 1
        if code_point >= 0x80:
            continuation_count = 1 if code_point < 0xE0 else 2 if code_point < 0xF0 else 3
            code_point &= 0x3F >> continuation_count
            for _ in range(continuation_count):
                code_point = code_point << 6 | np.int64(data[start]) & 0x3F
                start += 1
        out[count] = code_point
        count += 1
    return count


@jit_no_allocation
def mix_hash(value: np.uint64) -> np.uint64:
    """Mix 64 bits bijectively (SplitMix64 finaliser; Steele, Lea and Flood 2014)."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@jit_no_allocation
def hash_byte_range(data: np.ndarray, start: int, stop: int) -> np.uint64:
    """Hash `data[start:stop]` with FNV-1a, identically in every process and platform."""
    value = HASH_SEED
    for position in range(start, stop):
        value = (value ^ np.uint64(data[position])) * FNV_PRIME
    return mix_hash(value)


@jit_no_allocation
def _write_hashes(values: StringBuffer, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = hash_byte_range(values.data, values.offsets[i], values.offsets[i + 1])


def hash_string_buffer(values: StringBuffer) -> np.ndarray:
    """Return a uint64 hash of each text."""
    out = np.empty(len(values.offsets) - 1, np.uint64)
    _write_hashes(values, out)
    return out
