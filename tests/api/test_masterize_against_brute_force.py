"""Masterize against exhaustive scoring, on tables with ties, copies, blanks and near matches."""

import random

import pandas as pd
import pytest
from rapidfuzz import fuzz
from rapidfuzz.distance import JaroWinkler

import workbench as wb
from tests.naive.masterize import (
    POINTS,
    assign_masters,
    link_to_reference,
    make_scorer,
    select_central_masters,
)
from workbench.comparison import column_similarity

COLUMNS = {"id": "id"} | {field: field for field in POINTS}
VALUES = {
    "name": [
        "alder clinic",
        "clinic alder",
        "alder clinic co",
        "birch imaging",
        "ромашка плюс",
        "青葉商店",
    ],
    "state": ["or", "wa", "massachusetts"],
    "city": ["salem", "pendleton", "bend"],
    "postal_code": ["97301", "97302", "973010001"],
    "address": ["millrace", "millbrook", "pinewood", "vinewood", "a" + "b" * 70],
}


def generate_records(seed, row_count=90, first_id=0):
    rng, records = random.Random(seed), []

    def generate_value(field):
        text = rng.choice(VALUES[field])
        for _ in range(rng.choice([0, 0, 0, 1, 2]) if len(text) > 5 else 0):
            index = rng.randrange(1, len(text) - 1)
            text = text[:index] + rng.choice(["", "q", "zq"]) + text[index + 1 :]
        if field == "address":
            text = rng.choice(["", "12 ", "14 ", "410 "]) + text + " st"
        return None if rng.random() < 0.12 else text

    for key in rng.sample(range(first_id, first_id + 1000), row_count):
        record = {field: generate_value(field) for field in VALUES}
        if records and rng.random() < 0.5:
            changed = rng.sample(list(VALUES), rng.choice([0, 0, 1, 2]))
            record = rng.choice(records) | {field: record[field] for field in changed}
        records.append(record | {"id": key})
    return records


def generate_rule(seed):
    rng = random.Random(seed)
    points = {field: rng.choice([0, 0.1, 1, 1, 2, 3]) for field in POINTS} | {"name": 1}
    return {
        "thresholds": {field: rng.choice([0.3, 0.5, 0.6, 0.75, 0.8, 0.9, 1]) for field in POINTS},
        "points": points,
        "min_total": round(sum(points.values()) * rng.choice([0.3, 0.5, 0.7, 1]), 1),
    }


def extract_links(result):
    masters = dict(zip(result.crosswalk.source_id, result.crosswalk.master_id, strict=True))
    pairs = result.candidates[["source_id", "candidate_id", "status"]].to_numpy()
    status = {(source, other): pair_status for source, other, pair_status in pairs}
    assert len(status) == len(pairs)
    return masters, status


def run_masterize(records, **options):
    return wb.masterize(pd.DataFrame(records), **COLUMNS, **options)


@pytest.fixture(params=range(8))
def seed(request, monkeypatch):
    if request.param % 2:  # Many small jobs, as on a large table.
        monkeypatch.setattr(column_similarity, "CHECKS_PER_JOB", 300)
        monkeypatch.setattr(column_similarity, "_PROBES_PER_METRIC_JOB", 7)
    return request.param


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_exact_mode_matches_reference_implementation(seed, preset):
    records = generate_records(seed)
    for rule, cut in ({}, True), ({}, False), (generate_rule(seed), True):
        score_pair = make_scorer(**rule, default_for=records if preset == "default" else None)
        result = run_masterize(records, preset=preset, cut_weak_links=cut, **rule)
        assert extract_links(result) == assign_masters(records, score_pair, cut)


@pytest.mark.parametrize("batch_size", [1, 7, 19, 500])
def test_recursive_strategy_matches_reference_within_partitions(seed, batch_size):
    records = [
        record | {"country": "ab"[record["id"] % 3 == 0]} for record in generate_records(seed)
    ]
    result = run_masterize(
        records, preset="paper", partition="country", strategy="recursive", batch_size=batch_size
    )
    assert extract_links(result) == assign_masters(records, make_scorer(), batch_size=batch_size)


def test_central_masters_and_links_match_reference_implementation(seed):
    records = generate_records(seed)
    score_pair = make_scorer(default_for=records)
    result = run_masterize(records, master="central")
    expected = select_central_masters(records, assign_masters(records, score_pair)[0], score_pair)
    assert extract_links(result)[0] == expected
    by_id, links = {r["id"]: r for r in records}, result.crosswalk.set_index("source_id")
    for key in by_id:
        while (target := links.linked_to[key]) != key:
            assert links.total[key] == score_pair(by_id[key], by_id[target])
            key = target
        assert expected[key] == key


def test_against_matches_reference_implementation(seed):
    records = generate_records(seed, 140)
    records, reference = records[::2], records[1::2]
    for rule in {}, generate_rule(seed):
        result = run_masterize(records, against=pd.DataFrame(reference), **rule)
        score_pair = make_scorer(**rule, default_for=records + reference)
        assert extract_links(result) == link_to_reference(records, reference, score_pair)


def test_rapidfuzz_scorers_match_reference_implementation(seed):
    records = generate_records(seed)
    measures = {
        "name": lambda a, b: fuzz.token_sort_ratio(a, b) / 100,
        "address": JaroWinkler.similarity,
    }
    result = run_masterize(
        records, scorers={"name": fuzz.token_sort_ratio, "address": "jaro_winkler"}
    )
    assert extract_links(result) == assign_masters(
        records, make_scorer(default_for=records, measures=measures)
    )


def test_changed_settings_equal_a_fresh_run(seed):
    records = generate_records(seed)
    result = run_masterize(records, loosest={"thresholds": 0.5, "min_total": 2})
    for step in range(3):
        rule = generate_rule(10 * seed + step)
        result = result.at(**rule)
        assert extract_links(result) == assign_masters(
            records, make_scorer(**rule, default_for=records)
        )


@pytest.mark.parametrize(
    "options", [{}, {"master": "central"}, {"strategy": "recursive", "batch_size": 20}]
)
def test_masters_are_independent_of_max_pairs_and_row_order(seed, options):
    records = generate_records(seed)
    streamed = run_masterize(records[::-1], max_pairs=5, **options).crosswalk.reset_index(drop=True)
    pd.testing.assert_frame_equal(
        streamed, run_masterize(records, **options).crosswalk.reset_index(drop=True)
    )
