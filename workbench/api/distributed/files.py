"""Client connection, input and output validation for commands that run on Dask."""

from pathlib import Path

from distributed import Client

from workbench.distributed.backend import DaskBackend
from workbench.distributed.partitioned_table import (
    PartitionedTable,
    open_partitioned_table,
    validate_output_directory,
)
from workbench.utils.errors import WorkbenchError

CONNECT_TIMEOUT_SECONDS = 10


def connect_client(address: str) -> Client:
    """Return a client connected to the scheduler at `address`."""
    try:
        return Client(address, timeout=CONNECT_TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise WorkbenchError(f"--scheduler: cannot reach {address!r}: {error}") from None


def open_table(path: Path, client: Client) -> PartitionedTable:
    """Open the Parquet data at `path`, with row labels counted from 1."""
    return open_partitioned_table(path, DaskBackend(client), first_label=1)


def check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    """Raise, before any computation, unless all `outputs` directories can be written."""
    sources = [Path(path).expanduser().resolve() for path in inputs]
    for output in outputs:
        sources.append(validate_output_directory(output, *sources))
