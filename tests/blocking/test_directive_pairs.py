import numpy as np
import pandas as pd
import pytest

from tests.blocking.index.tables import generate_noisy_table, generate_rule
from tests.naive import neighborhoods as naive
from workbench.blocking.directive_pairs import compute_routing_keys, generate_directive_pairs
from workbench.blocking.index.settings import IndexConfig
from workbench.utils.errors import WorkbenchError


def list_pairs(table, directive, **options):
    left, right, _ = generate_directive_pairs(table, directive, **options)
    return list(zip(left.tolist(), right.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(40))
def test_pairs_match_key_enumeration(seed):
    table = generate_noisy_table(seed, 250)
    directives, distance, min_groups, fold = generate_rule(seed)
    keys = [
        naive.generate_keys(row, directives, distance, min_groups, fold)
        for row in table.to_dict("records")
    ]
    texts = [naive.format_directive(directive) for directive in directives]
    actual = list_pairs(table, texts, max_edit_distance=distance, min_groups=min_groups, fold=fold)
    assert actual == sorted(naive.find_linked_pairs(keys))


def test_linked_rows_share_a_routing_key_across_partitions():
    table, directive = generate_noisy_table(1, 120), ["a%1;b;&c", "d"]
    settings = IndexConfig.from_arguments(table.columns, directive)
    keys = [set() for _ in range(len(table))]
    for start in (0, 60):
        for row, key in zip(
            *compute_routing_keys(table[start : start + 60], settings), strict=True
        ):
            keys[start + row].add(key)
    assert set(list_pairs(table, directive)) <= naive.find_linked_pairs(keys)
    assert len(naive.find_linked_pairs(keys)) < 120 * 119 / 4


def test_skewed_block_raises_with_its_key_before_pairs_are_built():
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (50_000, 12))
    cities = ["Exton"] * 49_000 + [f"Town {number}" for number in range(1000)]
    table = pd.DataFrame({"name": list(map("".join, letters)), "city": cities})
    for directive in ["city", "name;city"]:
        with pytest.raises(WorkbenchError, match=r"49,000 rows share city = 'Exton'.*1\.2 billion"):
            generate_directive_pairs(table, directive)
    assert list_pairs(table, "name%1;&city") == []


def test_notes_report_large_buckets_and_keyless_rows():
    _, _, notes = generate_directive_pairs(pd.DataFrame({"state": ["TX"] * 1001 + [None]}), "state")
    assert "1,001 rows share state = 'TX'" in notes[0].message
    assert "1 of 1,002 rows have no key" in notes[1].message


@pytest.mark.parametrize("values", [[], ["x"], [None, None]])
def test_tables_without_links_give_no_pairs(values):
    assert list_pairs(pd.DataFrame({"a": values}), "a%1") == []
