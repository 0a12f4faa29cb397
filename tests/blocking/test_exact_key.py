import numpy as np
import pytest

from workbench.blocking.exact_key import ExactKeyRule, match_reference_set


def scan_for_hits(rules, reference_count, grow):
    reference_records, hits = list(range(reference_count)), []
    for row in range(len(rules[0].query_keys)):
        matches = {
            (rule.step, record)
            for rule in rules
            for record in reference_records
            if rule.query_keys[row] == rule.record_keys[record] >= 0
        }
        hits += [(row, record, step) for step, record in sorted(matches) if step == min(matches)[0]]
        if grow and not matches:
            reference_records.append(reference_count + row)
    return hits


@pytest.mark.parametrize("grow", [True, False])
@pytest.mark.parametrize("reference_count", [0, 1, 40])
def test_hits_match_linear_scan(reference_count, grow):
    rng = np.random.default_rng(reference_count)
    rules = [
        ExactKeyRule(
            step, *(rng.integers(-40, 50, size).clip(min=-1) for size in (80, reference_count + 80))
        )
        for step in (2, 0, 1, 0)
    ]
    actual = list(zip(*match_reference_set(rules, grow=grow), strict=True))
    assert actual == scan_for_hits(rules, reference_count, grow)
