import os
import random
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import tomli_w

import workbench as wb
from tests.project.helpers import (
    get_entity_ids,
    make_bridged_records,
    make_people,
    read_files,
    to_partition,
    walk_nested_keys,
)
from workbench.api.project.recipe_sections import parse_settings, serialize_settings
from workbench.pipeline.config import MatchConfig

DATA_DIRECTORY = Path(__file__).parents[2] / "data"


@pytest.fixture
def input_path(tmp_path):
    path = tmp_path / "work" / "people.csv"
    path.parent.mkdir()
    path.write_text(
        "A title\n\n" + make_people(250).to_csv(sep=";", index=False), encoding="utf-16"
    )
    return path


def save_and_replay(recipe, input_path, table=None):
    loaded = wb.Recipe.load(recipe.save(input_path.with_name("recipe.toml")))
    return loaded, loaded.run(table)


def build_full_result(input_path):
    """Return a result, golden rules and pins that use every section of a recipe."""
    table = wb.apply_mapping(wb.read(input_path, header=3), {"last_name": "surname"})
    validation = wb.validate(table, "Up: city = Upper(city)\nKept: surname <> 'Smith'")
    table = wb.fix(validation, "Up: city := Upper(city)\nKept: SkipRecord()").table
    first, second, third = table.index[-3:]
    decisions = wb.Decisions(same=[(first, second)], different=[(second, third)], never="state")
    matches = wb.dedupe(table.drop(columns="email"), threshold=0.8, ignore=["x"])
    return matches.decide(decisions), {"phone": "keep_all"}, {(first, "city"): "Pinned"}


def test_recipe_reproduces_result_after_directory_move(input_path, tmp_path):
    matches, rules, pins = build_full_result(input_path)
    matches.recipe.with_golden(rules, pins).save(input_path.with_name("recipe.toml"))
    loaded = wb.Recipe.load(
        Path(shutil.move(input_path.parent, tmp_path / "moved")) / "recipe.toml"
    )
    replayed = loaded.run()
    pd.testing.assert_frame_equal(replayed.labelled, matches.labelled)
    pd.testing.assert_frame_equal(loaded.golden(replayed), matches.golden(rules, pins=pins))
    assert [note for note in replayed.notes if "recipe" in note] == [
        "Left out the columns ['email'], which the recipe does not use."
    ]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fields": {"last_name": "surname", "zip": None}, "directive": "last_name%1;&zip"},
        {"scorer": wb.Points(min_total=3), "clusterer": wb.Greedy(False)},
        {"scorer": wb.Similarity(weights={"phone": 2}), "clusterer": "transitive"},
    ],
)
def test_settings_round_trip(input_path, options):
    matches = wb.dedupe(input_path, **options)
    replayed = save_and_replay(matches.recipe, input_path)[1]
    assert replayed.labels.equals(matches.labels)
    pd.testing.assert_frame_equal(replayed.pairs, matches.pairs)


def test_matching_table_parses_to_equal_match_config():
    config = MatchConfig({"zip": "postcode"}, ["&zip"], max_edit_distance=0, ignore=["x"])
    document = {"matching": serialize_settings(config, ["zip"], 0.7)}
    assert parse_settings(document) == (config, 0.7)


def test_decisions_resolve_by_row_checksum(input_path):
    table = wb.read(input_path)
    matches = wb.dedupe(table, decisions=wb.Decisions(same=[(0, 1), (2, 3)]))
    table.loc[2, "first_name"] = "Edited"
    replayed = save_and_replay(matches.recipe, input_path, table[::-1].reset_index(drop=True))[1]
    assert replayed.decisions.pairs("same") == [(249, 248)]
    assert "rows differ" in replayed.notes[0]
    assert "Left out 1 of the decisions" in replayed.notes[1]


def test_in_memory_table_with_custom_index_replays(input_path):
    table = make_people().set_index("id")
    matches = wb.dedupe(table, decisions=wb.Decisions(same=[tuple(table.index[:2])]))
    loaded, replayed = save_and_replay(matches.recipe, input_path, table)
    assert replayed.labels.equals(matches.labels)
    with pytest.raises(wb.WorkbenchError, match="names no file"):
        loaded.run()


