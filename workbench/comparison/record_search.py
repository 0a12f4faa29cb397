"""Fuzzy search for the rows most similar to a few query values, without an index."""

import threading
from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from workbench.kernels.pairs import pack_pairs
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.people import get_nickname_ids, load_nickname_table
from workbench.standardize.text import normalize_words
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.standardize.words import split_tokens
from workbench.utils.progress import check_cancelled, report_progress

MAX_QUERY_TOKENS = 30
MIN_SIMILARITY = 0.6  # of two tokens, or of two complete values
_NICKNAME_SIMILARITY, _ABBREVIATION_SIMILARITY, _BLANK_SCORE = 0.85, 0.6, 0.25
MIN_SUBSTRING_LENGTH = 3  # Shorter queries are not searched for as substrings.
MIN_RELATIVE_SCORE = 0.5
# Each is (base, slope) of a score `base + slope * fraction`, where `fraction` is the part of
# the value's tokens, of a token or of the value that the query covers.
_TOKEN_COVERAGE_SCORE, _PREFIX_SCORE, _SUBSTRING_SCORE = (0.85, 0.15), (0.7, 0.3), (0.6, 0.4)
_MAX_ABBREVIATION_LENGTH = 4


class SearchColumn:
    """A column's distinct values, as tokens and with spaces removed."""

    def __init__(self, column: pd.Series) -> None:
        self.encoded = dictionary_encode(column).map_values(normalize_words)
        self.counts = self.encoded.count_values()
        check_cancelled()
        split = split_tokens(self.encoded.values)
        self.codes, self.value_indices = split.tokens.codes, split.get_text_indices()
        self.token_counts, self.words = np.diff(split.offsets), split.tokens.values
        self.word_rows = np.bincount(self.codes, self.counts[self.value_indices], len(self.words))
        self.nicknames = get_nickname_ids(self.words)
        self.packed = pc.replace_substring(self.encoded.values, " ", "")
        self.word_lengths, self.lengths = (
            pc.utf8_length(values).to_numpy() for values in (self.words, self.packed)
        )

    def compute_similarity(self, words: list[str]) -> np.ndarray:
        """Return, per distinct value, the greater of the token and whole-value similarities."""
        return np.maximum(
            self._compute_token_similarity(words), self._compute_value_similarity("".join(words))
        )

    def _compute_token_similarity(self, words: list[str]) -> np.ndarray:
        """Weight the query `words` by rarity, and penalize extra tokens slightly."""
        total, weight_sum = np.zeros(len(self.token_counts)), 0.0
        for word in words:
            check_cancelled()
            similarities = self._compare_token(word)
            token_indices = np.flatnonzero((similarities > 0)[self.codes])
            best = np.zeros(len(self.token_counts))
            np.maximum.at(
                best, self.value_indices[token_indices], similarities[self.codes[token_indices]]
            )
            weight = compute_rarity_weight(self.word_rows, similarities)
            total, weight_sum = total + weight * best, weight_sum + weight
        base, slope = _TOKEN_COVERAGE_SCORE
        return total / weight_sum * (base + slope * np.minimum(len(words) / self.token_counts, 1))

    def _compare_token(self, word: str) -> np.ndarray:
        similarities = _compute_edit_similarity(word, self.words, self.word_lengths)
        has_prefix = _to_mask(pc.starts_with(self.words, word))
        base, slope = _PREFIX_SCORE
        similarities[has_prefix] = np.maximum(
            similarities[has_prefix], base + slope * len(word) / self.word_lengths[has_prefix]
        )
        prefix_lengths = range(1, min(len(word), _MAX_ABBREVIATION_LENGTH + 1))
        prefixes = pa.array([word[:length] for length in prefix_lengths], TEXT_TYPE)
        if word.isalpha():
            similarities = np.maximum(
                similarities, _ABBREVIATION_SIMILARITY * _to_mask(pc.is_in(self.words, prefixes))
            )
        if nickname_id := get_nickname_ids(pa.array([word], TEXT_TYPE))[0]:
            nickname_indices = np.flatnonzero(self.nicknames)
            nickname_ids = self.nicknames[nickname_indices]
            pairs = pack_pairs(nickname_ids, np.full_like(nickname_ids, nickname_id))
            equivalent_indices = nickname_indices[np.isin(pairs, load_nickname_table()[1])]
            similarities[equivalent_indices] = np.maximum(
                similarities[equivalent_indices], _NICKNAME_SIMILARITY
            )
        return similarities

    def _compute_value_similarity(self, text: str) -> np.ndarray:
        similarities = _compute_edit_similarity(text, self.packed, self.lengths)
        if len(text) >= MIN_SUBSTRING_LENGTH:
            has_substring = _to_mask(pc.match_substring(self.packed, text))
            base, slope = _SUBSTRING_SCORE
            similarities[has_substring] = np.maximum(
                similarities[has_substring], base + slope * len(text) / self.lengths[has_substring]
            )
        return similarities


