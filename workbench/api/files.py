"""`wb.read` and `wb.write`."""

from typing import Any

from workbench.io.read import PathLike, read
from workbench.io.tables import as_table
from workbench.io.write import WriteReport, write_table

__all__ = ["read", "write"]


def write(table: Any, path: PathLike, *, exact: bool = False) -> WriteReport:
    """Write a table atomically as CSV, TSV, XLSX, Parquet or to a database, never over its source.

    In CSV, a cell that a spreadsheet would evaluate as a formula is prefixed with an apostrophe,
    which `wb.read` removes, and a warning gives the count. The index is written only if it is
    named.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    path : The output file, whose extension selects the format, or a `Database` location.
    exact : Whether to write CSV cells unchanged, without escaping spreadsheet formulas.

    Returns
    -------
    A report of the written files and any warnings.
    """
    return write_table(as_table(table), path, exact=exact)