def test_project_recipe_reproduces_entities(input_path, tmp_path):
    project, bridged = wb.Project(tmp_path / "project"), make_bridged_records()
    project.add(input_path, id="id")
    for name, rows in ("odd", bridged[:2]), ("bridge", bridged[2:].rename(columns={"zip": "x"})):
        wb.write(rows, tmp_path / f"{name}.csv")
        project.add(tmp_path / f"{name}.csv", id="id", columns={"x": "zip"} if "x" in rows else {})
    project.merge([1, 2])
    project.commit(0.7)
    project.pin(1, "city", "Pinned")
    loaded, replayed = save_and_replay(project.recipe, input_path)
    assert to_partition(replayed.labels) == to_partition(get_entity_ids(project))
    assert loaded.golden(replayed)["city"].eq("Pinned").sum() == 1
    assert not any("differ" in note for note in replayed.notes)
    project.add(wb.read(input_path)[:5], source="some", id="id")
    assert "rows of 'some' differ" in project.recipe.run().notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2", "Upgrade"),
        ("a,b\n1,2", "not valid TOML"),
        ("format = 1\n[matching]\ntreshold = 1", "Did you mean 'threshold'"),
        ("format = 1\n[decisions]\nsame = [[1]]", r"same\[1\] should have 2 items"),
        ("format = 1\n[matching]\nthreshold = '0.9'", "threshold should be a number, not '0.9'"),
        ("format = 1\n[matching]\ndirective = 3", "directive should be text or a list, not 3"),
        ("format = 1\n[matching]\ndirective = ['a', 3]", r"directive\[2\] should be text"),
        ("format = 1\n[[golden.pins]]\nrow = 1", r"golden.pins\[1\] lacks 'column'"),
        ("format = 1\n[[input]]\nread = {shet = 1}", r"input\[1\].read .* mean 'sheet'"),
        ("format = 1\noutput = 'elsewhere.csv'", "no setting 'output'"),
    ],
)
def test_invalid_recipe_error_names_key(tmp_path, text, message):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.Recipe.load(tmp_path / "recipe.toml")


@pytest.mark.filterwarnings("ignore::workbench.utils.errors.WorkbenchWarning")
def test_fuzzed_recipe_keeps_rows_or_raises_workbench_error(input_path):
    matches, rules, pins = build_full_result(input_path)
    rule_based = wb.dedupe(
        input_path, scorer=wb.Points(min_total=3, points={"zip": 2}), directive="zip;city"
    )
    texts = [matches.recipe.with_golden(rules, pins).text, rule_based.recipe.text]
    rng, path, success_count = random.Random(0), input_path.with_name("recipe.toml"), 0
    invalid_values = [
        -1,
        0,
        2**62,
        1.5,
        float("nan"),
        "",
        "x",
        "\0",
        "city",
        [],
        [[]],
        ["x"],
        {},
        {"x": 1},
        True,
    ]
    for _ in range(int(os.environ.get("PROJECT_FUZZ", "100"))):
        text = rng.choice(texts)
        if rng.random() < 0.2:
            index = rng.randrange(1500)
            text = text[:index] + rng.choice(["", '"', "\n", "9", "["]) + text[index + 1 :]
        else:
            document = tomllib.loads(text)
            container, key = rng.choice(list(walk_nested_keys(document)))
            container[key] = rng.choice(invalid_values)
            if rng.random() < 0.2:
                del container[key]
            text = tomli_w.dumps(document)
        path.write_text(text, encoding="utf-8")
        before = read_files(input_path.parent)
        try:
            loaded = wb.Recipe.load(path)
            replayed = loaded.run()
            assert len(loaded.golden(replayed)) == replayed.labels.nunique()
            assert len(replayed.labels) >= len(matches.labels)
            success_count += 1
        except wb.WorkbenchError:
            pass
        assert read_files(input_path.parent) == before
    assert success_count > 5


def test_run_command_reproduces_dedupe_output(cli, input_path, tmp_path):
    assert not cli("dedupe", input_path, "-o", "first.csv", "--recipe", "recipe.toml").returncode
    assert not cli("run", "recipe.toml", "-o", "second.csv").returncode
    assert (tmp_path / "first.csv").read_bytes() == (tmp_path / "second.csv").read_bytes()
    assert len(wb.read(tmp_path / "second_masters.csv")) < 250


def test_example_recipe_runs_and_exports(tmp_path):
    recipe = wb.Recipe.load(DATA_DIRECTORY / "people.recipe.toml")
    matches = recipe.run()
    assert matches.evaluate("entity").f1 > 0.9
    recipe.export(matches, tmp_path / "out.xlsx")
    assert wb.read(tmp_path / "out.xlsx", sheet="masters")["id"].str.contains("; ").any()


def test_add_command_imports_file_into_project(cli, input_path, tmp_path):
    result = cli(
        "add", "project", input_path, "--id", "id", "--column", "updated=", "-o", "out.xlsx"
    )
    assert "250 new" in result.stdout
    assert "updated" not in wb.read(tmp_path / "out.xlsx", sheet="masters")
    result = cli("add", "project", input_path, "--source", "again", "--id", "id", "--preview")
    assert "Would add" in result.stdout
    assert wb.Project(tmp_path / "project").version == 1


def test_dedupe_does_not_import_pydantic():
    script = (
        "import sys, workbench as wb; wb.dedupe(wb.datasets.people(50)); "
        "assert 'pydantic' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
