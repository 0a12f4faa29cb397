import pytest

from workbench.widgets.components.record_preview import format_score


@pytest.mark.parametrize(
    ("score", "expected"),
    [(0, "0"), (2.3e-6, "<0.0001"), (0.0001, "0.0001"), (0.499, "0.49"), (0.99999, ">0.9999")],
)
def test_score_has_no_exponent(score, expected):
    assert format_score(score) == expected
