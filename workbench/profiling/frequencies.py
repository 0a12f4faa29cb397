"""Every distinct value of every attribute, with its count."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.profiling.attributes import Attribute
from workbench.profiling.value_counts import compute_value_counts
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.progress import map_parallel

_SCHEMA = pa.schema({"attribute": TEXT_TYPE, "value": TEXT_TYPE, "rec_count": pa.int64()})


def tabulate_value_counts(attributes: list[Attribute]) -> pd.DataFrame:
    """Return untrimmed value counts, null included, by attribute, descending count and value."""
    sorted_attributes = sorted(attributes, key=lambda attribute: attribute.field.name)
    return pa.Table.from_batches(
        map_parallel("Counting", _count_attribute_values, sorted_attributes), _SCHEMA
    ).to_pandas()


def _count_attribute_values(attribute: Attribute) -> pa.RecordBatch:
    values, counts, row_count, _ = compute_value_counts(attribute.node)[0]
    null_count = row_count - counts.sum()
    if null_count or not row_count:
        values = pa.concat_arrays([values, pa.array([None if row_count else ""], TEXT_TYPE)])
        counts = np.append(counts, null_count)
    names = pa.repeat(pa.scalar(attribute.field.name, TEXT_TYPE), len(values))
    batch = pa.record_batch([names, values, pa.array(counts)], schema=_SCHEMA)
    return batch.take(pc.sort_indices(batch, [("rec_count", "descending"), ("value", "ascending")]))
