"""The public functions and result classes, which compose the pipeline stages."""
