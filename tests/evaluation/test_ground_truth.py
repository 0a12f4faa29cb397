import pandas as pd
import pytest

import workbench as wb
from workbench.workspace.tuning import create_tuning

PEOPLE = wb.datasets.people(300)
TABLE = PEOPLE.drop(columns="entity")
ENTITY_CODES = pd.Series(pd.factorize(PEOPLE["entity"])[0])
IS_UNLABELLED = PEOPLE.index % 2 == 0
PARTIAL_TRUTHS = {
    "array": ENTITY_CODES.mask(IS_UNLABELLED, -1).to_numpy(),
    "list": ENTITY_CODES.mask(IS_UNLABELLED, -1).tolist(),
    "float": ENTITY_CODES.mask(IS_UNLABELLED, -1).astype(float),
    "text": ENTITY_CODES.mask(IS_UNLABELLED, -1).astype(str),
    "empty_text": ENTITY_CODES.astype(str).mask(IS_UNLABELLED, ""),
    "mapping": ENTITY_CODES[~IS_UNLABELLED].to_dict(),
}


@pytest.mark.parametrize("form", PARTIAL_TRUTHS)
def test_unlabelled_rows_are_excluded_by_evaluate_and_tuner(form):
    matches = wb.dedupe(TABLE)
    expected = matches.evaluate(ENTITY_CODES.mask(IS_UNLABELLED))
    assert expected.f1 > 0.9
    assert matches.evaluate(PARTIAL_TRUTHS[form]) == expected
    assert create_tuning(matches, PARTIAL_TRUTHS[form]).compute_accuracy().f1 == expected.f1


def test_unlabelled_rows_form_no_true_links():
    links = wb.link(TABLE[:150], TABLE[150:])
    missing, negative = ENTITY_CODES.mask(IS_UNLABELLED), ENTITY_CODES.mask(IS_UNLABELLED, -1)
    expected = links.evaluate(missing[:150], missing[150:])
    assert links.evaluate(negative[:150], negative[150:]) == expected


def test_truth_of_wrong_length_raises():
    with pytest.raises(wb.WorkbenchError, match=r"300 rows, got shape \(2,\)"):
        wb.dedupe(TABLE).evaluate([1, 2])
