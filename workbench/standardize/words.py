"""Dictionary-encoded token lists, so that a rule runs once per distinct token."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.arrays import compute_offsets

_SPACE = pa.scalar(" ", TEXT_TYPE)


class TokenLists(NamedTuple):
    """Text `i` has the tokens `tokens.codes[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray
    tokens: EncodedColumn

    def get_text_indices(self) -> np.ndarray:
        """Return the index of the text of each token."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def get_positions(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the number of tokens before and after each token in its text."""
        text_indices, token_indices = self.get_text_indices(), np.arange(len(self.tokens.codes))
        starts, stops = self.offsets[text_indices], self.offsets[text_indices + 1]
        return token_indices - starts, stops - token_indices - 1

    def is_in(self, members: Collection[str]) -> np.ndarray:
        """Return which tokens are in `members`."""
        return is_in_set(self.tokens.values, members)[self.tokens.codes]

    def match_pattern(self, pattern: str) -> np.ndarray:
        """Return which words match the regular expression `pattern`."""
        matches = pc.match_substring_regex(self.tokens.values, pattern)
        return matches.to_numpy(zero_copy_only=False)[self.tokens.codes]

    def filter_tokens(self, keep: np.ndarray) -> TokenLists:
        """Return the same texts with only the tokens selected by `keep`."""
        starts = compute_offsets(keep)[self.offsets]
        return TokenLists(starts, EncodedColumn(self.tokens.codes[keep], self.tokens.values))

    def take(self, text_indices: np.ndarray) -> TokenLists:
        """Return the texts at `text_indices`."""
        lists = pa.LargeListArray.from_arrays(self.offsets, self.tokens.codes).take(text_indices)
        codes = EncodedColumn(lists.values.to_numpy(), self.tokens.values)
        return TokenLists(lists.offsets.to_numpy(), codes)

    def drop_tokens(self, drop: np.ndarray) -> TokenLists:
        """Remove the tokens selected by `drop`, unless that would leave a text empty."""
        emptied = np.diff(self.filter_tokens(~drop).offsets) == 0
        return self.filter_tokens(~drop | emptied[self.get_text_indices()])

    def replace_tokens(self, replacements: Mapping[str, str]) -> TokenLists:
        """Replace the tokens that are keys of `replacements`."""
        return TokenLists(
            self.offsets, self.tokens.map_values(lambda words: replace_values(words, replacements))
        )

    def join_tokens(self, separator: pa.Scalar = _SPACE) -> pa.Array:
        """Return each text's tokens joined by `separator`."""
        lists = pa.LargeListArray.from_arrays(self.offsets, self.tokens.decode_rows())
        return pc.binary_join(lists, separator)


def split_tokens(values: pa.Array) -> TokenLists:
    """Split the single-spaced `values` into tokens."""
    lists = pc.split_pattern(values, " ")
    words = dictionary_encode(lists.flatten())
    split = TokenLists(lists.offsets.to_numpy().astype(np.int64), words)
    return split.filter_tokens(~split.is_in([""]))


def is_in_set(values: pa.Array, members: Collection[str]) -> np.ndarray:
    """Return which `values` are in `members`."""
    return pc.is_in(values, pa.array(list(members), TEXT_TYPE)).to_numpy(zero_copy_only=False)


def replace_values(values: pa.Array, replacements: Mapping[str, str]) -> pa.Array:
    """Replace the `values` that are keys of `replacements`."""
    indices = pc.index_in(values, pa.array(list(replacements), TEXT_TYPE))
    return pc.coalesce(pa.array(list(replacements.values()), TEXT_TYPE).take(indices), values)
