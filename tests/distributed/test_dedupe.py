import os
from dataclasses import replace

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest

import workbench as wb
from tests.catalogs import generate_catalogs
from workbench.blocking import adaptive
from workbench.comparison.term_frequencies import compute_field_frequencies
from workbench.distributed import candidates, term_frequencies
from workbench.distributed.pipeline import _label_sample_diagnostics
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.progress import observe_progress


def test_distributed_clusters_and_export_match_local(
    workers, people, assert_same_clusters, tmp_path
):
    people = people.reset_index(drop=True)
    (tmp_path / "in").mkdir()
    for index, (start, stop) in enumerate([(0, 1), (1, 1), (1, 900), (900, None)]):
        people[start:stop].to_parquet(tmp_path / f"in/{index * 4}.parquet", row_group_size=300)
    local, actual = wb.dedupe(people), wb.dedupe(tmp_path / "in", client=workers)

    assert actual.summary == local.summary and actual.notes == local.notes
    assert actual.at(0.99).sizes.to_dict() == local.at(0.99).sizes.to_dict()
    assert actual.export(tmp_path / "out").rows == len(people)
    written = wb.read(tmp_path / "out")
    assert_same_clusters(written.pop("cluster_id"), local.labels)
    pd.testing.assert_frame_equal(written, people)
    assert len(list((tmp_path / "out").iterdir())) > 1
    assert "1,168 rows" in repr(actual) and "1,168 rows" in actual._repr_html_()
    for path, message in [("out", "exists already"), ("in/x", "input"), ("a.csv", "Parquet")]:
        with pytest.raises(wb.WorkbenchError, match=message):
            actual.export(tmp_path / path)


def test_result_is_unchanged_after_worker_failure(workers, people, assert_same_clusters):
    local, killed_addresses = wb.dedupe(people), []
    process_ids = workers.run(os.getpid)

    def kill_worker(stage, _done, _total):
        if stage == "Connecting" and not killed_addresses:
            keys_by_worker = workers.has_what()
            killed_addresses.append(
                max(keys_by_worker, key=lambda address: len(keys_by_worker[address]))
            )
            psutil.Process(process_ids[killed_addresses[0]]).kill()

    with observe_progress(kill_worker):
        actual = wb.dedupe(dd.from_pandas(people, 3), client=workers)
    assert_same_clusters(workers.compute(actual.labels).result(), local.labels)
    workers.wait_for_workers(2)
    assert killed_addresses and killed_addresses[0] not in workers.nthreads()


@pytest.mark.parametrize(
    ("kind", "partition_count", "partition_rows"),
    [("organizations", 7, 250), ("buildings", 1, 600)],
)
def test_clusters_are_independent_of_partitioning(
    kind, partition_count, partition_rows, assert_same_clusters
):
    table = getattr(wb.datasets, kind)(1000).drop(columns="entity")
    local = wb.dedupe(table)
    with dask.config.set({"workbench.part-rows": partition_rows, "workbench.sample-rows": 100}):
        actual = wb.dedupe(dd.from_pandas(table, partition_count), model=local.model)
    for threshold in (0.01, 0.9):
        assert_same_clusters(actual.at(threshold).labels.compute(), local.at(threshold).labels)


def test_large_table_blocking_keys_match_local_clusters(people, assert_same_clusters, monkeypatch):
    monkeypatch.setattr(adaptive, "MAX_EXTENDED_KEY_ROWS", 100)
    monkeypatch.setattr(adaptive, "compute_max_bucket_size", lambda row_count: 3)
    assert_same_clusters(
        wb.dedupe(dd.from_pandas(people, 2)).labels.compute(), wb.dedupe(people).labels
    )


@pytest.mark.parametrize(
    "options",
    [
        {"directive": "first_name%1;last_name;birth_date;city"},
        {"scorer": "points", "clusterer": "greedy"},
    ],
    ids=str,
)
def test_rule_based_stages_match_local_clusters(people, options, assert_same_clusters):
    with dask.config.set({"workbench.part-rows": 600}):
        actual = wb.dedupe(dd.from_pandas(people, 2), **options)
    assert_same_clusters(actual.labels.compute(), wb.dedupe(people, **options).labels)


