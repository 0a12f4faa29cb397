"""Column order, text search and file details of the tables that the widgets display."""

from collections.abc import Collection, Hashable
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.utils import progress


def move_columns_first(rows: pd.DataFrame, columns: Collection[Hashable]) -> pd.DataFrame:
    """Return `rows` with those of `columns` that it contains moved to the front."""
    leading_columns = [column for column in columns if column in rows.columns]
    return rows.loc[:, list(dict.fromkeys([*leading_columns, *rows.columns]))]


def get_file_stem(table: pd.DataFrame) -> str:
    """Return the name of the file of `table` without its suffixes, or "table" if it has none."""
    return Path(str(table.attrs.get("source", ""))).name.partition(".")[0] or "table"


def list_sheet_names(path: Path) -> list[str]:
    """Return the sheets of the workbook at `path`, or none if it is not a readable workbook."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            return workbook.sheet_names
    except CalamineError, OSError:
        return []


def find_rows_with_words(table: pd.DataFrame, words: list[str]) -> np.ndarray:
    """Return the positions of the rows that contain all `words`, each in any column."""
    rows = np.arange(len(table))
    for word in words:
        mask = np.zeros(len(rows), bool)
        for position in range(table.shape[1]):
            progress.report_progress("Searching", position, table.shape[1])
            column = (
                table.iloc[:, position] if len(rows) == len(table) else table.iloc[rows, position]
            )
            contains_word = column.astype("str").str.contains(
                word, case=False, regex=False, na=False
            )
            mask |= contains_word.to_numpy(bool)
        rows = rows[mask]
    return rows
