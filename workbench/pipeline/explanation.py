"""Explanations of a pair's score and cluster membership. Arguments are row indices."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from workbench.pipeline.results import ClusteringResult, ScoringResult
from workbench.standardize.text_conversion import to_text
from workbench.utils.validation import find_column


def score_row_pair(scoring: ScoringResult, left: int, right: int) -> float:
    """Return the public score of two rows, whether or not they were candidates."""
    raw_scores = scoring.scorer.score_pairs(*scoring.records.row_to_record[[[left], [right]]])
    return float(scoring.scorer.to_public_score(raw_scores)[0])


def build_pair_evidence(
    table: pd.DataFrame, scoring: ScoringResult, left: int, right: int
) -> tuple[str, pd.DataFrame, pd.Series]:
    """Return two rows' most probable class, each field's evidence, and the terms of their score.

    The latent class comes from the Fellegi-Sunter model, whichever scorer is in use.
    """

    def join_cells(columns: Iterable[Hashable], row: int) -> str:
        cells = (to_text(table[find_column(name, table.columns)].iloc[row]) for name in columns)
        return " ".join(filter(None, cells))

    pair = scoring.records.row_to_record[[left, right]].tolist()
    rows = [
        (field, join_cells(columns, left), join_cells(columns, right), agreement, match_weight)
        for field, columns, agreement, match_weight in scoring.scorer.explain_pair(*pair)
    ]
    fields = pd.DataFrame(rows, columns=["field", "left", "right", "agreement", "bits"])
    weighted = fields.dropna(subset="bits")
    adjustments = scoring.scorer.explain_adjustments(*pair)
    terms = pd.Series(
        [*weighted["bits"], *adjustments.values()],
        [*weighted["field"], *adjustments],
        float,
        "bits",
    )
    return scoring.fellegi_sunter.classify_pair(*pair).description, fields, terms


def explain_cluster_membership(
    result: ClusteringResult, left: int, right: int, threshold: float
) -> tuple[bool, str]:
    """Return whether two rows share a cluster at `threshold`, and the reason."""
    if left == right:
        return True, "This is one row."
    start, stop = sorted(result.dendrogram.row_positions[[left, right]])
    height = result.dendrogram.heights[start + 1 : stop + 1].min()
    score = score_row_pair(result, left, right)
    if height == np.inf:
        return True, "Together: a decision or a standing rule says so."
    if height >= threshold:
        if score >= threshold:
            return True, f"Together: they score {score:.3g}, and the threshold is {threshold:g}."
        return True, f"Together through other rows of their cluster; alone they score {score:.3g}."
    if constraint := _describe_separating_constraint(result, left, right, threshold):
        return False, f"Kept apart by {constraint}."
    if reason := explain_non_match(result, left, right, threshold):
        return False, f"Apart: {reason}"
    return False, (
        f"Kept apart: they score {score:.3g} alone, but the rest of their clusters disagree, so "
        "joining them would merge rows that do not match."
    )


def explain_non_match(
    scoring: ScoringResult, left: int, right: int, threshold: float
) -> str | None:
    """Return the reason why two rows do not match as a pair, or None if they do."""
    score = score_row_pair(scoring, left, right)
    if not scoring.records.hashes[scoring.records.row_to_record[[left, right]]].all():
        return "one of them has nothing to match on."
    if not scoring.is_candidate_pair(np.array([left]), np.array([right]))[0]:
        return (
            "they were never compared, because the candidate search found no shared values rare "
            f"enough to bring them together. Compared now, they score {score:.3g}."
        )
    if score < threshold:
        return f"they score {score:.3g}, below the threshold of {threshold:g}."
    return None


def _describe_separating_constraint(
    result: ClusteringResult, left: int, right: int, threshold: float
) -> str | None:
    """Describe a constraint that forbids merging the clusters of two rows, if there is one."""
    labels, constraints = result.dendrogram.compute_labels(threshold), result.constraints
    separated_labels = np.sort(labels[constraints.cannot_link], axis=1)
    if (separated_labels == sorted(labels[[left, right]])).all(axis=1).any():
        return "a decision that rows of their two clusters are different"
    masks = [labels == labels[row] for row in (left, right)]
    values = [[set(codes[mask]) - {-1} for codes in constraints.never_codes] for mask in masks]
    if constraints.adds_never_violation(*values):
        return "a standing rule never to match when a column differs, or within a source"
    if constraints.one_per_codes is not None:
        left_codes, right_codes = (set(constraints.one_per_codes[mask]) - {-1} for mask in masks)
        if left_codes & right_codes:
            return "a standing rule of at most one record from each source"
    return None