@pytest.mark.parametrize("row_count", [0, 1, 30])
def test_tiny_table_summary_matches_local(people, row_count):
    actual = wb.dedupe(dd.from_pandas(people[:row_count], 2))
    assert actual.summary == wb.dedupe(people[:row_count]).summary
    assert len(actual.labelled.compute()) == row_count


def test_model_trained_on_sample_generalizes_to_full_table(assert_same_clusters):
    table = wb.datasets.organizations(3000)
    truth, local = table.pop("entity"), wb.dedupe(table)
    models = []
    for partition_rows in (1000, 3000):
        with dask.config.set(
            {"workbench.sample-rows": 1000, "workbench.part-rows": partition_rows}
        ):
            actual = wb.dedupe(dd.from_pandas(table, 3000 // partition_rows))
        models.append(actual.model.to_dict(frequencies=True))
    assert models[0] == models[1]
    assert actual.model.row_count == 3000 and actual.model.is_trained
    assert actual.model.priors[0] == pytest.approx(local.model.priors[0], rel=0.3)
    rerun = wb.dedupe(table, model=actual.model)
    assert_same_clusters(actual.labels.compute(), rerun.labels)
    assert rerun.evaluate(truth).f1 > local.evaluate(truth).f1 - 0.02
    for distributed_frequencies, exact_frequencies in zip(
        actual.model.frequencies, compute_field_frequencies(rerun.run.records), strict=True
    ):
        for actual_table, expected_table in zip(
            distributed_frequencies, exact_frequencies, strict=True
        ):
            assert actual_table.total_count == expected_table.total_count and np.array_equal(
                actual_table.frequent_entries, expected_table.frequent_entries
            )


def test_only_most_frequent_values_are_broadcast(people, monkeypatch):
    monkeypatch.setattr(term_frequencies, "MAX_VALUES_PER_FIELD", 20)
    with dask.config.set({"workbench.sample-rows": 500, "workbench.part-rows": 2000}):
        model = wb.dedupe(dd.from_pandas(people, 2)).model
    assert (
        0
        < max(len(field_frequencies.values.hashes) for field_frequencies in model.frequencies)
        <= 20
    )


def test_rarely_repeated_identifier_keeps_its_role():
    table = wb.datasets.people(2000).drop_duplicates("entity")[["first_name", "last_name"]]
    table["ssn"] = [f"{100 + index % 700}-45-{index * 7:04}" for index in range(len(table))]
    table = pd.concat([table, table[:25]], ignore_index=True)
    with dask.config.set({"workbench.sample-rows": 150, "workbench.part-rows": 2000}):
        assert wb.dedupe(dd.from_pandas(table, 2)).roles == wb.dedupe(table).roles


def test_sample_has_complete_clusters_and_its_recipe_runs(people, assert_same_clusters, tmp_path):
    actual = wb.dedupe(dd.from_pandas(people, 2))
    labels, sample = actual.labels.compute(), actual.sample(300)
    assert 200 < len(sample.table) < 400
    assert labels.isin(labels[sample.table.index]).sum() == len(sample.table)

    tuned = sample.at(0.95).decide(wb.Decisions(same=[tuple(sample.table.index[:2])]))
    recipe = wb.Recipe.load(tuned.recipe.save(tmp_path / "tuned.toml"))
    rerun, local = recipe.run(dd.from_pandas(people, 3)), wb.dedupe(people, threshold=0.95)
    local = local.decide(tuned.decisions)
    assert_same_clusters(rerun.labels.compute(), local.labels)
    assert_same_clusters(rerun.recipe.run(people).labels, local.labels)

    golden = recipe.golden(rerun).compute().set_index("cluster_id").fillna("")
    expected = local.golden().set_index("cluster_id").fillna("")
    expected = expected.loc[local.labels.iloc[golden.index - 1]]
    assert len(golden) == local.summary.clusters
    assert (golden.to_numpy() == expected.to_numpy()).mean() > 0.97  # Ties break per partition.


def test_totals_use_one_decimal_separator_in_all_partitions(people):
    table = people[:400].assign(amount=["2,50", *["1.000"] * 399])
    matches = wb.dedupe(dd.from_pandas(table, 3), exclude=["amount"])
    golden = matches.golden({"total": ("sum", "amount"), "row_count": "count"}).compute()
    assert (golden.total.sum(), golden.row_count.sum()) == (399_002.5, 400)


def test_oversized_component_is_split_and_reported(people, monkeypatch):
    large_component = pd.concat([people.dropna()[:1]] * 900)
    large_component["email"] = [f"a{index}@example.org" for index in range(900)]
    table, local = pd.concat([people[:300], large_component], ignore_index=True), wb.dedupe(people)
    actual = wb.dedupe(dd.from_pandas(table, 2), model=local.model)
    labels = actual.labels.compute()

    assert len(actual.oversized) == 1 and actual.oversized[0] >= 900
    assert "Too large for a worker" in actual.notes[-1]
    assert actual.diagnostics[-1].code == "oversized_components"
    assert labels[300:].nunique() <= 3
    local_labels = wb.dedupe(table, model=local.model).labels
    is_outside_component = local_labels != local_labels.iloc[-1]
    assert np.array_equal(
        pd.factorize(labels[is_outside_component])[0],
        pd.factorize(local_labels[is_outside_component])[0],
    )

    monkeypatch.setattr(candidates, "MAX_BUCKET_PARTITIONS", 1)
    skewed_result = wb.dedupe(dd.from_pandas(table, 2), model=local.model)
    assert "searched in slices" in skewed_result.notes[-1] and skewed_result.summary.largest > 250
    assert skewed_result.diagnostics[-1].code == "skewed_blocking_keys"


def test_sample_diagnostics_keep_code_and_remedy():
    diagnostic = Diagnostic("example", "Found.", "warning", "zip", Remedy("Fix it", "fields"))
    (actual,) = _label_sample_diagnostics((diagnostic,), 1000, 5000)
    assert actual == replace(diagnostic, message="In a sample of 1,000 rows: Found.")


def test_invalid_arguments_raise_descriptive_errors(people, workers, tmp_path):
    table = dd.from_pandas(people, 2)
    for options, message in [
        ({"fields": ["nmae"]}, "no column"),
        ({"threshold": 7}, "from 0 to 1"),
        ({"decisions": wb.Decisions(never=["brith_date"])}, "never.*birth_date"),
        ({"directive": "first_name%1", "model": wb.dedupe(people).model}, "too many for one"),
    ]:
        with (
            dask.config.set({"workbench.part-rows": 100}),
            pytest.raises(wb.WorkbenchError, match=message),
        ):
            wb.dedupe(table, **options)
    (tmp_path / "cut.parquet").write_bytes(people.to_parquet()[:500])
    for name in ("cut.parquet", "absent", "."):
        with pytest.raises(wb.WorkbenchError, match="Cannot read"):
            wb.dedupe(tmp_path / name, client=workers)


@pytest.mark.parametrize("sample_row_count", [1000, 500])
def test_text_stage_matches_local(sample_row_count, assert_same_clusters):
    table = pd.concat(generate_catalogs(400, 300), ignore_index=True)
    with dask.config.set({"workbench.sample-rows": sample_row_count}):
        actual = wb.dedupe(dd.from_pandas(table, 3))
    assert actual.summary.duplicates == pytest.approx(300, rel=0.1)
    assert_same_clusters(actual.labels.compute(), wb.dedupe(table, model=actual.model).labels)


@pytest.mark.parametrize("location", ["shop.db#people", "shop.duckdb#SELECT * FROM people"])
def test_database_input_matches_local(workers, people, assert_same_clusters, tmp_path, location):
    wb.write(people, f"{tmp_path / location.split('#')[0]}#people")
    location = str(tmp_path / location)
    local = wb.dedupe(location)
    results = wb.dedupe(location, client=workers), local.recipe.run(client=workers)
    for index, actual in enumerate(results):
        actual.export(tmp_path / f"out_{index}")
        assert_same_clusters(wb.read(tmp_path / f"out_{index}").cluster_id, local.labels)
    with pytest.raises(wb.WorkbenchError, match="not a database table"):
        results[0].export(f"{tmp_path / 'out.db'}#people")
