"""The words and character n-grams of records, whichever field holds them."""

from enum import IntEnum

import numpy as np
import pyarrow as pa

from workbench.comparison.term_frequencies import FrequencyTable
from workbench.kernels.comparison.token_overlap import TokenSets
from workbench.records.table import RecordTable
from workbench.tfidf.token_sets import TokenType, build_token_sets, tokenize_texts
from workbench.utils.arrays import compute_offsets
from workbench.utils.progress import map_parallel

NAME_TYPES = frozenset({"name", "given", "middle", "surname"})
DETAIL_TYPES = frozenset({"text", "label", "address", "place"})
# Tokens of these fields say nothing that their own comparison does not.
UNTOKENIZED_TYPES = frozenset({"coordinates", "measure", "gender"})
TOKEN_TYPES: tuple[TokenType, ...] = ("words", "ngrams")


class View(IntEnum):
    """A group of fields whose tokens form one set per record."""

    RECORD = 0  # All fields.
    NAME = 1  # The fields that name the entity.
    DETAILS = 2  # The other text fields.


class RecordTokens:
    """Token sets of each view of each record, weighted by their frequency among the records.

    `sets[token_type]` holds all views, and `get_set_indices` locates a record's set.
    `frequencies` has a table for each of `TOKEN_TYPES`. If given, it replaces those of `records`.
    """

    def __init__(
        self, records: RecordTable, frequencies: tuple[FrequencyTable, ...] | None = None
    ) -> None:
        self.record_count = len(records)
        types = [field.comparison_type for field in records.schema.fields]
        used = [index for index, name in enumerate(types) if name not in UNTOKENIZED_TYPES] or [0]
        names = [index for index in used if types[index] in NAME_TYPES] or used[:1]
        details = [index for index in used if types[index] in DETAIL_TYPES and index not in names]

        texts = [records.columns[index].values.text for index in used]
        bases = compute_offsets(np.array([len(text) for text in texts]))
        value_indices = {
            index: np.where((codes := records.columns[index].codes) < 0, -1, codes + base)
            for index, base in zip(used, bases, strict=False)
        }

        def build_sets(token_type: TokenType) -> tuple[TokenSets, FrequencyTable]:
            values = tokenize_texts(pa.concat_arrays(texts), token_type)
            views = [
                values.unite([value_indices[index] for index in fields], len(records))
                for fields in (used, names, details)
            ]
            if frequencies:
                table = frequencies[TOKEN_TYPES.index(token_type)]
            else:
                counts = views[View.RECORD].count_documents()
                table = FrequencyTable(values.vocabulary, counts, len(records))
            counts = table.get_counts(values.vocabulary)
            return build_token_sets(views, counts, table.total_count), table

        sets, self.frequencies = zip(
            *map_parallel("Preparing", build_sets, TOKEN_TYPES), strict=True
        )
        self.sets: dict[TokenType, TokenSets] = dict(zip(TOKEN_TYPES, sets, strict=True))

    def get_set_indices(self, view: View, record_indices: np.ndarray) -> np.ndarray:
        """Return the index of the set of `view` for each of `record_indices`."""
        return record_indices + view * self.record_count
