"""Dissimilarity of search hits to their queries."""

import numpy as np

from workbench.kernels.blocking.deletion_variants import SIGNATURE_HASH, SIGNATURE_LENGTH
from workbench.kernels.blocking.field_neighborhoods import RecordCodes
from workbench.kernels.jit import jit_no_allocation
from workbench.kernels.text.levenshtein import NO_CUTOFF, compute_edit_distance

DISSIMILARITY_SCALE = 1_000_000


@jit_no_allocation
def write_dissimilarities(
    queries: RecordCodes,
    query_indices: np.ndarray,
    records: RecordCodes,
    record_indices: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the normalised edit distance of each (query, record) pair, times `DISSIMILARITY_SCALE`.

    It is the mean over the non-empty fields of the query, of which there must be at least one. A
    field that is empty in the record has distance 1. `scratch` is from
    `allocate_edit_distance_buffer`.
    """
    left, right = queries.values, records.values
    for i in range(len(out)):
        total, filled_count = 0.0, 0
        for column in range(records.codes.shape[1]):
            a, b = queries.codes[query_indices[i], column], records.codes[record_indices[i], column]
            filled_count += a >= 0
            if a >= 0 and b < 0:
                total += 1
            elif (
                a >= 0 and left.signatures[a, SIGNATURE_HASH] != right.signatures[b, SIGNATURE_HASH]
            ):
                edits = compute_edit_distance(
                    left.data,
                    left.offsets[a],
                    left.offsets[a + 1],
                    right.data,
                    right.offsets[b],
                    right.offsets[b + 1],
                    np.int64(NO_CUTOFF),
                    np.bool_(False),
                    scratch,
                )
                total += edits / max(
                    left.signatures[a, SIGNATURE_LENGTH],
                    right.signatures[b, SIGNATURE_LENGTH],
                )
        out[i] = np.int64(total / filled_count * DISSIMILARITY_SCALE + 0.5)
