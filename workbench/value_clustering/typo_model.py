"""The probability that a rare value is a typo of a frequent one, fitted to the column by EM.

A value has two sources of neighbours. Typos arise in proportion to its rows, at the column's typo
rate. Valid values such as Bolton and Boston are neighbours by coincidence, at a rate that depends
on the type of edit and the length of the word, but hardly on the rows. Both rates have gamma
priors, which decide in a short column.
"""

import numpy as np

from workbench.standardize.words import TokenLists
from workbench.value_clustering.edits import EDIT_TYPES
from workbench.value_clustering.keys import sum_by_text
from workbench.value_clustering.typo_candidates import (
    MIN_COUNT_RATIO,
    TypoCandidates,
    Vocabulary,
)

_ITERATION_COUNT = 15
_PRIOR_TYPO_RATE, _PRIOR_ROW_COUNT = 0.03, 50
_MIN_TYPO_RATE = 0.001
_HEAVY_TAIL_WEIGHT = 0.02
_PRIOR_COINCIDENCE_COUNT = 5
_PRIOR_VALUE_COUNT = 5
_BASE_REPEAT_COUNT = 0.3
_LENGTH_BOUNDS = np.array([4, 5, 6, 8, 10])
_COINCIDENCE_BY_LENGTH = np.array([30, 10, 3, 1, 0.4, 0.15])
_COINCIDENCE_BY_CONTEXT = np.array([1, 0.3, 0.1])  # By the number of other words: 0, 1, more.
_FREQUENCY_EXPONENT = 0.25
_TYPO_FRACTIONS, _VARIANTS_PER_CHARACTER, _REPEAT_RATES, _COINCIDENCE_RATES, _MIN_WORD_LENGTHS = (
    np.array(list(EDIT_TYPES.values())).T
)


def _compute_strata(word_lengths: np.ndarray, word_counts: np.ndarray) -> np.ndarray:
    """Return the stratum of words of `word_lengths` in values that have `word_counts` words."""
    context = np.minimum(word_counts, len(_COINCIDENCE_BY_CONTEXT)) - 1
    return context * len(_COINCIDENCE_BY_LENGTH) + _LENGTH_BOUNDS.searchsorted(
        word_lengths, "right"
    )


def _estimate_count_probabilities(
    counts: np.ndarray, typo_weights: np.ndarray, histogram: np.ndarray
) -> np.ndarray:
    """Return the probability that a valid word has each of `counts` rows.

    `histogram` counts all words by the binary logarithm of their rows. The typos and the word
    itself are subtracted from it, and it is smoothed towards Zipf's law.
    """
    octaves = np.log2(counts).astype(np.int64)
    histogram = histogram - np.bincount(octaves, typo_weights, len(histogram))
    other_word_counts = np.maximum(histogram[octaves] - 1, 0)
    octave_probabilities = (other_word_counts + _PRIOR_VALUE_COUNT * 0.5 ** (octaves + 1)) / (
        histogram.sum() + _PRIOR_VALUE_COUNT
    )
    return octave_probabilities * 2.0 ** (octaves + 1) / (counts * (counts + 1))


def estimate_typo_probabilities(
    candidates: TypoCandidates, words: TokenLists, vocabulary: Vocabulary, group_counts: np.ndarray
) -> np.ndarray:
    """Return the posterior probability of each candidate. Those of one variant sum to under 1."""
    variants, targets, variant_words, target_words, edit_types = candidates
    codes, owners, word_counts = (
        words.tokens.codes,
        words.get_text_indices(),
        np.diff(words.offsets),
    )
    value_lengths = sum_by_text(words, vocabulary.lengths[codes])
    is_exposed = (vocabulary.is_eligible & (vocabulary.row_counts >= MIN_COUNT_RATIO))[codes]
    codes, owners = codes[is_exposed], owners[is_exposed]
    exposed_row_count = group_counts[owners] @ (vocabulary.lengths[codes] / value_lengths[owners])

    prior_rates = np.outer(
        np.outer(_COINCIDENCE_BY_CONTEXT, _COINCIDENCE_BY_LENGTH), _COINCIDENCE_RATES
    )
    strata = _compute_strata(vocabulary.lengths[codes], word_counts[owners])
    exposures = np.bincount(strata, minlength=len(prior_rates))
    rate_denominators = (exposures[:, None] + _PRIOR_COINCIDENCE_COUNT / prior_rates).ravel()
    lengths = vocabulary.lengths[target_words]
    cells = _compute_strata(lengths, word_counts[targets]) * len(EDIT_TYPES) + edit_types

    target_counts = group_counts[targets]
    edited_row_counts = (
        target_counts * lengths / value_lengths[targets] * _TYPO_FRACTIONS[edit_types]
    )
    popularities = target_counts**_FREQUENCY_EXPONENT
    variant_limits = lengths * _VARIANTS_PER_CHARACTER[edit_types]
    # The rows of a misspelt word, in any value, have a mixture of geometric distributions:
    # habitual misspellings repeat more often than accidental ones.
    misspelt_counts = vocabulary.row_counts[variant_words]
    means = _BASE_REPEAT_COUNT + vocabulary.row_counts[target_words] * _REPEAT_RATES[edit_types]
    typo_count_probabilities = sum(
        (mean / (1 + mean)) ** (misspelt_counts - 1) / (1 + mean) / 2
        for mean in (means, np.minimum(means, np.sqrt(means) / 2))
    )
    typo_count_probabilities += _HEAVY_TAIL_WEIGHT / (misspelt_counts * (misspelt_counts + 1))
    eligible_counts = vocabulary.row_counts[vocabulary.is_eligible]
    histogram = np.bincount(np.log2(eligible_counts).astype(np.int64))
    typo_word_weights = group_counts[variants] / misspelt_counts

    typo_rate, coincidence_rates = _PRIOR_TYPO_RATE, prior_rates.ravel()
    probabilities = np.zeros(len(variants))
    for _ in range(_ITERATION_COUNT):
        valid_count_probabilities = _estimate_count_probabilities(
            misspelt_counts, probabilities * typo_word_weights, histogram
        )
        typo_counts = -variant_limits * np.expm1(-typo_rate * edited_row_counts / variant_limits)
        odds = (typo_counts * typo_count_probabilities) / (
            coincidence_rates[cells] * popularities * valid_count_probabilities
        )
        totals = 1 + np.bincount(variants, odds)[variants]
        probabilities = odds / totals
        # Only probable typos count. Many doubtful ones, as among surnames, would raise the rate
        # and thereby their own probabilities.
        typo_row_count = np.where(probabilities > 0.5, probabilities, 0) @ np.sqrt(
            group_counts[variants]
        )
        typo_rate = (typo_row_count + _PRIOR_TYPO_RATE * _PRIOR_ROW_COUNT) / (
            exposed_row_count + _PRIOR_ROW_COUNT
        )
        typo_rate = max(typo_rate, _MIN_TYPO_RATE)
        coincidence_counts = np.bincount(cells, 1 / totals / popularities, len(rate_denominators))
        coincidence_rates = (coincidence_counts + _PRIOR_COINCIDENCE_COUNT) / rate_denominators
    is_short = vocabulary.lengths[variant_words] < _MIN_WORD_LENGTHS[edit_types]
    return np.where(is_short, probabilities / 2, probabilities)
