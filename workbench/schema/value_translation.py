"""Translation between two columns that code the same categories differently."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.schema.column_agreement import (
    MIN_ROWS_PER_CODE,
    Agreement,
    estimate_agreement,
    parse_numbers,
)
from workbench.schema.value_overlap import hash_comparison_keys
from workbench.standardize.text import fold_text
from workbench.standardize.text_conversion import TEXT_TYPE

_MIN_FORWARD_ACCURACY = 0.7  # Above chance, in the more predictable direction.
_MIN_BACKWARD_ACCURACY = 0.5
_MIN_MAJORITY_FRACTION = 0.6
_MIN_SENTINEL_COUNT = 5
_MIN_SENTINEL_FRACTION = 0.02
_MAX_SENTINEL_RELATIVE_AGREEMENT = 0.3
_MIN_OTHER_VALUE_AGREEMENT = 0.6
_SENTINEL_PATTERN = r"^(?:0+|-1|-?9{2,})(?:\.0+)?$"


class ValueMap(NamedTuple):
    """A rewrite of a column's values for comparison. Keys are output of `fold_text`."""

    replacements: dict[str, str]  # "" is a missing value.
    keeps_unlisted: bool

    def map_values(self, values: pa.Array) -> pa.Array:
        """Return the replacement of each of `values`."""
        indices = pc.index_in(fold_text(values), pa.array(list(self.replacements), TEXT_TYPE))
        replaced = pa.array(list(self.replacements.values()), TEXT_TYPE).take(indices)
        return pc.coalesce(replaced, values) if self.keeps_unlisted else replaced.fill_null("")


def measure_code_agreement(left_keys: np.ndarray, right_keys: np.ndarray) -> Agreement:
    """Return how well each column predicts the other, or no agreement unless both do.

    Keys are aligned by anchor pair, and 0 is missing. Accuracy is cross-validated.
    """
    is_filled = (left_keys != 0) & (right_keys != 0)
    (left, left_values), (right, right_values) = (
        pd.factorize(keys[is_filled]) for keys in (left_keys, right_keys)
    )
    code_counts = len(left_values), len(right_values)
    if min(code_counts) < 2 or max(code_counts) * MIN_ROWS_PER_CODE > len(left):
        return Agreement()
    backward, forward = sorted([_predict_codes(left, right), _predict_codes(right, left)])
    if forward[0] - forward[1] < _MIN_FORWARD_ACCURACY or backward[0] < _MIN_BACKWARD_ACCURACY:
        return Agreement()
    return Agreement((forward[0] + backward[0]) / 2, forward[1], 0, float(is_filled.mean()))


def _predict_codes(inputs: np.ndarray, outputs: np.ndarray) -> tuple[float, float]:
    """Return the excess and error of predicting each output by majority vote of the other rows."""
    counts = np.zeros((inputs.max() + 1, outputs.max() + 1), np.int32)
    np.add.at(counts, (inputs, outputs), 1)
    second, first = np.partition(counts, -2, axis=1)[inputs, -2:].T
    own = counts[inputs, outputs]
    is_correct = (own == first) & (own - 1 > second)
    is_predictable = counts.sum(axis=1)[inputs] > 1
    is_mode = outputs == counts.sum(axis=0).argmax()
    return estimate_agreement(is_correct[is_predictable], is_mode[is_predictable])


def learn_translation(left: pa.Array, right: pa.Array) -> tuple[ValueMap, ValueMap]:
    """Return maps of both aligned columns to common labels. Other values become missing.

    Two codes correspond if one mostly occurs with the other. The label of a group of corresponding
    codes is its most frequent left code.
    """
    sides = (fold_text(texts).to_pylist() for texts in (left, right))
    pair_counts = Counter(pair for pair in zip(*sides, strict=True) if all(pair))
    totals: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    for pair, count in pair_counts.items():
        totals[0][pair[0]] += count
        totals[1][pair[1]] += count
    left_labels: dict[str, str] = {}
    right_labels: dict[str, str] = {}
    for (left_code, right_code), count in pair_counts.most_common():
        code_totals = totals[0][left_code], totals[1][right_code]
        # A single co-occurrence may be a false anchor, unless neither code occurs elsewhere.
        total = min(code_totals) if count > 1 else max(code_totals)
        if count >= _MIN_MAJORITY_FRACTION * total:
            label = left_labels.get(left_code) or right_labels.get(right_code) or left_code
            left_labels.setdefault(left_code, label)
            right_labels.setdefault(right_code, label)
    return ValueMap(left_labels, False), ValueMap(right_labels, False)


def is_sentinel_candidate(values: pa.Array) -> np.ndarray:
    """Return which `values` are numbers that often stand for unknown: 0, -1, 99, 999 and so on."""
    return np.asarray(pc.match_substring_regex(values, _SENTINEL_PATTERN))


def find_sentinels(texts: pa.Array, other_texts: pa.Array) -> ValueMap | None:
    """Return a map that blanks the numbers in `texts` that stand for unknown, if there are any.

    Such a number is frequent, and does not predict the aligned `other_texts` as other values do.
    """
    keys, other_keys = hash_comparison_keys(texts), hash_comparison_keys(other_texts)
    is_filled = (keys != 0) & (other_keys != 0)
    is_candidate = is_sentinel_candidate(texts) & is_filled
    is_regular = is_filled & ~is_candidate & ~is_sentinel_candidate(other_texts)
    if not is_candidate.any() or not is_regular.any():
        return None
    numbers, other_numbers = parse_numbers(texts), parse_numbers(other_texts)
    differences = np.abs(numbers - other_numbers)
    tolerance = np.quantile(np.nan_to_num(differences[is_regular]), _MIN_OTHER_VALUE_AGREEMENT)
    sentinels = {}
    for value in texts.filter(is_candidate).unique().to_pylist():
        has_value = np.asarray(pc.equal(texts, value)) & is_filled
        if has_value.sum() < max(_MIN_SENTINEL_COUNT, _MIN_SENTINEL_FRACTION * is_filled.sum()):
            continue
        is_close = np.abs(other_numbers - float(value)) <= tolerance
        chance = is_close[is_filled].mean()
        if is_close[has_value].mean() - chance < _MAX_SENTINEL_RELATIVE_AGREEMENT * (1 - chance):
            sentinels[value] = ""
    return ValueMap(sentinels, True) if sentinels else None
