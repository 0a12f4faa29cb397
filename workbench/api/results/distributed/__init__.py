"""Results whose data stays on a Dask cluster. Importing these modules requires Dask."""
