"""Files that release 0.1.0 wrote open with their contents intact. Never regenerate them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb
from tests.workspace.helpers import open_workspace


@pytest.fixture
def stored_directory(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "version_1")


def assert_equal_to_csv(table, path):
    pd.testing.assert_frame_equal(table.astype(str).fillna(""), wb.read(path).fillna(""))


@pytest.mark.parametrize("name", ["learned", "similarity"])
def test_recipe_reproduces_stored_clusters(stored_directory, name):
    matches = wb.Recipe.load(stored_directory / f"{name}.recipe.toml").run()
    assert_equal_to_csv(matches.crosswalk, stored_directory / f"{name}_clusters.csv")


def test_recipe_keeps_decisions_golden_rules_and_pins(stored_directory):
    recipe = wb.Recipe.load(stored_directory / "learned.recipe.toml")
    matches = recipe.run()
    expected_answers = {(0, 1, "same"), (2, 3, "different"), (4, 5, "unsure")}
    assert set(matches.decisions.answers) == expected_answers
    assert recipe.rules == [{"columns": ["email"], "rule": "keep_all"}]
    golden = recipe.golden(matches).set_index("cluster_id")
    assert golden.loc[matches.labels[26], "city"] == "Pinned"


@pytest.mark.parametrize("name", ["model", "model_with_frequencies"])
def test_model_keeps_stored_weights(stored_directory, name):
    model = wb.Model.from_dict(json.loads((stored_directory / f"{name}.json").read_text("utf-8")))
    expected = pd.read_parquet(stored_directory / "model_weights.parquet")
    pd.testing.assert_frame_equal(model.weights, expected, check_dtype=False)
    assert wb.dedupe(stored_directory / "people.csv", model=model).summary.duplicates > 10


def test_index_keeps_clusters_and_answers_queries(stored_directory):
    index = wb.load_index(stored_directory / "people.index")
    assert_equal_to_csv(index.clusters.reset_index(), stored_directory / "index_clusters.csv")
    record = wb.read(stored_directory / "people.csv").dropna().iloc[0]
    assert record["id"] in index.search({"email": record["email"]})["id"].tolist()


def test_mapping_file_keeps_targets(stored_directory):
    path = stored_directory / "mappings.json"
    wb.remember_mapping({"Town": "city"}, path)
    expected = {"Zip": "postal_code", "Note": None, "Town": "city"}
    assert json.loads(path.read_text("utf-8"))["mappings"] == expected


def test_session_keeps_fixes_threshold_decisions_and_entity_ids(stored_directory):
    session = open_workspace(stored_directory / "people.csv")
    assert session.compute_matches().threshold == 0.7
    assert session.load_fixed_table("people")["city"].dropna().str.isupper().all()
    assert len(session.project.decisions.answers) == len(session.project.pins) == 1
    assert_equal_to_csv(session.project.crosswalk, stored_directory / "session_crosswalk.csv")
