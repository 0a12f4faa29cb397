"""The pipeline on a Dask cluster: partitioning and shuffles around the in-memory stages."""
