import pandas as pd
import pytest

import workbench as wb


@pytest.mark.parametrize("scorer", [wb.Points(), wb.Similarity()])
def test_fractional_house_number_matches_its_ascii_form(scorer):
    addresses = ["214½ Elm Street", "214 1/2 Elm St", "2141 Elm Street"]
    table = pd.DataFrame({"name": "Harlow Bakery", "address": addresses})
    labels = wb.dedupe(table, scorer=scorer).labels
    assert labels[0] == labels[1] != labels[2]
