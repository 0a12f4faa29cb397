import json
import threading

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.utils import progress


@pytest.fixture(scope="module")
def people():
    return wb.datasets.people(1500).set_index("id")


@pytest.fixture(scope="module")
def matches(people):
    return wb.dedupe(people.drop(columns="entity"))


@pytest.mark.parametrize("sample", ["people", "organizations", "buildings"])
@pytest.mark.parametrize("headers", ["original", "uninformative"])
def test_samples_match_with_no_settings(sample, headers):
    table = getattr(wb.datasets, sample)(1500, seed=3)
    truth, original = table.pop("entity"), table.copy()
    renamed = table if headers == "original" else table.set_axis(range(table.shape[1]), axis=1)
    assert wb.dedupe(renamed).evaluate(truth).f1 > 0.97
    assert table.equals(original)


def test_clusters_are_independent_of_row_order_and_thread_count(matches, monkeypatch):
    monkeypatch.setenv("WORKBENCH_THREADS", "1")
    shuffled = wb.dedupe(matches.table.sample(frac=1, random_state=0))
    assert shuffled.labels.reindex(matches.table.index).equals(matches.labels)


def test_higher_threshold_only_splits_clusters(matches):
    loose, strict = matches.at(0.01).labels, matches.at(0.9999).labels
    assert loose.groupby(strict).nunique().max() == 1
    assert strict.nunique() > loose.nunique()
    assert wb.dedupe(matches.table, threshold=0.9999).labels.equals(strict)


def test_metrics_match_brute_force_pair_counts(people, matches):
    strict = matches.at(0.99999)
    upper = np.triu_indices(len(people), 1)
    predicted, true = (
        np.equal.outer(*[pd.factorize(s)[0]] * 2)[upper] for s in (strict.labels, people.entity)
    )
    metrics = strict.evaluate(people.entity)
    assert (metrics.wrong_pairs, metrics.missed_pairs) == (
        (predicted & ~true).sum(),
        (true & ~predicted).sum(),
    )
    assert metrics.missed_by_candidates < metrics.missed_pairs
    sizes = strict.labels.value_counts()
    assert (strict.summary.clusters, strict.summary.largest) == (len(sizes), sizes.max())
    assert set(strict.clusters.cluster_id) == set(sizes.index[sizes > 1])
    assert strict.curve(people.entity, [0.99999]).f1[0] == metrics.f1


def test_pairs_use_index_labels(matches):
    pairs, labels = matches.pairs, matches.labels
    assert pairs.score.is_monotonic_decreasing
    assert (
        pairs.matched == (labels[pairs.left].to_numpy() == labels[pairs.right].to_numpy())
    ).all()


def test_explanation_states_the_match_reason(people, matches):
    a, b = matches.pairs.iloc[0][["left", "right"]]
    explanation = matches.explain(a, b)
    assert explanation.matched
    assert explanation.score == pytest.approx(matches.pairs.score[0])
    assert "first_name" in repr(explanation)
    assert (
        "Kept apart by a decision"
        in matches.decide(wb.Decisions(different=[(a, b)])).explain(a, b).verdict
    )
    verdicts = [matches.explain(a, other).verdict for other in people.index[:10]]
    assert any("never compared" in verdict for verdict in verdicts)


@pytest.mark.parametrize("frequencies", [True, False])
def test_stored_model_gives_identical_scores(matches, frequencies):
    stored = json.loads(json.dumps(matches.model.to_dict(frequencies=frequencies)))
    restored = wb.dedupe(matches.table, model=wb.Model.from_dict(stored))
    assert restored.pairs.equals(matches.pairs)


def test_fields_choose_columns_and_roles(matches):
    result = wb.dedupe(matches.table, fields={"last_name": "text", "phone": None})
    assert result.roles == {"last_name": "text", "phone": "phone"}


def test_contact_column_does_not_change_inferred_entity_type():
    table = wb.datasets.organizations(400).drop(columns="entity")
    people = wb.datasets.people(400)
    table["contact"] = people.first_name + " " + people.last_name
    roles = wb.dedupe(table).schema.set_index("column")["role"]
    assert (roles["name"], roles["contact"]) == ("organization", "text")


def test_surname_first_order_is_inferred_for_full_names(people):
    table = pd.DataFrame(
        {"name": people.last_name + " " + people.first_name, "born": people.birth_date}
    )
    fields = wb.dedupe(table).model.fields
    assert {field.source.order for field in fields if field.source.role == "person"} == {
        "surname_first"
    }


def test_dates_and_addresses_are_found_in_several_columns(people):
    born = pd.to_datetime(people.birth_date, format="ISO8601", errors="coerce").dt
    street = people.address.str.extract(r"^(\d+) (.+)")
    columns = [
        people.first_name,
        people.last_name,
        born.year,
        born.month,
        born.day,
        street[1],
        street[0],
    ]
    roles = wb.dedupe(pd.concat(columns, axis=1, ignore_index=True)).roles
    assert list(roles.values())[2:] == ["year", "month", "day", "address", "house_number"]


def test_serial_dates_cluster_like_text_dates(matches):
    born = pd.to_datetime(matches.table.birth_date, format="ISO8601", errors="coerce")
    born = born.where(born > "1930")
    serials = (born - pd.Timestamp("1899-12-30")).dt.days
    dated, numbered = (wb.dedupe(matches.table.assign(birth_date=b)) for b in (born, serials))
    assert numbered.roles["birth_date"] == "date"
    assert numbered.labels.equals(dated.labels)


def test_secondary_person_columns_do_not_identify_the_entity(people):
    name = (people.first_name + " " + people.last_name).to_numpy()
    schema = wb.dedupe(pd.DataFrame({"tutor": name[::-1], "pupil": name})).schema
    assert schema["role"].tolist() == ["text", "person"]


def test_any_dtype_can_be_matched_on():
    table = pd.DataFrame(
        {
            "name": pd.Categorical(["Alder Bakery", "Alder Bakery", "Tern Dental"]),
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            "tags": [["a", "b"], ["a", "b"], None],
            "zip": [2134.0, 2134.0, np.nan],
        }
    )
    assert wb.dedupe(table).summary.clusters == 2


def test_dedupe_reports_progress_and_can_be_cancelled(matches):
    stages, cancel = [], threading.Event()

    def record_stage(stage, done, total):
        stages.append(stage)
        if stage == "Training":
            cancel.set()

    with progress.observe_progress(record_stage, cancel), pytest.raises(progress.Cancelled):
        wb.dedupe(matches.table)
    assert "Standardising" in stages
    assert "Clustering" not in stages


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fields": ["last_nme"]}, "last_name"),
        ({"fields": {"last_name": "surnam"}}, "surname"),
        ({"threshold": 80}, "from 0 to 1"),
        ({"model": "yesterday"}, "must be a workbench.Model"),
    ],
)
def test_invalid_arguments_raise_descriptive_errors(matches, settings, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.dedupe(matches.table.head(20), **settings)


def test_table_without_comparable_columns_raises():
    with pytest.raises(wb.WorkbenchError, match="nothing to match on"):
        wb.dedupe(pd.DataFrame({"id": [1, 2, 3], "amount": [1.5, 2.5, 2.5]}))
