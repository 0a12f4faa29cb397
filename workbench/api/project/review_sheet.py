"""Review sheets: export of record pairs, and import of the answers."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.api.results.review.labels import VERDICT_SPELLINGS
from workbench.clustering.decisions import Answer
from workbench.io.headers import make_unique_name
from workbench.io.read import PathLike, read_with_report
from workbench.io.write import ProtectedPaths, WriteReport, write_table
from workbench.project.snapshot import RecordKey
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.errors import WorkbenchError
from workbench.utils.labels import find_row_indices
from workbench.utils.validation import find_column

ANSWER_COLUMN, PAIR_COLUMN = "answer (same, different, unsure)", "pair (leave as it is)"


def write_review_sheet(
    table: pd.DataFrame,
    pairs: Sequence[tuple[RecordKey, RecordKey]],
    path: PathLike,
    protect: ProtectedPaths,
) -> WriteReport:
    """Write a row per pair: a blank answer, both values of each column, and the record keys.

    The keys are one JSON text, because a spreadsheet converts a bare id such as 007 to 7.
    """
    rows = find_row_indices(table.index, [row for pair in pairs for row in pair], "pairs").reshape(
        -1, 2
    )
    sides = [
        table.iloc[side_rows].reset_index(level="source").reset_index(drop=True)
        for side_rows in rows.T
    ]
    sheet = {ANSWER_COLUMN: pd.Series(np.full(len(rows), None), dtype="str")}
    for name in sides[0].columns:
        for side, letter in zip(sides, "AB", strict=True):
            sheet[make_unique_name(f"{name} {letter}", sheet)] = side[name]
    sheet[PAIR_COLUMN] = pd.Series([json.dumps(pair) for pair in pairs], dtype="str")
    return write_table(pd.DataFrame(sheet), path, protect=protect)


def read_review_sheet(path: PathLike) -> list[Answer]:
    """Return the answers in `path`. Raise `WorkbenchError` if any is invalid."""
    sheet, read_report = read_with_report(path)
    if read_report.rejected:
        raise WorkbenchError(
            f"{path}: {read_report.warnings[0]} Correct it, so that no answer is lost."
        )
    verdicts, pair_keys = (
        to_text_array(sheet[find_column(name, sheet.columns, str(path))]).fill_null("").tolist()
        for name in (ANSWER_COLUMN, PAIR_COLUMN)
    )
    return [
        _parse_answer(verdict.strip(), name, f"{path}, pair {number}")
        for number, (verdict, name) in enumerate(zip(verdicts, pair_keys, strict=True), 1)
        if verdict.strip()
    ]


def _parse_answer(verdict: str, pair_key: str, location: str) -> Answer:
    if verdict.casefold() not in VERDICT_SPELLINGS:
        raise WorkbenchError(
            f"{location}: {verdict!r} is no answer. Write same, different or unsure."
        )
    try:
        (source, source_id), (other_source, other_id) = json.loads(pair_key)
    except TypeError, ValueError, RecursionError:
        raise WorkbenchError(f"{location}: the cell under {PAIR_COLUMN!r} was changed.") from None
    return Answer(
        (source, source_id), (other_source, other_id), VERDICT_SPELLINGS[verdict.casefold()]
    )
