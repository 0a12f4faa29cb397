"""Token-overlap features of record pairs. They need no column roles and suit any domain."""

from typing import NamedTuple

import numpy as np

from workbench.comparison.record_tokens import RecordTokens, View
from workbench.kernels.comparison import token_overlap as overlap
from workbench.tfidf.token_sets import TokenType, compute_overlap

# Each measure's name, and whether a larger value makes a match more (1) or less (-1) likely.
_MEASURES = {
    overlap.COSINE: ("cosine", 1),
    overlap.CONTAINMENT: ("containment", 1),
    overlap.SHARED_WEIGHT: ("shared_weight", 1),
    overlap.MIN_UNSHARED_WEIGHT: ("min_unshared_weight", -1),
    overlap.MAX_UNSHARED_WEIGHT: ("max_unshared_weight", -1),
    overlap.RAREST_SHARED: ("rarest_shared", 1),
    overlap.MIN_RAREST_UNSHARED: ("min_rarest_unshared", -1),
    overlap.MAX_RAREST_UNSHARED: ("max_rarest_unshared", -1),
    overlap.SHARED_NUMERIC_WEIGHT: ("shared_numeric_weight", 1),
    overlap.MIN_UNSHARED_NUMERIC_WEIGHT: ("min_unshared_numeric_weight", -1),
    overlap.MAX_UNSHARED_NUMERIC_WEIGHT: ("max_unshared_numeric_weight", -1),
}
_SUMMARY_MEASURES = [overlap.COSINE, overlap.CONTAINMENT]
_MEASURED_VIEWS: list[tuple[View, TokenType, list[int]]] = [
    (View.RECORD, "words", list(_MEASURES)),
    (View.RECORD, "ngrams", [*_SUMMARY_MEASURES, overlap.SHARED_WEIGHT]),
    (View.NAME, "words", list(_MEASURES)),
    (View.NAME, "ngrams", list(_MEASURES)),
    (View.DETAILS, "ngrams", _SUMMARY_MEASURES),
]


class Feature(NamedTuple):
    """One input of a learned scorer."""

    name: str
    direction: int  # The sign of its monotone effect on the score; 0 if unconstrained.
    default: float = 0.0  # Its value when either record lacks the fields that it compares.


_NEUTRAL_DETAIL_SIMILARITY = 0.3
TOKEN_FEATURES = (
    *(
        Feature(
            f"{view.name.lower()}_{token_type}_{_MEASURES[measure][0]}",
            _MEASURES[measure][1],
            _NEUTRAL_DETAIL_SIMILARITY if view == View.DETAILS else 0.0,
        )
        for view, token_type, measures in _MEASURED_VIEWS
        for measure in measures
    ),
    Feature("name_in_record_min_containment", 1),
    Feature("name_in_record_max_containment", 1),
)


def compute_token_features(tokens: RecordTokens, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the (pairs, `TOKEN_FEATURES`) features of pairs of records, symmetric in the sides."""

    def measure_views(token_type: TokenType, left_view: View, right_view: View) -> np.ndarray:
        return compute_overlap(
            tokens.sets[token_type],
            tokens.get_set_indices(left_view, left),
            tokens.get_set_indices(right_view, right),
        )

    columns = [
        measure_views(token_type, view, view)[:, measures]
        for view, token_type, measures in _MEASURED_VIEWS
    ]
    # These find a name that the other record holds in a different column.
    crossed = [
        measure_views("words", *views)[:, overlap.CONTAINMENT]
        for views in [(View.NAME, View.RECORD), (View.RECORD, View.NAME)]
    ]
    features = np.column_stack([*columns, np.fmin(*crossed), np.fmax(*crossed)])
    defaults = np.array([feature.default for feature in TOKEN_FEATURES], np.float32)
    return np.where(np.isnan(features), defaults, features)
