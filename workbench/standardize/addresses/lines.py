"""Tokenized address lines, grouped by token pattern."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.text.buffers import as_readonly
from workbench.kernels.text.word_templates import TokenizedLines, fill_templates
from workbench.standardize.addresses import token_patterns
from workbench.standardize.addresses.lexicon import ORDINALS, STANDARD_FORMS
from workbench.standardize.addresses.rules import PO_BOX_TOKENS, AddressToken, is_ascending_range
from workbench.standardize.addresses.spellings import expand_fractions, standardize_word_boundaries
from workbench.standardize.addresses.token_patterns import TOKEN_CLASS_CODES
from workbench.standardize.character_mapping import translate_strings
from workbench.standardize.encoding import from_string_buffer, to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE

_DELETED = ".'’‘ʼ\ufffd\ufeff\u200b\u00ad\0"
_SEPARATORS = ":;()[]"
_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212"
_PUNCTUATION = str.maketrans(
    _SEPARATORS + _DASHES, " " * len(_SEPARATORS) + "-" * len(_DASHES), _DELETED
)
_ASCII = np.array(
    [
        ord(" " if c.isspace() else c.lower().translate(_PUNCTUATION) or "\0")
        for c in map(chr, range(128))
    ],
    np.uint8,
)

# The tokens that a result can contain although its line does not. Every vocabulary starts with
# them.
_INSERTABLE_TOKENS = sorted(
    {*STANDARD_FORMS.values(), *ORDINALS.values(), *(word.text for word in PO_BOX_TOKENS)}
)
_VARIANT_FORMS = pa.array(ORDINALS | STANDARD_FORMS, TEXT_TYPE)
_STANDARD_FORM_INDICES = np.array(
    [_INSERTABLE_TOKENS.index(w) for w in (ORDINALS | STANDARD_FORMS).values()]
)
_MAX_TOKEN_GROWTH = max(map(len, _INSERTABLE_TOKENS))  # bytes per token


def clean_address_lines(values: pa.Array) -> pa.Array:
    """Return lower-case, single-spaced tokens; `#` and commas are separate tokens."""
    buffer = to_string_buffer(values)
    data = buffer.data[buffer.offsets[0] : buffer.offsets[-1]]
    for symbol in "#,":
        if (data == ord(symbol)).any():
            values = pc.replace_substring(values, symbol, f" {symbol} ")
    if (data >= 0x80).any():
        values = expand_fractions(values)
    cleaned = translate_strings(values, _ASCII, lambda line: line.lower().translate(_PUNCTUATION))
    return standardize_word_boundaries(cleaned)


class AddressPatterns(NamedTuple):
    """The distinct token patterns of the lines, and the pattern of each line."""

    lines: TokenizedLines
    patterns: list[tuple[str, ...]]
    line_to_pattern: np.ndarray
    capacity: int  # an upper bound on the bytes of all rendered lines

    def render_tokens(self, tokens_by_pattern: list[list[AddressToken]]) -> pa.Array:
        """Return each line's tokens in the positions selected for its pattern."""
        templates = [
            [
                (
                    w.position,
                    w.use_standard_form if w.position >= 0 else _INSERTABLE_TOKENS.index(w.text),
                )
                for w in words
            ]
            for words in tokens_by_pattern
        ]
        return from_string_buffer(
            fill_templates(self.lines, templates, self.line_to_pattern, self.capacity)
        )


def group_by_pattern(cleaned: pa.Array) -> AddressPatterns:
    """Tokenize cleaned lines, and group them by token pattern."""
    split = pc.split_pattern(cleaned, " ")
    words = pc.dictionary_encode(split.values)
    codes, starts = words.indices.to_numpy(), split.offsets.to_numpy().astype(np.int64)
    vocabulary = pa.concat_arrays([pa.array(_INSERTABLE_TOKENS, TEXT_TYPE), words.dictionary])
    spellings = _index_spellings(words.dictionary)

    token_classes = token_patterns.classify_tokens(vocabulary)[spellings[0]][codes]
    _mark_ascending_numbers(token_classes, starts, split.values)
    buffers = [None, pa.py_buffer(starts), pa.py_buffer(token_classes)]
    encoded = pc.dictionary_encode(pa.Array.from_buffers(pa.large_binary(), len(cleaned), buffers))
    return AddressPatterns(
        TokenizedLines(
            to_string_buffer(vocabulary),
            as_readonly(spellings),
            as_readonly(codes),
            as_readonly(starts),
        ),
        [
            tuple(token_patterns.TOKEN_CLASSES[token_class] for token_class in pattern)
            for pattern in encoded.dictionary.tolist()
        ],
        encoded.indices.to_numpy(),
        cleaned.nbytes + _MAX_TOKEN_GROWTH * len(codes),
    )


def _index_spellings(words: pa.Array) -> np.ndarray:
    """Return the vocabulary indices of the literal and the standard form of each of `words`."""
    spellings = np.tile(np.arange(len(words), dtype=np.int32) + len(_INSERTABLE_TOKENS), (2, 1))
    entries = pc.index_in(words, _VARIANT_FORMS).fill_null(-1).to_numpy()
    variant_indices = np.flatnonzero(entries >= 0)
    spellings[1, variant_indices] = _STANDARD_FORM_INDICES[entries[variant_indices]]
    ordinals = variant_indices[entries[variant_indices] < len(ORDINALS)]
    spellings[0, ordinals] = spellings[1, ordinals]
    return spellings


def _mark_ascending_numbers(token_classes: np.ndarray, starts: np.ndarray, words: pa.Array) -> None:
    """Give lines that start like `510 538` the ascending representative tokens `1 2`."""
    is_number = np.isin(
        np.arange(len(TOKEN_CLASS_CODES)),
        [
            TOKEN_CLASS_CODES[token_patterns.NUMBER_TOKEN],
            TOKEN_CLASS_CODES[token_patterns.ZIP_TOKEN],
        ],
    )
    first, second = starts[:-1], starts[:-1] + 1
    is_comma = token_classes == TOKEN_CLASS_CODES[token_patterns.COMMA]
    if is_comma.any():
        non_comma_indices = np.append(np.flatnonzero(~is_comma), [len(token_classes)] * 2)
        rank = np.searchsorted(non_comma_indices, first)
        first, second = non_comma_indices[rank], non_comma_indices[rank + 1]
    rows = np.flatnonzero(
        (second < starts[1:]) & is_number[token_classes.take(second, mode="clip")]
    )
    first, second = first[rows], second[rows]
    pairs = zip(words.take(first).tolist(), words.take(second).tolist(), strict=True)
    is_ascending = np.array([is_ascending_range(*pair) for pair in pairs], bool)
    token_classes[first[is_ascending]] = TOKEN_CLASS_CODES[token_patterns.NUMBER_TOKEN]
    token_classes[second[is_ascending]] = TOKEN_CLASS_CODES[token_patterns.HIGHER_NUMBER_TOKEN]