class RecordFinder:
    """Searches of one table. Each column is prepared once, when it is first searched."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self._columns: dict[Hashable, SearchColumn] = {}
        self._lock = threading.Lock()

    def rank_rows(self, query: Mapping[Hashable, str], limit: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions and scores of the best `limit` rows; ties keep table order.

        A score is the mean similarity over the columns of `query`, weighted by the rarity of the
        matched values.
        """
        total, weight_sum = np.zeros(len(self.table)), 0.0
        is_match = np.zeros(len(self.table), bool)
        for index, (name, text) in enumerate(query.items()):
            report_progress("Searching", index, len(query))
            if (
                words := normalize_words(pa.array([text], TEXT_TYPE))[0]
                .as_py()
                .split()[:MAX_QUERY_TOKENS]
            ):
                column = self._get_column(name)
                similarities = column.compute_similarity(words)
                weight = compute_rarity_weight(column.counts, similarities)
                total += column.encoded.broadcast_to_rows(
                    weight * similarities**2, weight * _BLANK_SCORE
                )
                is_match |= column.encoded.broadcast_to_rows(similarities > 0, False)
                weight_sum += weight
        if not is_match.any():
            return np.empty(0, np.int64), np.empty(0)
        rows = np.flatnonzero(is_match & (total >= MIN_RELATIVE_SCORE * total[is_match].max()))
        if len(rows) > limit:
            rows = rows[total[rows] >= np.partition(total[rows], -limit)[-limit]]
        rows = rows[np.argsort(-total[rows], kind="stable")[:limit]]
        return rows, np.round(total[rows] / weight_sum, 4)

    def _get_column(self, name: Hashable) -> SearchColumn:
        with self._lock:
            if name not in self._columns:
                self._columns[name] = SearchColumn(self.table[name])
            return self._columns[name]


def compute_rarity_weight(row_counts: np.ndarray, similarities: np.ndarray) -> float:
    """Return the inverse document frequency, in bits, of the best match; 1 if none."""
    if not similarities.any():
        return 1.0
    return float(
        np.log2(1 + row_counts.sum() / row_counts[similarities == similarities.max()].sum())
    )


def _compute_edit_similarity(text: str, values: pa.Array, lengths: np.ndarray) -> np.ndarray:
    """Return the normalized OSA similarity, or 0 where it is below `MIN_SIMILARITY`."""
    similarities = np.zeros(len(values))
    passes_length_filter = np.minimum(lengths, len(text)) >= MIN_SIMILARITY * np.maximum(
        lengths, len(text)
    )
    candidates = values.filter(passes_length_filter).to_numpy(zero_copy_only=False)
    similarities[passes_length_filter] = process.cdist(
        [text], candidates, scorer=OSA.normalized_similarity, score_cutoff=MIN_SIMILARITY - 1e-6
    )[0]
    return similarities


def _to_mask(values: pa.Array) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)
