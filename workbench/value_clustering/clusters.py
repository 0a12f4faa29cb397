"""The clusters of a column's distinct values, and the canonical value of each.

Values with a common key form a group. A rare group may then join one more frequent group. Rare
groups never connect two frequent ones.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.words import TokenLists
from workbench.utils.arrays import mark_run_starts
from workbench.utils.progress import report_progress
from workbench.value_clustering.keys import (
    find_first_occurrences,
    group_by_keys,
    hash_texts,
    hash_word_sequences,
    match_pattern,
    normalize_values,
    sum_by_text,
)
from workbench.value_clustering.typo_candidates import build_vocabulary, find_typo_candidates
from workbench.value_clustering.typo_model import estimate_typo_probabilities


class Tolerance(NamedTuple):
    """A variant of a group of `n` rows has at most `count_factor * n ** count_exponent` rows."""

    min_probability: float
    count_factor: float
    count_exponent: float

    def is_rare(self, variant_counts: np.ndarray, target_counts: np.ndarray) -> np.ndarray:
        """Return which of `variant_counts` are small enough for a variant of `target_counts`."""
        return variant_counts <= self.count_factor * target_counts**self.count_exponent


TOLERANCES = {
    "strict": None,
    "standard": Tolerance(0.6, 0.75, 0.5),
    "loose": Tolerance(0.02, 0.5, 1),
}
_LEGAL_FORMS = "inc corp co ltd llc llp lp plc pllc pty pvt gmbh ag sa bv nv srl sarl ltda".split()
_AMBIGUOUS_LEGAL_FORMS = ("co", "sa", "nv", "ag", "lp")  # Also Colorado, South Australia, Nevada.
_TWO_WORD_WEIGHT = 1.5
_MIN_UNORDERED_WORD_COUNT = 4  # With this many words, their order is ignored at any frequency.
_DIRECTIONAL_WORDS = "to from into for by on before after over not no without v vs".split()
_UNTIDY = r"^[\s\pZ]|[\s\pZ,;]$|[\s\pZ]{2}|[\pC\x{a0}]"


def _rank_spellings(values: pa.Array, counts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the index of the preferred spelling of each label of `labels`, by ascending label."""
    is_shared = np.bincount(labels)[labels] > 1
    texts, shared = values.filter(is_shared), np.flatnonzero(is_shared)
    criteria = {
        "label": labels[shared],
        "is_untidy": match_pattern(texts, _UNTIDY),
        "count": -counts[shared],
        "is_single_case": ~match_pattern(texts, r"\p{Lu}.*\p{Ll}"),
        "is_ascii": pc.string_is_ascii(texts),
        "letter_count": pc.negate(pc.count_substring_regex(texts, r"[^\s.]+")),
        "text": texts,
    }
    order = pc.sort_indices(pa.table(criteria), [(name, "ascending") for name in criteria])
    ranked = shared[order.to_numpy()]
    best = ranked[mark_run_starts(labels[ranked])]
    preferred = np.arange(len(values))
    preferred[labels[best]] = best
    return preferred[labels == np.arange(len(values))]


def _link_legal_forms(
    words: TokenLists, signatures: np.ndarray, counts: np.ndarray, tolerance: Tolerance
) -> np.ndarray:
    """Return the parent of each group among those that differ only in a trailing legal form."""
    before, after = words.get_positions()
    is_form = words.is_in(_LEGAL_FORMS) & (before > 0)
    is_form &= (after == 0) | ((after == 1) & np.roll(is_form, -1))
    parents = find_first_occurrences(
        hash_word_sequences(words.filter_tokens(~is_form)) + signatures
    )
    has_form = sum_by_text(words, is_form.astype(np.int64)) > 0
    is_clear = sum_by_text(words, (is_form & ~words.is_in(_AMBIGUOUS_LEGAL_FORMS)) * 1) > 0
    is_rare = tolerance.is_rare(counts, counts[parents])
    # `Acme` is `Acme Inc` at any frequency, unless there is also an `Acme LLC`.
    is_established = has_form & (~is_rare | (parents == np.arange(len(parents))))
    form_counts = np.bincount(parents, is_established, len(parents))
    is_only_form = (form_counts[parents] == 1) & (is_clear | is_clear[parents])
    return np.where(is_rare | is_only_form, parents, np.arange(len(parents)))


