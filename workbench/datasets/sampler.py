"""Seeded, vectorised sampling of columns, and corruption of duplicate rows."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from workbench.utils.errors import WorkbenchError

MAX_ROWS = 10_000_000

# Columns of Python strings, in which "" is a missing value. `+` concatenates element-wise.
TextColumns = dict[str, np.ndarray]
TextTransform = Callable[[str], str]

_ADJACENT_KEYS = dict(zip("qwertyuiopasdfghjklzxcvbnm", "wertyuioposdfghjklkxcvbnmn", strict=True))


def map_values(transform: TextTransform, values: np.ndarray) -> np.ndarray:
    """Apply `transform` to each of `values` and return an object array."""
    return np.array([transform(value) for value in values.tolist()], dtype=object)


def format_integers(numbers: np.ndarray, width: int = 1) -> np.ndarray:
    """Format `numbers` as strings, zero-padded to `width`."""
    distinct_numbers, codes = np.unique(numbers, return_inverse=True)
    return np.array([str(number).zfill(width) for number in distinct_numbers.tolist()], object)[
        codes
    ]


def make_word_replacer(replacements: Mapping[str, str]) -> TextTransform:
    """Return a transform that substitutes whole words and phrases by `replacements`."""
    pattern = re.compile("|".join(rf"(?<!\w){re.escape(word)}(?!\w)" for word in replacements))
    return lambda value: pattern.sub(lambda match: replacements[match[0]], value)


class DatasetSampler:
    """Random state and row layout of one table of `row_count` rows.

    The first `entity_count` rows are the originals and the remaining rows are their duplicates.
    `entity_ids` maps each row to its original.
    """

    def __init__(self, row_count: int, seed: int) -> None:
        for name, value in {"rows": row_count, "seed": seed}.items():
            if not isinstance(value, int | np.integer) or value < 0:
                raise WorkbenchError(f"{name} must be a non-negative integer, got {value!r}.")
        if row_count > MAX_ROWS:
            raise WorkbenchError(f"rows must be at most {MAX_ROWS:,}, got {row_count:,}.")
        self.rng = np.random.default_rng(seed)
        self.row_count = int(row_count)
        self.entity_count = max(1, round(self.row_count * 0.65))
        duplicate_entity_ids = self.draw_zipf_ranks(
            -(-self.entity_count // 2),
            max(0, self.row_count - self.entity_count),
            offset_fraction=0.3,
        )
        self.entity_ids = np.concatenate([np.arange(self.entity_count), duplicate_entity_ids])[
            : self.row_count
        ]

    def draw_mask(self, probability: float, count: int) -> np.ndarray:
        """Return `count` booleans, each true with `probability`."""
        return self.rng.random(count) < probability

    def draw_zipf_ranks(self, rank_count: int, count: int, offset_fraction: float) -> np.ndarray:
        """Draw `count` integers below `rank_count` from a Zipf-Mandelbrot distribution.

        The first `offset_fraction` of the ranks have similar probabilities.
        """
        cumulative_weights = np.cumsum(
            1 / (np.arange(rank_count) + max(1, offset_fraction * rank_count))
        )
        return np.searchsorted(cumulative_weights, self.rng.random(count) * cumulative_weights[-1])

    def draw_words(
        self, words: Sequence[str], count: int, offset_fraction: float = 0.3
    ) -> np.ndarray:
        """Draw `count` of `words`, with Zipf-distributed indices."""
        return np.array(words, dtype=object)[
            self.draw_zipf_ranks(len(words), count, offset_fraction)
        ]

    def draw_numbers(self, low: int, high: int, count: int, width: int = 1) -> np.ndarray:
        """Draw `count` integers in [`low`, `high`) as strings, zero-padded to `width`."""
        return format_integers(self.rng.integers(low, high, count), width)

    def draw_dates(self, first_year: int, last_year: int, count: int) -> np.ndarray:
        """Draw `count` ISO dates from `first_year` to `last_year` inclusive."""
        days = np.arange(str(first_year), str(last_year + 1), dtype="datetime64[D]")
        return days.astype(str).astype(object)[self.rng.integers(0, len(days), count)]

    def duplicate_originals(self, originals: TextColumns) -> TextColumns:
        """Return the rows of `originals`, followed by their duplicates."""
        return {name: values[self.entity_ids] for name, values in originals.items()}

    def sample_duplicate_rows(self, probability: float) -> np.ndarray:
        """Return the indices of duplicate rows, each selected with `probability`."""
        return self.entity_count + np.flatnonzero(
            self.draw_mask(probability, max(0, self.row_count - self.entity_count))
        )

    def sample_rows(self, probability: float) -> np.ndarray:
        """Return the indices of rows, each selected with `probability`."""
        return np.flatnonzero(self.draw_mask(probability, self.row_count))

    def reformat_values(
        self, values: np.ndarray, probability: float, transform: TextTransform
    ) -> None:
        """Apply `transform` in place to each of `values` with `probability`."""
        rows = self.sample_rows(probability)
        values[rows] = map_values(transform, values[rows])

    def corrupt_values(
        self, values: np.ndarray, probability: float, transform: TextTransform
    ) -> None:
        """Apply `transform` in place to each duplicate row's value with `probability`."""
        rows = self.sample_duplicate_rows(probability)
        values[rows] = map_values(transform, values[rows])

    def add_typo(self, value: str) -> str:
        """Delete, double, transpose or substitute (by an adjacent key) one letter of `value`."""
        index, edit_type = divmod(int(self.rng.random() * 4 * len(value)), 4)
        bigram = value[index : index + 2]
        if len(value) < 4 or not (bigram.isalpha() and bigram.islower()):
            return value
        edits = (
            bigram[1:],
            bigram[0] + bigram,
            bigram[::-1],
            _ADJACENT_KEYS.get(bigram[0], "e") + bigram[1:],
        )
        return value[:index] + edits[edit_type] + value[index + 2 :]

    def corrupt_last_digit(self, value: str) -> str:
        """Replace the last digit of `value` with a different one."""
        return value and value[:-1] + str((int(value[-1]) + self.rng.integers(1, 10)) % 10)

    def build_table(
        self, columns: TextColumns, id_prefix: str, missing_rates: Mapping[str, float]
    ) -> pd.DataFrame:
        """Return `columns` as a shuffled table with the additional columns `id` and `entity`.

        `missing_rates` maps a column name to the probability that a value is removed.
        """
        for name, probability in missing_rates.items():
            columns[name][self.sample_rows(probability)] = ""
        order = self.rng.permutation(self.row_count)
        ids = id_prefix + format_integers(
            np.arange(self.row_count) + 1, max(4, len(str(self.row_count)))
        )
        shuffled_columns = {name: values[order] for name, values in columns.items()}
        entity_labels = format_integers(pd.factorize(self.entity_ids[order])[0] + 1)
        table = pd.DataFrame({"id": ids, **shuffled_columns, "entity": entity_labels}, dtype="str")
        return table.mask(table == "")
