import pyarrow as pa
import pytest

from workbench.io.read import read_with_report


@pytest.fixture
def read_contents(tmp_path):
    """A function that writes text or bytes to a file and returns (header and rows, report)."""

    def write_and_read(contents, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        frame, report = read_with_report(path, **options)
        cells = [list(row.values()) for row in pa.table(frame).to_pylist()]
        return [list(frame.columns), *cells], report

    return write_and_read
