"""The public functions on a Dask cluster."""
