import numpy as np
import pandas as pd

import workbench as wb
from tests.schema.test_identity import generate_addresses, generate_words


def generate_sites(is_local):
    """Return two rows of each of 500 names, with different addresses."""
    generator = np.random.default_rng(0)
    names = generate_words(500, generator) + " Motors Ltd"
    towns = generator.choice(generate_words(40, generator), 1000)
    return pd.DataFrame(
        {
            "company": np.tile(names, 2),
            "address": generate_addresses(1000, generator),
            "city": np.tile(towns[:500], 2) if is_local else towns,
        }
    )


def test_names_that_never_leave_their_town_are_one_entity_each():
    table = generate_sites(is_local=True)
    result = wb.dedupe(table)
    assert result.evaluate(table["company"]).f1 > 0.98
    model = wb.Model.from_dict(result.model.to_dict())
    pd.testing.assert_series_equal(wb.dedupe(table, model=model).labels, result.labels)


def test_branches_in_other_towns_stay_apart():
    assert wb.dedupe(generate_sites(is_local=False)).summary.duplicates == 0
