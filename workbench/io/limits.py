"""Size limits of the readers, each well above the size of legitimate inputs."""

from typing import NamedTuple

from workbench.utils.errors import WorkbenchError


class InputLimit(NamedTuple):
    """An upper bound on an input dimension, with advice for inputs that exceed it."""

    maximum: int
    unit: str
    advice: str

    def build_error(self) -> WorkbenchError:
        return WorkbenchError(
            f"it exceeds the limit of {self.maximum:,} {self.unit}. {self.advice}",
            code="limit_exceeded",
        )

    def check(self, size: int) -> None:
        if size > self.maximum:
            raise self.build_error()


_AS_CSV = "Delete stray cells far from the table, or save the sheet as CSV."

FILE_BYTES = InputLimit(
    2**31, "bytes in a file, unpacked", "Split it, or use Parquet files with Dask."
)
WORKBOOK_BYTES = InputLimit(2**30, "bytes in a workbook, unpacked", _AS_CSV)
SHEET_CELLS = InputLimit(100_000_000, "cells in a sheet, empty ones included", _AS_CSV)
CELLS = InputLimit(500_000_000, "cells in a table", "Split it, or leave out some columns.")
COLUMNS = InputLimit(
    16_384, "columns", "Check the separator, and that each record has its own line."
)
CELL_LENGTH = InputLimit(
    1_000_000, "characters in a cell", "Look for a quote that is never closed."
)
NESTING = InputLimit(32, "levels of nesting", "Flatten the deepest fields.")
