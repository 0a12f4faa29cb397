"""Agreement of two columns on anchor pairs, relative to their agreement on shuffled pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.comparison.token_overlap import CONTAINMENT, COSINE
from workbench.schema.value_overlap import hash_comparison_keys
from workbench.standardize.text import normalize_words
from workbench.tfidf.token_sets import build_token_sets, compute_overlap, tokenize_texts

MIN_ROWS_PER_CODE = 3
_MAX_PAIR_COUNT = 400
_CONFIDENCE_Z = 2.5
_MIN_NUMERIC_FRACTION = 0.8
_CLOSENESS_SCALE = 0.2  # Relative to the median difference of shuffled pairs.
_NUMBER_PATTERN = r"^[-+]?[0-9]{1,15}(?:\.[0-9]+)?$"


class Agreement(NamedTuple):
    """Similarity above chance (Cohen's kappa): 0 at the chance rate, 1 if always identical."""

    excess: float = 0.0
    error: float = np.inf  # The half-width of the confidence interval of `excess`.
    equality: float = 0.0  # The same as `excess`, counting only equal values.
    coverage: float = 0.0  # The fraction of anchor pairs with both values.
    is_numeric: bool = False

    @property
    def lower_bound(self) -> float:
        return self.excess - self.error

    @property
    def upper_bound(self) -> float:
        return self.excess + self.error


class ComparableColumn(NamedTuple):
    """The cells of one column on the anchor pairs."""

    texts: pa.Array
    keys: np.ndarray  # uint64 comparison keys; 0 if missing
    numbers: np.ndarray | None  # float64, if the column holds numbers
    is_date: bool
    is_categorical: bool  # Whether its values repeat enough to be codes.
    first_set: int  # The index of its first cell's token set.


def estimate_agreement(observed: np.ndarray, shuffled: np.ndarray) -> tuple[float, float]:
    """Return the excess and error of the similarities `observed` over those of `shuffled` pairs."""
    count = len(observed)
    headroom = 1 - float(shuffled.mean()) if count > 1 else 0
    if headroom <= 0:
        return 0.0, np.inf
    excess = float(observed.mean() - shuffled.mean()) / headroom
    # The delta method, with a pseudo-count so that a few identical values are not certain.
    variance = float(observed.var() + (1 - excess) ** 2 * shuffled.var()) + 2 / count
    return excess, _CONFIDENCE_Z * (variance / count) ** 0.5 / headroom


def parse_numbers(texts: pa.Array) -> np.ndarray:
    """Return `texts` as floats, ignoring currency signs and digit grouping; NaN if not a number."""
    texts = pc.replace_substring_regex(texts, r"[\p{Sc}% ]|,([0-9]{3})\b", r"\1")
    texts = pc.replace_substring(texts, ",", ".")
    numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER_PATTERN), texts, None)
    return pc.ascii_ltrim(numbers, "+").cast(pa.float64()).to_numpy(zero_copy_only=False)


class AgreementMeter:
    """Measures the agreement of any two of `columns`, which are aligned by anchor pair."""

    def __init__(self, columns: Sequence[pa.Array], roles: Sequence[str | None]) -> None:
        self.columns = [
            _prepare_column(texts, role, index * len(texts))
            for index, (texts, role) in enumerate(zip(columns, roles, strict=True))
        ]
        cells = pc.dictionary_encode(pa.concat_arrays(columns))
        ngrams = tokenize_texts(normalize_words(cells.dictionary), "ngrams")
        documents = ngrams.unite([cells.indices.to_numpy()], len(cells))
        self._sets = build_token_sets([documents], documents.count_documents(), len(cells))

    def estimate_equality(self, left_index: int, right_index: int) -> float:
        """Return a fast estimate of how much more often two columns are equal than by chance."""
        left, right = (self.columns[i].keys[:_MAX_PAIR_COUNT] for i in (left_index, right_index))
        observed = np.count_nonzero((left == right) & (left != 0))
        chance = np.count_nonzero((left[1:] == right[:-1]) & (left[1:] != 0))
        return (observed - chance) / len(left)

    def measure_agreement(self, left_index: int, right_index: int) -> Agreement:
        """Compare two columns by equality, and by numeric closeness or shared n-grams."""
        left, right = self.columns[left_index], self.columns[right_index]
        filled_rows = np.flatnonzero((left.keys != 0) & (right.keys != 0))
        rows = filled_rows[:_MAX_PAIR_COUNT]
        if not len(rows):
            return Agreement()
        # The observed pairs, followed by the shuffled pairs.
        left_rows, right_rows = np.tile(rows, 2), np.append(rows, np.roll(rows, 1))
        is_equal = left.keys[left_rows] == right.keys[right_rows]
        similarities = is_equal.astype(float)
        if left.numbers is not None and right.numbers is not None:
            differences = np.abs(left.numbers[left_rows] - right.numbers[right_rows])
            is_equal |= differences == 0
            similarities = np.fmax(is_equal, _compute_closeness(differences))
        elif not (left.is_date or right.is_date):
            overlap = compute_overlap(
                self._sets, left.first_set + left_rows, right.first_set + right_rows
            )
            # A number that is contained in a text is a part of it, not its counterpart.
            has_numbers = left.numbers is not None or right.numbers is not None
            measures = [COSINE] if has_numbers else [COSINE, CONTAINMENT]
            similarities = np.fmax(is_equal, overlap[:, measures].mean(axis=1))
        equality, equality_error = estimate_agreement(*is_equal.reshape(2, -1))
        excess, error = max(
            estimate_agreement(*similarities.reshape(2, -1)), (equality, equality_error)
        )
        is_numeric = left.numbers is not None and right.numbers is not None
        return Agreement(excess, error, equality, len(filled_rows) / len(left.keys), is_numeric)


def _prepare_column(texts: pa.Array, role: str | None, first_set: int) -> ComparableColumn:
    keys = hash_comparison_keys(texts, role if role == "phone" else None)
    numbers = parse_numbers(texts)
    is_numeric = np.isfinite(numbers).sum() > _MIN_NUMERIC_FRACTION * np.count_nonzero(keys)
    filled_keys = keys[keys != 0]
    is_categorical = role != "date" and len(np.unique(filled_keys)) * MIN_ROWS_PER_CODE <= len(
        filled_keys
    )
    is_quantity = is_numeric and role not in ("phone", "date")
    return ComparableColumn(
        texts, keys, numbers if is_quantity else None, role == "date", is_categorical, first_set
    )


def _compute_closeness(differences: np.ndarray) -> np.ndarray:
    """Map the `differences` of the observed and then the shuffled pairs to (0, 1]."""
    shuffled = differences[len(differences) // 2 :]
    shuffled = shuffled[shuffled > 0]
    if not len(shuffled):
        return np.zeros(len(differences))
    return np.exp(-differences / (_CLOSENESS_SCALE * np.median(shuffled)))
