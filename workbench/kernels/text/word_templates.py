"""Assembly of strings from the tokens of each line, according to a template per line."""

from typing import NamedTuple

import numpy as np

from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.text.buffers import StringBuffer, as_readonly, make_string_buffer

SPACE = 32


class TokenizedLines(NamedTuple):
    """Word `j` of line `i` in spelling `s`: `vocabulary[spellings[s, codes[starts[i] + j]]]`."""

    vocabulary: StringBuffer
    spellings: np.ndarray  # int32, two dimensions
    codes: np.ndarray  # int32
    starts: np.ndarray  # int64


@jit_no_allocation
def _write_templates(
    lines: TokenizedLines,
    template_indices: np.ndarray,
    slot_offsets: np.ndarray,
    slots: np.ndarray,
    data: np.ndarray,
    offsets: np.ndarray,
) -> None:
    word_bytes, word_offsets = lines.vocabulary
    end = 0
    for i in range(len(template_indices)):
        for slot in range(slot_offsets[template_indices[i]], slot_offsets[template_indices[i] + 1]):
            position, word = slots[slot, 0], slots[slot, 1]
            if position >= 0:
                word = lines.spellings[word, lines.codes[lines.starts[i] + position]]
            if end > offsets[i]:
                data[end] = SPACE
                end += 1
            for offset in range(word_offsets[word], word_offsets[word + 1]):
                data[end] = word_bytes[offset]
                end += 1
        offsets[i + 1] = end


def fill_templates(
    lines: TokenizedLines,
    templates: list[list[tuple[int, int]]],
    template_indices: np.ndarray,
    capacity: int,
) -> StringBuffer:
    """Join with spaces, for each line, the words that `templates[template_indices[line]]` lists.

    A template lists (position in the line, spelling), or (-1, word of the vocabulary). The total
    output must fit in `capacity` bytes (unchecked).
    """
    slot_offsets = np.cumsum([0, *map(len, templates)], dtype=np.int64)
    slots = np.array([slot for template in templates for slot in template], np.int32).reshape(-1, 2)
    data, offsets = np.empty(capacity, np.uint8), np.zeros(len(template_indices) + 1, np.int64)
    _write_templates(lines, as_readonly(template_indices), slot_offsets, slots, data, offsets)
    return make_string_buffer(data[: offsets[-1]], offsets)


@jit_no_allocation
def _write_joined_strings(
    left: StringBuffer, right: StringBuffer, data: np.ndarray, offsets: np.ndarray
) -> None:
    end = 0
    for i in range(len(offsets) - 1):
        for offset in range(left.offsets[i], left.offsets[i + 1]):
            data[end] = left.data[offset]
            end += 1
        if end > offsets[i] and right.offsets[i + 1] > right.offsets[i]:
            data[end] = SPACE
            end += 1
        for offset in range(right.offsets[i], right.offsets[i + 1]):
            data[end] = right.data[offset]
            end += 1
        offsets[i + 1] = end


def join_string_buffers(parts: list[StringBuffer]) -> StringBuffer:
    """Join the non-empty parts of each row with one space."""
    joined = parts[0]
    for part in parts[1:]:
        if size := part.offsets[-1] - part.offsets[0]:
            offsets = np.zeros(len(part.offsets), np.int64)
            data = np.empty(len(joined.data) + size + len(offsets), np.uint8)
            _write_joined_strings(joined, part, data, offsets)
            joined = make_string_buffer(data[: offsets[-1]], offsets)
    return joined
