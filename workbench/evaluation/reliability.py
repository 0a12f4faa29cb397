"""Whether a result is reliable enough to use without review, judged without ground truth."""

from collections.abc import Callable

from workbench.scoring.scorer_selection import (
    LENIENT_THRESHOLD,
    MAX_UNCERTAIN_FRACTION,
    STRICT_THRESHOLD,
)
from workbench.utils.diagnostics import Diagnostic

NEEDS_REVIEW = "needs_review"
# Fewer uncertain pairs than this fraction of the rows are not worth a warning.
MIN_UNCERTAIN_PAIRS_PER_ROW = 0.005


def assess_reliability(count_pairs: Callable[[float], int], row_count: int) -> list[Diagnostic]:
    """Return a `NEEDS_REVIEW` diagnostic if much of the result depends on the threshold.

    `count_pairs(threshold)` is the number of matched row pairs at a probability threshold.
    """
    plausible_count = count_pairs(LENIENT_THRESHOLD)
    uncertain_count = plausible_count - count_pairs(STRICT_THRESHOLD)
    if uncertain_count <= max(
        MAX_UNCERTAIN_FRACTION * plausible_count, MIN_UNCERTAIN_PAIRS_PER_ROW * row_count
    ):
        return []
    message = (
        f"Review this result before using it: {uncertain_count / plausible_count:.0%} of the "
        f"plausible pairs are uncertain, with scores from {LENIENT_THRESHOLD:g} to "
        f"{STRICT_THRESHOLD:g}. The columns do not separate matches from non-matches clearly."
    )
    return [Diagnostic(NEEDS_REVIEW, message, "warning")]
