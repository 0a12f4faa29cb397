import numpy as np
import pandas as pd
import pyarrow.compute as pc

import workbench as wb
from workbench.profiling.attributes import collect_attributes
from workbench.profiling.correlation import (
    center_values,
    compute_coefficients,
    compute_pairwise_sums,
    rank_correlations,
)
from workbench.profiling.nesting import build_column_trees
from workbench.profiling.options import ProfileOptions
from workbench.profiling.summary import summarize_attribute
from workbench.profiling.value_counts import compute_value_counts, merge_value_counts
from workbench.standardize.text_conversion import to_text_array


def center_rows(column, summary):
    indices = pc.index_in(to_text_array(column), summary.raw_counts.values).fill_null(-1).to_numpy()
    return center_values(np.append(summary.numbers, np.nan)[indices], summary.numeric_statistics)


def test_merged_partition_profile_equals_full_profile():
    table = wb.datasets.buildings(600).assign(tags=[["a"] * (n % 4) for n in range(600)])
    partitions = [table[:7], table[7:350], table[350:]]
    attributes = [collect_attributes(build_column_trees(partition)) for partition in partitions]
    summaries = [
        summarize_attribute(
            partition_attributes[0].field,
            merge_value_counts(
                [compute_value_counts(attribute.node)[0] for attribute in partition_attributes]
            ),
            ProfileOptions(),
        )
        for partition_attributes in zip(*attributes, strict=True)
    ]
    numeric_summaries = {
        summary.field.name: summary for summary in summaries if summary.numbers is not None
    }
    sums = sum(
        compute_pairwise_sums(
            np.stack(
                [
                    center_rows(partition[name], summary)
                    for name, summary in numeric_summaries.items()
                ]
            )
        )
        for partition in partitions
    )
    ranked = rank_correlations(list(numeric_summaries), compute_coefficients(sums)[0])
    correlations = [
        dict(zip(numeric_summaries, ranked, strict=True)).get(name, []) for name in table
    ]

    actual, expected = wb.Profile(summaries, correlations, ProfileOptions()), wb.profile(table)
    pd.testing.assert_frame_equal(actual.table, expected.table)
    assert actual.alerts["message"].tolist() == expected.alerts["message"].tolist() != []
