import threading

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.widgets.helpers import run_copied_code
from workbench.utils import progress
from workbench.widgets import ThresholdTuner
from workbench.widgets.components.record_preview import format_score
from workbench.widgets.match.tuner import CHANGED_TAB
from workbench.workspace import jobs
from workbench.workspace.tuning import (
    PROBABILITY_STOPS,
    MastersTuning,
    create_tuning,
    with_positional_index,
)

SITES = wb.datasets.organizations(400)
COLUMNS = {"name": "name", "address": "address", "city": "city", "postal_code": "zip"}


def create_tuner(result, **options):
    tuner = ThresholdTuner(result, **options)
    jobs.wait()
    assert not tuner.error
    return tuner


def move_slider(slider, value):
    slider.value = value
    jobs.wait()


@pytest.fixture(scope="module")
def matches():
    return wb.dedupe(SITES.drop(columns="entity").set_index("id"))


@pytest.fixture(scope="module")
def masters():
    return wb.masterize(SITES, **COLUMNS, loosest={"thresholds": 0.6, "min_total": 3})


def test_tiles_and_pairs_update_with_threshold(matches):
    truth = SITES.entity.tolist()
    tuner = create_tuner(matches, truth=truth)
    move_slider(tuner.slider, 0.99999)
    expected = matches.at(0.99999)
    assert tuner.result.labels.equals(expected.labels)
    split_count = expected.summary.clusters - matches.summary.clusters
    assert f"{split_count} just parted" in tuner.summary_tiles.value
    assert f"{expected.evaluate(truth).missed_pairs} missed pairs" in tuner.summary_tiles.value
    assert tuner.borderline_table.frame.matched.tolist() == [True, True, False, False]
    tuner.tabs.selector.value = CHANGED_TAB
    assert (
        len(tuner.changed_table.frame) == split_count
        and not tuner.changed_table.frame.matched.any()
    )
    namespace = run_copied_code(tuner)
    assert namespace["matches"].labels.equals(expected.labels)


def test_histogram_above_threshold_sums_to_merge_count(matches):
    counts = create_tuning(matches).compute_histogram()
    for index, stop in enumerate(PROBABILITY_STOPS):
        assert counts[index:].sum() == matches.at(stop).summary.duplicates


def test_incremental_threshold_changes_match_fresh_dendrogram_cut(matches):
    a, b = matches.members(matches.clusters.cluster_id.iloc[0]).index[:2]
    answers = [(a, b, "different"), (*matches.table.index[:2], "same")]
    tuning = create_tuning(matches.decide(matches.decisions.with_answers(answers)))
    exact = tuning.find_borderline_pairs(5).score.tolist()
    for stop in np.random.default_rng(0).permutation([*PROBABILITY_STOPS, *exact]).tolist():
        tuning = tuning.at(stop)
        recomputed = with_positional_index(tuning.result)
        assert tuning.sizes.to_dict() == recomputed.sizes.to_dict()
        assert tuning.find_borderline_pairs(3).to_dict() == recomputed.near(3).to_dict()


def test_accuracy_is_estimated_only_from_random_checks(matches):
    assert "Precision" not in create_tuner(matches).summary_tiles.value
    labels, checks = matches.labels, matches.review().sample(15).to_numpy().tolist()
    answers = [(a, b, "same" if labels[a] == labels[b] else "different") for a, b in checks]
    checked = matches.decide(wb.Decisions(answers=answers))
    assert "Precision, estimated" in create_tuner(checked).summary_tiles.value
    corrections = matches.review().queue(15)[["left", "right"]].to_numpy().tolist()
    corrected = matches.decide(wb.Decisions(different=corrections))
    assert "Precision" not in create_tuner(corrected).summary_tiles.value


def test_ground_truth_column_is_excluded_from_matching():
    tuner = create_tuner(SITES, truth="entity")
    assert "entity" not in tuner.result.roles
    namespace = run_copied_code(tuner)
    assert namespace["matches"].labels.equals(tuner.result.labels)


def test_field_sliders_match_masterize_result(masters):
    tuner = create_tuner(masters, truth="entity")
    move_slider(tuner.fields.thresholds["address"], 0.95)
    move_slider(tuner.fields.points["name"], 2)
    move_slider(tuner.fields.thresholds["name"], 0.4)  # Below the cached range.
    move_slider(tuner.slider, 5)
    settings = {"thresholds": {"address": 0.95, "name": 0.4}, "points": {"name": 2}}
    expected = wb.masterize(SITES, **COLUMNS, **settings, min_total=5)
    assert tuner.result.labels.equals(expected.labels)
    assert f">{len(expected.masters)}<" in tuner.summary_tiles.value
    namespace = run_copied_code(tuner)
    assert namespace["result"].labels.equals(expected.labels)