def _link_reordered_words(
    words: TokenLists, signatures: np.ndarray, counts: np.ndarray, tolerance: Tolerance
) -> np.ndarray:
    """Return the parent of each group among those with the same words and no numbers."""
    parents = find_first_occurrences(hash_word_sequences(words, ordered=False) + signatures)
    # Two words are often valid in both orders, as in Lake Forest and Forest Lake.
    weights = np.where(np.diff(words.offsets) == 2, _TWO_WORD_WEIGHT, 1)
    has_direction = sum_by_text(words, words.is_in(_DIRECTIONAL_WORDS) * 1) > 0
    weights[(np.diff(words.offsets) >= _MIN_UNORDERED_WORD_COUNT) & ~has_direction] = 0
    has_word = sum_by_text(words, words.match_pattern("..") * 1) > 0
    is_linked = (signatures == 0) & has_word & tolerance.is_rare(counts * weights, counts[parents])
    return np.where(is_linked, parents, np.arange(len(parents)))


def _link_typos(
    words: TokenLists, signatures: np.ndarray, counts: np.ndarray, tolerance: Tolerance
) -> np.ndarray:
    """Return the most probable correct spelling of each group, or the group itself."""
    vocabulary = build_vocabulary(words, counts)
    candidates = find_typo_candidates(words, signatures, vocabulary)
    probabilities = estimate_typo_probabilities(candidates, words, vocabulary, counts)
    variants, targets, variant_words, target_words, _ = candidates
    word_counts = vocabulary.row_counts
    is_accepted = (
        (probabilities >= tolerance.min_probability)
        & tolerance.is_rare(word_counts[variant_words], word_counts[target_words])
        & (tolerance.is_rare(counts[variants], counts[targets]) | (counts[variants] == 1))
    )
    accepted = np.flatnonzero(is_accepted)
    accepted = accepted[probabilities[accepted].argsort(kind="stable")]
    parents = np.arange(len(counts))
    parents[variants[accepted]] = targets[accepted]  # The last assignment is the most probable.
    return parents


def _find_roots(parents: np.ndarray) -> np.ndarray:
    """Return the root of each node of the forest `parents`."""
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return parents


def find_canonical_values(
    values: pa.Array, counts: np.ndarray, tolerance: Tolerance | None
) -> np.ndarray:
    """Return the index of the canonical value of each of the distinct `values`.

    `counts` holds their row counts. With `tolerance` None, only values with a common key merge.
    """
    report_progress("Grouping spellings", 0, 3)
    normalized = normalize_values(values)
    report_progress("Grouping spellings", 1, 3)
    labels = group_by_keys(normalized)
    leaders = _rank_spellings(values, counts, labels)
    group_counts = np.bincount(labels, counts, len(values))[labels[leaders]]
    # Groups are in descending order of rows. The hash makes ties independent of the row order.
    order = hash_texts(values.take(leaders)).argsort()
    order = order[(-group_counts[order]).argsort(kind="stable")]
    leaders, group_counts = leaders[order], group_counts[order]
    group_by_label = np.empty(len(values), np.int64)
    group_by_label[labels[leaders]] = np.arange(len(leaders))
    report_progress("Grouping spellings", 2, 3)
    roots = np.arange(len(leaders))
    if tolerance:
        active = np.flatnonzero(~normalized.is_literal[leaders])
        # Each step links only the roots that the previous step left, so no cycle can form.
        for link_groups in _link_typos, _link_legal_forms, _link_reordered_words:
            indices = leaders[active]
            words, signatures = normalized.words.take(indices), normalized.signatures[indices]
            roots[active] = active[link_groups(words, signatures, group_counts[active], tolerance)]
            active = active[roots[active] == active]
        roots = _find_roots(roots)
    return leaders[roots[group_by_label[labels]]]
