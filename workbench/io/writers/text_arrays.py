"""Operations on string arrays that the writers share."""

import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE


def contains_any(column: pa.Array, characters: str) -> bool:
    """Search the raw bytes for `characters`, which is much faster than a per-cell regex."""
    data = get_bytes(column)
    return any(character.encode() in data for character in characters)


def get_bytes(column: pa.Array) -> bytes:
    """Return the concatenated UTF-8 of `column`."""
    texts = to_string_buffer(column)
    return texts.data[texts.offsets[0] : texts.offsets[-1]].tobytes()


def join_elementwise(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    """Concatenate `parts` row by row. A null part makes its row null."""
    operands = [
        pa.scalar(part, TEXT_TYPE) if isinstance(part, str) else part
        for part in (*parts, separator)
    ]
    return pc.binary_join_element_wise(*operands)