def test_changed_pairs_match_cluster_differences(masters):
    loose = create_tuning(masters)
    strict = loose.at(6)
    for before, after in (loose, strict), (strict, loose):
        pairs = after.find_changed_pairs(before, 50)
        assert len(pairs)
        together = after.representative_rows[pairs.left] == after.representative_rows[pairs.right]
        assert together.tolist() == pairs.matched.tolist()


def test_field_sliders_match_points_scorer_result():
    fields = ["name", "address", "city", "zip"]
    matches = wb.dedupe(SITES, fields=fields, scorer="points")
    tuner = create_tuner(matches)
    move_slider(tuner.fields.points["address"], 0.5)  # The maximum total is now below 4.
    assert "lowered from 4 to 3.5" in tuner.header.banner["text"]
    move_slider(tuner.fields.thresholds["name"], 0.7)
    scorer = wb.Points(thresholds={"name": 0.7}, points={"address": 0.5})
    expected = wb.dedupe(SITES, fields=fields, scorer=scorer)
    assert tuner.slider.value == 3.5
    assert tuner.result.labels.equals(expected.labels)
    namespace = run_copied_code(tuner)
    assert namespace["matches"].labels.equals(expected.labels)


def test_stale_rescoring_is_discarded_and_cancel_restores_sliders(masters, monkeypatch):
    tuner, original_at, release = create_tuner(masters), MastersTuning.at, threading.Event()

    def apply_after_release(self, threshold, **fields):
        while not self.can_reuse_scores(threshold, **fields) and not release.wait(0.01):
            progress.check_cancelled()
        return original_at(self, threshold, **fields)

    monkeypatch.setattr(MastersTuning, "at", apply_after_release)
    name = tuner.fields.thresholds["name"]
    name.value = 0.3
    tuner.cancel_jobs()
    assert name.value == 0.85
    name.value = 0.3
    name.value = 0.9
    release.set()
    jobs.wait()
    assert tuner.result.thresholds["name"] == name.value == 0.9


@pytest.mark.parametrize("names", [["Alder Bakery"], ["Alder Bakery", "Tern Dental"]])
def test_table_without_duplicates_is_displayed(names):
    tuner = create_tuner(pd.DataFrame({"company": names}))
    move_slider(tuner.slider, 0.9)
    assert not tuner.error and tuner.result.summary.duplicates == 0


def test_format_score_never_rounds_up_to_one():
    scores = [0.004, 0.634, 0.99949, 1 - 1e-9, 3.857, np.nan]
    assert list(map(format_score, scores)) == ["0.004", "0.63", "0.9994", ">0.9999", "3.86", ""]


def test_result_waits_for_rescoring_and_listed_scores_equal_evidence():
    fields = ["name", "address", "city", "zip"]
    tuner = wb.widgets.ThresholdTuner(wb.dedupe(SITES, fields=fields, scorer="points"))
    assert tuner.result is not None
    tuner.fields.points["city"].value = 2.5
    assert tuner.result.run.scorer.points_rule.points["city"] == 2.5
    table, texts = tuner.borderline_table, []
    for stop in tuner.slider.stops:
        move_slider(tuner.slider, stop)
        for pair, (_, cell, _) in zip(table.frame.itertuples(), table.page["rows"], strict=True):
            texts.append(cell if isinstance(cell, str) else cell["lines"][0])
            assert float(texts[-1].split()[-1]) == tuner.result.explain(pair.left, pair.right).score
    assert any(text.startswith("pair") for text in texts)


def test_entity_is_described_and_one_click_adds_or_removes_column():
    people = wb.datasets.people(300)
    labelled = wb.dedupe(people.drop(columns="entity")).labelled.assign(entity=people.entity)
    tuner = create_tuner(labelled, truth="entity")
    sentence, roles = tuner.entity.description.sentence, tuner.result.roles
    assert "a person, identified by first_name, last_name" in sentence
    assert "cluster_id (from an earlier match)" in sentence and "entity" not in sentence
    assert "id" not in tuner.entity.buttons

    tuner.entity.buttons["phone"].click()
    assert tuner.result.roles.keys() == roles.keys() - {"phone"}
    assert "phone (not selected)" in tuner.entity.description.sentence
    assert "id (never repeats)" in tuner.entity.description.sentence
    assert run_copied_code(tuner)["matches"].labels.equals(tuner.result.labels)
    tuner.entity.buttons["phone"].click()
    assert tuner.result.roles == roles
