"""`--scheduler`: commands on a Dask cluster, which read Parquet and write Parquet directories."""

from pathlib import Path
from typing import Annotated, Any

import typer

from workbench.api.dispatch import import_backend

SchedulerOption = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Run on this Dask scheduler. Inputs are then Parquet, and outputs new folders of it.",
    ),
]


def connect_to_scheduler(address: str, inputs: list[Path], *outputs: Path | None) -> Any:
    """Validate `outputs`, then return a Dask client that closes when the command ends."""
    files = import_backend("files")
    files.check_outputs(list(filter(None, outputs)), inputs)
    return files.connect_client(address)


def open_distributed_tables(address: str, inputs: list[Path], *outputs: Path | None) -> list[Any]:
    """Return `inputs` as distributed tables, which the public functions accept."""
    client = connect_to_scheduler(address, inputs, *outputs)
    return [import_backend("files").open_table(path, client) for path in inputs]
