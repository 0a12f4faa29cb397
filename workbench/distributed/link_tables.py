"""Per-partition steps that filter, count and join distributed links."""

import numpy as np
import pandas as pd

from workbench.distributed.backend import (
    Messages,
    concatenate_messages,
)
from workbench.distributed.partitioned_table import (
    route_to_row_partitions,
)
from workbench.pipeline.linkage import RowLinks
from workbench.pipeline.results import ScoringResult


def filter_links(links: RowLinks, scoring: ScoringResult, threshold: float) -> RowLinks:
    """Return the `links` whose public score reaches `threshold`."""
    return links.take(scoring.scorer.to_public_score(links.raw_score) >= threshold)


def count_links(links: RowLinks) -> np.ndarray:
    """Return the number of links, distinct left rows and distinct right rows."""
    return np.array([len(links.raw_score), len(pd.unique(links.left)), len(pd.unique(links.right))])


def route_links_to_right(links: RowLinks, offsets: np.ndarray) -> Messages:
    """Send each link to the partition of its right row."""
    return route_to_row_partitions(
        offsets, links.right, links.left, links.raw_score, np.arange(len(links.raw_score))
    )


def route_rows_to_left(
    messages: list,
    frame: pd.DataFrame,
    partition_index: int,
    offsets: np.ndarray,
    include_rows: bool,
) -> Messages:
    """Send linked right rows to the partitions of their left rows.

    With `include_rows`, the rows carry their columns, and unlinked rows go to one left partition.
    """
    right_rows, left_rows, raw_scores, ranks = concatenate_messages(
        messages, np.int64, np.int64, np.float32, np.int64
    )
    for destination, (rows, source_rows, *payload) in route_to_row_partitions(
        offsets, left_rows, right_rows, raw_scores, ranks
    ):
        yield (
            destination,
            (rows, *payload, (frame if include_rows else frame[[]]).take(source_rows)),
        )
    if include_rows:
        unlinked = frame.take(np.setdiff1d(np.arange(len(frame)), right_rows))
        yield (
            partition_index % (len(offsets) - 1),
            (right_rows[:0], raw_scores[:0], ranks[:0], unlinked),
        )
