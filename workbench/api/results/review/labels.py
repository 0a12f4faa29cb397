"""Parsing of the existing labels that a review takes in bulk."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from workbench.clustering.decisions import DIFFERENT, SAME, UNSURE, Answer, normalize_label
from workbench.utils.errors import WorkbenchError

VERDICT_SPELLINGS = {
    **dict.fromkeys(["same", "s", "yes", "y", "match", "true", "1", "1.0"], SAME),
    **dict.fromkeys(["different", "d", "no", "n", "false", "0", "0.0"], DIFFERENT),
    **dict.fromkeys(["unsure", "u", "?", "maybe"], UNSURE),
}
_PAIR_COLUMNS = ["left", "right", "verdict"]


def parse_labelled_pairs(pairs: Any) -> list[Answer]:
    """Return the answers in a table or an iterable of triples. Blank verdicts are skipped."""
    if isinstance(pairs, pd.DataFrame):
        columns = pairs[_PAIR_COLUMNS] if set(_PAIR_COLUMNS) <= set(pairs.columns) else pairs
        pairs = columns.itertuples(index=False) if columns.shape[1] == len(_PAIR_COLUMNS) else None
    if not isinstance(pairs, Iterable) or isinstance(pairs, str):
        raise WorkbenchError(
            "pairs must be a table with the columns left, right and verdict, or a list of such "
            "triples."
        )
    answers = []
    for number, item in enumerate(pairs, 1):
        if not isinstance(item, tuple | list) or len(item) != len(_PAIR_COLUMNS):
            raise WorkbenchError(f"pairs: item {number} is {item!r}, not (left, right, verdict).")
        left, right, verdict = item
        if pd.isna(verdict) or not (spelling := str(verdict).strip().casefold()):
            continue
        if spelling not in VERDICT_SPELLINGS:
            raise WorkbenchError(
                f"pairs: item {number} has the verdict {verdict!r}. Write same, different or "
                "unsure."
            )
        labels = map(normalize_label, (left, right))
        answers.append(Answer(next(labels), next(labels), VERDICT_SPELLINGS[spelling]))
    return answers
