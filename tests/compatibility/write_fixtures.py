"""Write a recipe, model, index, mapping file and app session with the installed release.

Usage: python -m tests.compatibility.write_fixtures OUTPUT_DIRECTORY

The directory of a released format is never regenerated. A new format gets a new directory.
"""

import contextlib
import json
import sys
from pathlib import Path

import workbench as wb
from tests.workspace.helpers import open_workspace

FIXES = [{"checks": "Upper: city = Upper(city)", "fixes": "Upper: city := Upper(city)"}]


def write_recipes_and_model():
    decisions = wb.Decisions(same=[(0, 1)], different=[(2, 3)], unsure=[(4, 5)], always="email")
    matches = wb.dedupe("people.csv", threshold=0.8, decisions=decisions, ignore=["n/a"])
    pins = {(26, "city"): "Pinned"}
    matches.recipe.with_golden({"email": "keep_all"}, pins).save("learned.recipe.toml")
    wb.write(matches.crosswalk, "learned_clusters.csv")

    for name, include_frequencies in {"model": False, "model_with_frequencies": True}.items():
        stored_model = matches.model.to_dict(frequencies=include_frequencies)
        Path(f"{name}.json").write_text(json.dumps(stored_model), encoding="utf-8")
    wb.write(matches.model.weights, "model_weights.parquet")

    rule_based = wb.dedupe(
        "people.csv",
        fields=["first_name", "last_name", "email"],
        directive="last_name%1",
        scorer=wb.Similarity(weights={"first_name": 1, "last_name": 2, "email": 1}),
        clusterer=wb.Greedy(),
    )
    rule_based.recipe.save("similarity.recipe.toml")
    wb.write(rule_based.crosswalk, "similarity_clusters.csv")


def write_index():
    index = wb.build_index("people.csv", "first_name%1, last_name%1; email", id="id")
    index.save("people.index", columns=["first_name", "last_name"])
    wb.write(index.clusters.reset_index(), "index_clusters.csv")


def write_session():
    workspace = open_workspace(Path("people.csv").resolve())
    workspace.change_fixes("people", [], FIXES)
    records = workspace.compute_matches().labels.index
    workspace.project.together(records[0], records[1])
    workspace.project.pin(3, "city", "Pinned")
    workspace.tuning.stage_settings(None, 0.7)
    workspace.view.save()
    wb.write(workspace.project.crosswalk, "session_crosswalk.csv")


if __name__ == "__main__":
    output_directory = Path(sys.argv[1])
    output_directory.mkdir()
    with contextlib.chdir(output_directory):
        wb.write(wb.datasets.people(120, seed=5).drop(columns="entity"), "people.csv")
        write_recipes_and_model()
        write_index()
        wb.remember_mapping({"Zip": "postal_code", "Note": None}, "mappings.json")
        write_session()
