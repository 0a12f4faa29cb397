"""Dispatch to the Dask backend. Dask is imported only when a call needs it."""

from importlib import import_module
from types import ModuleType
from typing import Any

from workbench.utils.errors import WorkbenchError

MISSING_DASK_MESSAGE = (
    "Running on a cluster needs Dask. Install it with: pip install 'match-workbench[dask]'"
)
_DISTRIBUTED_PACKAGES = (
    "workbench.distributed.",
    "workbench.api.distributed.",
    "workbench.api.results.distributed.",
)


def is_distributed(client: Any, *tables: Any) -> bool:
    """Return whether `client` is given or any of `tables` is stored on a Dask cluster."""
    return client is not None or any(
        hasattr(table_type, "__dask_graph__")
        or table_type.__module__.startswith(_DISTRIBUTED_PACKAGES)
        for table_type in map(type, tables)
    )


def import_backend(name: str) -> ModuleType:
    """Import `workbench.api.distributed.<name>`, or raise if Dask is not installed."""
    try:
        import_module("dask.dataframe")
        import_module("distributed")
    except ImportError:
        raise WorkbenchError(MISSING_DASK_MESSAGE) from None
    return import_module(f"workbench.api.distributed.{name}")
