"""Comparison options that are inferred from a table and stored with its schema."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.records.fields import ComparisonField, StandardizedColumn
from workbench.records.values import StandardizedValues

MIN_FREQUENT_SPELLING_ROWS = 2
MAX_FREQUENT_SPELLINGS = 10_000
_SPELLING_SCHEMAS = (["name"], ["place_spelling"], ["category_spelling"])
# Values that differ in a number or a short word, such as `Zone A`, are not misspellings.
_DESIGNATOR_PATTERN = r"\d|(?:^| )\S\S?(?: |$)"


class ComparisonOptions(NamedTuple):
    """The defaults are those of a stored model that has no options.

    Attributes
    ----------
    uses_name_rules : Whether generic words, model numbers and conflicting middle names have
        their own rules.
    transliterated_columns : The columns whose Cyrillic and Greek text is compared in Latin script.
    spelling_counts : In a table of one field, (key, row count) of the values that repeat.
    """

    uses_name_rules: bool = False
    transliterated_columns: tuple[Hashable, ...] = ()
    spelling_counts: tuple[tuple[int, int], ...] = ()

    def get_spelling_counts(self, values: StandardizedValues) -> np.ndarray:
        """Return the row count of each of `values`, or 0 if it is not listed."""
        keys, counts = np.array(self.spelling_counts, np.int64).reshape(-1, 2).T
        indices = pc.index_in(_compute_keys(values), pa.array(keys)).fill_null(-1).to_numpy()
        return np.append(counts, 0)[indices]


def _compute_keys(values: StandardizedValues) -> np.ndarray:
    """Return 53 bits of each hash, which JSON and TOML represent exactly."""
    return (values.hashes % np.uint64(2**53)).astype(np.int64)


def count_spellings(
    fields: Sequence[ComparisonField], columns: Sequence[StandardizedColumn]
) -> tuple[tuple[int, int], ...]:
    """Return `ComparisonOptions.spelling_counts`. `columns` have one code per row."""
    if [field.comparison_type for field in fields] not in _SPELLING_SCHEMAS:
        return ()
    values, counts = columns[0].values, columns[0].count_values()
    has_designator = pc.match_substring_regex(values.text, _DESIGNATOR_PATTERN).to_numpy(False)
    is_listed = (counts >= MIN_FREQUENT_SPELLING_ROWS) & ~has_designator
    keys, counts = _compute_keys(values)[is_listed], counts[is_listed]
    order = np.lexsort((keys, -counts))[:MAX_FREQUENT_SPELLINGS]
    return tuple(zip(keys[order].tolist(), counts[order].tolist(), strict=True))
