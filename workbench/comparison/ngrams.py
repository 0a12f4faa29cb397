"""The trigram similarity that SEED retired in 2015, provided as a baseline."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from workbench.utils.progress import report_progress

_MIN_SIMILARITY = 0.3
_MAX_MATCHES = 5
MAX_NGRAM_PAIRS = 1_000_000_000


def _extract_trigrams(text: str) -> list[tuple[str, int]]:
    """Return each trigram with its occurrence number, so that a set acts as a multiset."""
    padded = f"$${text}$$" if text else ""
    counts = Counter(padded[start : start + 3] for start in range(len(padded) - 2))
    return [
        (trigram, occurrence) for trigram, count in counts.items() for occurrence in range(count)
    ]


def find_trigram_matches(
    rows: Sequence[str], records: Sequence[str]
) -> list[tuple[int, int, float]]:
    """Return (row, record, Jaccard similarity) for the best matches of each of `rows`."""
    postings = defaultdict(list)
    sizes = np.zeros(len(records), np.int64)
    for record, trigrams in enumerate(map(_extract_trigrams, records)):
        sizes[record] = len(trigrams)
        for trigram in trigrams:
            postings[trigram].append(record)
    index = {trigram: np.array(record_indices) for trigram, record_indices in postings.items()}

    matches = []
    for row, trigrams in enumerate(map(_extract_trigrams, rows)):
        report_progress("Comparing trigrams", row, len(rows))
        if posting_lists := [index[trigram] for trigram in trigrams if trigram in index]:
            shared_counts = np.bincount(np.concatenate(posting_lists), minlength=len(records))
            similarity = shared_counts / (sizes + len(trigrams) - shared_counts)
            candidates = np.flatnonzero(similarity > _MIN_SIMILARITY)
            best = candidates[np.argsort(-similarity[candidates], kind="stable")[:_MAX_MATCHES]]
            matches += [(row, int(record), float(similarity[record])) for record in best]
    return matches
