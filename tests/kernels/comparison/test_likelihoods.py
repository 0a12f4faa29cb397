import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.naive import matching as naive
from workbench.scoring.base import to_match_probability


@pytest.mark.parametrize("sample", ["people", "organizations"])
def test_odds_equal_the_sum_over_latent_classes(sample):
    run = wb.dedupe(getattr(wb.datasets, sample)(300).drop(columns="entity")).run
    pairs = run.pairs.take(np.argsort(-run.pairs.raw_score)[:3000:10])
    parameters = run.fellegi_sunter.parameters
    expected = [
        naive.compute_log_odds(
            parameters,
            [
                naive.compute_bayes_factor(parameters, field_index, *comparison)
                for field_index, comparison in enumerate(zip(*pair, strict=True))
            ],
            [
                parameters.related_factors[field_index, level]
                for field_index, level in enumerate(pair[0])
            ],
        )
        for pair in zip(
            *run.fellegi_sunter.comparator.compare_pairs(pairs.left, pairs.right), strict=True
        )
    ]
    assert pairs.raw_score == pytest.approx(expected, abs=1e-3)
    assert min(expected) < 0 < max(expected)


def test_a_row_is_scored_against_the_pooled_evidence_of_a_cluster():
    table = pd.DataFrame(
        {
            "name": ["Alder Bakery", "Alder Bakery", "Alder Bakers Supply"],
            "phone": ["312-555-0142", "312-555-0142", "312-555-0177"],
            "email": ["ada@alder.example", "ada@alder.example", None],
            "website": ["alder.example", None, "alder.example"],
        }
    )
    run = wb.dedupe(table).run
    parameters, records = run.fellegi_sunter.parameters, run.records.row_to_record
    levels, term_frequencies = run.fellegi_sunter.comparator.compare_pairs(
        records[[0, 1]], records[[2, 2]]
    )
    ratios, related_factors = [], []
    for field_index in range(levels.shape[1]):
        comparisons = [
            comparison
            for comparison in zip(
                levels[:, field_index], term_frequencies[:, field_index], strict=True
            )
            if comparison[0]
        ]
        ratios.append(
            naive.compute_power_mean(
                [
                    naive.compute_bayes_factor(parameters, field_index, *comparison)
                    for comparison in comparisons
                ],
                0.5,
            )
        )
        related_factors.append(
            naive.compute_power_mean(
                [parameters.related_factors[field_index, level] for level, _ in comparisons], 0.25
            )
        )
    expected = to_match_probability(
        np.array(naive.compute_log_odds(parameters, ratios, related_factors, cluster_size=2))
    )
    assert run.dendrogram.heights[1:].min() == pytest.approx(expected, rel=1e-3)
