"""Random command sequences from two tabs, against a plain model of what must be stored."""

import os
import random
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field

import pytest

import workbench as wb
from tests.project.helpers import get_entity_ids, make_people, snapshot_project, to_partition
from tests.workspace.helpers import UPPER_CITY, UPPER_SURNAME, open_workspace, write_file
from workbench.clustering.decisions import ContradictionError
from workbench.workspace.linking.choices import list_answer_groups

PEOPLE = make_people(60)[["id", "first_name", "last_name", "birth_date", "city", "phone", "email"]]
FIX_BY_COLUMN = {"city": UPPER_CITY, "last_name": UPPER_SURNAME}
RENAMED_HEADERS = {"id": "Customer ID", "city": "Town"}
COMMAND_COUNT = 30
# A longer search: WORKBENCH_TEST_SEEDS=100 pytest tests/workspace/test_random_commands.py
SEEDS = range(int(os.environ.get("WORKBENCH_TEST_SEEDS", 2)))


@dataclass
class Expected:
    """What the commands so far imply. `imports` holds (version, source, rows by id, replace)."""

    imports: list = field(default_factory=list)
    fixed_columns: dict = field(default_factory=dict)
    answers: dict = field(default_factory=dict)
    link_answers: dict = field(default_factory=dict)

    def list_sources(self):
        return list(dict.fromkeys(source for _, source, *_ in self.imports))

    def compute_records(self):
        records = {}
        for _, source, rows, replace in self.imports:
            if replace:
                records = {k: row for k, row in records.items() if k[0] != source or k[1] in rows}
            for key, row in rows.items():
                records[source, key] = records.get((source, key), {}) | row
        return {
            key: {
                column: value.upper() if column in self.fixed_columns.get(key[0], ()) else value
                for column, value in row.items()
                if value
            }
            for key, row in records.items()
        }


def to_rows(table):
    return table.fillna("").set_index("id").to_dict("index")


class Driver:
    """Each `run_*` method gives the workspace one command, and updates `expected`."""

    def __init__(self, directory, seed):
        self.random, self.directory = random.Random(seed), directory
        self.path = write_file(PEOPLE[:35], directory / "crm.csv")
        self.tabs = [open_workspace(self.path), open_workspace(self.path)]
        self.tab = self.tabs[0]
        self.tab.compute_matches()
        self.expected = Expected([(1, "crm", to_rows(PEOPLE[:35]), False)])
        self.states = {}  # The model and the project's snapshot after each chain of changes.
        self.check_state()

    @property
    def project(self):
        return self.tab.project

    def get_chain(self):
        return self.tab.query(lambda state: tuple(item.entry.version for item in state.applied))

    def choose_source(self):
        return self.random.choice(self.expected.list_sources())

    def draw_table(self):
        table = PEOPLE.iloc[self.random.sample(range(60), self.random.randint(8, 30))].copy()
        table.iloc[:2, -2] = [f"555-01{self.random.randint(10, 99)}", None]
        return table

    def import_table(self, table, source, given, replace):
        is_new = source not in self.expected.list_sources()
        id_header = "id" if "id" in given else "Customer ID"
        columns = {header: name for name, header in RENAMED_HEADERS.items() if header in given}
        options = {"source": source, "id": id_header, "replace": replace}
        options["columns"] = {header: name for header, name in columns.items() if name != "id"}
        before = get_entity_ids(self.project)
        preview, result = (
            run(given, **options) for run in (self.project.preview, self.project.add)
        )
        after = get_entity_ids(self.project)
        assert preview.summary == result.summary
        moved = preview.id_changes[preview.id_changes.change != "retired"]
        assert set(zip(moved.source, moved.source_id, strict=True)) == {
            key for key in before.keys() & after.keys() if before[key] != after[key]
        }
        if is_new:
            self.expected.fixed_columns.pop(source, None)
        if result.version:
            self.expected.imports.append((result.version, source, to_rows(table), replace))

    def run_import(self):
        table, source = self.draw_table(), self.random.choice(["crm", "crm", "web"])
        given, shape = table, self.random.random()
        if source in self.expected.list_sources() and shape < 0.3:
            given = table = table[["id", "first_name", "phone"]]
        elif source in self.expected.list_sources() and shape < 0.6:
            given = table.rename(columns=RENAMED_HEADERS)
        self.import_table(table, source, given, self.random.random() < 0.2)

    def run_edit_file(self):
        table, version = self.draw_table(), self.project.version
        write_file(table, self.path)
        is_offered = any(spec.origin["path"] for spec in self.tab.list_imports())
        assert [file.path for file in self.tab.find_changed_files()] == [self.path] * is_offered
        assert self.project.version == version
        if self.random.random() < 0.5:
            self.import_table(table, "crm", wb.read(self.path), False)

    def run_revert_import(self):
        if len(self.expected.imports) > 1:
            version, source, *_ = entry = self.random.choice(self.expected.imports)
            self.project.revert(version)
            self.expected.imports.remove(entry)
            assert version not in set(self.project.imports.version)
            assert (source in self.tab.sources) == (source in self.expected.list_sources())

    def run_revert_after_unrelated_change(self):
        """Reverting a change that only an unrelated one follows restores every id."""
        before, expected = get_entity_ids(self.project), deepcopy(self.expected)
        chain = self.get_chain()
        commands = (
            "answer",
            "import",
            "import",
            "change_fixes",
            "change_role",
            "set_directive",
            "tune",
        )
        getattr(self, f"run_{self.random.choice(commands)}")()
        if self.get_chain()[:-1] == chain and self.project.history.action.iloc[-1] != "revert":
            version = self.get_chain()[-1]
            self.check_state()
            self.tab.change_link_choices("other", {}, {"files": [None, {"path": str(version)}]})
            self.project.revert(version)
            self.expected = expected
            assert get_entity_ids(self.project) == before

    def run_remove_source(self):
        if len(self.expected.list_sources()) > 1:
            source, expected = self.choose_source(), self.expected
            self.project.remove(source)
            expected.imports = [entry for entry in expected.imports if entry[1] != source]
            if self.random.random() < 0.5:
                self.tab.purge_source(source)
                expected.link_answers.pop(source, None)
                expected.answers = {
                    pair: verdict
                    for pair, verdict in expected.answers.items()
                    if all(record[0] != source for record in pair)
                }

    def run_change_fixes(self):
        source, column = self.choose_source(), self.random.choice(list(FIX_BY_COLUMN))
        columns = self.expected.fixed_columns.setdefault(source, set())
        headers = self.tab.load_unfixed_table(source).table.columns
        header = column if column in headers else RENAMED_HEADERS.get(column)
        if header in headers:
            step = {
                key: text.replace(column, header) for key, text in FIX_BY_COLUMN[column].items()
            }
            self.tab.change_fixes(source, *(([step], []) if column in columns else ([], [step])))
            columns ^= {column}

    def run_change_role(self):
        source = self.choose_source()
        role = self.random.choice([None, "phone"])
        self.tab.change_roles(source, {"phone": role})
        assert self.tab.get_roles(source).get("phone") == role

    def run_set_directive(self):
        directives = self.random.choice([[], ["first_name"], ["phone"]])
        self.tab.set_directive(directives, 1)
        assert self.project.directive == directives

    def run_tune(self):
        tuning = self.tab.tuning
        tuning.select_points(self.random.choice([None, ["first_name", "last_name", "email"]]))
        matches = self.tab.compute_matches()
        fraction = self.random.choice([0.02, 0.5, 0.99])
        tuning.stage_settings(matches.settings.scorer, fraction * matches.run.scorer.max_score)
        displayed = self.tab.compute_matches()
        tuning.commit()
        assert self.project.threshold == displayed.threshold and not tuning.pending
        assert to_partition(self.project.labels) == to_partition(displayed.labels)

    def run_answer(self):
        pair = self.random.sample(sorted(get_entity_ids(self.project)), 2)
        verdict = self.random.choice(["same", "same", "different"])
        with suppress(ContradictionError):
            self.project.decide([(*pair, verdict)])
            self.expected.answers[frozenset(pair)] = verdict

    def run_link_answer(self):
        source, row = self.choose_source(), len(self.states)
        group = {"method": "similar", "id": None, "answers": [[row, 0, "same"]]}
        self.tab.change_link_choices(source, {}, group)  # From a page that has seen no answer.
        self.expected.link_answers.setdefault(source, set()).add(row)

    def run_pin(self):
        entity_id = self.random.choice(sorted(set(self.project.labels)))
        self.project.pin(entity_id, "first_name", value := f"Pinned {len(self.states)}")
        assert self.project.masters.set_index("entity_id").first_name[entity_id] == value

    def run_set_golden_rules(self):
        self.project.set_golden_rules(self.random.choice([None, {"first_name": "longest"}]))

    def run_undo(self):
        self.travel(lambda: self.project.undo(self.get_chain()[-1]))

    def run_redo(self):
        self.travel(self.project.redo)

    def travel(self, move):
        """Undo or redo up to a state that a command ended in, which must return exactly."""
        while self.get_chain() != next(iter(self.states)) or move == self.project.redo:
            try:
                move()
            except wb.WorkbenchError as error:
                assert "nothing to redo" in str(error) or "purge" in str(error)
                return
            if self.get_chain() in self.states:
                self.expected, snapshot = deepcopy(self.states[self.get_chain()])
                assert snapshot_project(self.project) == snapshot
                return

    def run_restart(self):
        snapshot = snapshot_project(self.project)
        index = self.tabs.index(self.tab)
        self.tab = self.tabs[index] = open_workspace(self.path)
        assert snapshot_project(self.project) == snapshot

    def check_state(self):
        project, expected = self.project, self.expected
        table = project.table.drop(columns="id", errors="ignore").fillna("")
        records = {key: {c: v for c, v in row.items() if v} for key, row in table.iterrows()}
        assert records == expected.compute_records()
        answers = {answer.pair: answer.verdict for answer in project.decisions.answers}
        assert answers == expected.answers
        entity_ids = get_entity_ids(project)
        for (left, right), verdict in answers.items():
            if {left, right} <= entity_ids.keys():
                assert (entity_ids[left] == entity_ids[right]) == (verdict == "same")
        for source in expected.list_sources():
            groups = list_answer_groups(self.tab.get_link_choices(source))
            rows = {answer[0] for group in groups for answer in group["answers"]}
            assert rows == expected.link_answers.get(source, set())
            assert len(self.tab.load_fixed_table(source)) == sum(k[0] == source for k in records)

        matches = self.tab.compute_matches()
        assert to_partition(matches.labels) == to_partition(entity_ids)
        download = self.tab.build_labelled_table(matches)
        assert sorted(download.cluster_id) == sorted(matches.labels)
        assert sorted(project.masters.entity_id) == sorted(set(entity_ids.values()))
        assert not set(project.forwarding.entity_id) & set(entity_ids.values())
        self.states[self.get_chain()] = deepcopy(expected), snapshot_project(project)

    def run_command(self):
        self.tab = self.random.choice(self.tabs)
        names = sorted(
            name for name in vars(Driver) if name.startswith("run_") and name != "run_command"
        )
        name = self.random.choice([*names, "run_import", "run_import", "run_undo", "run_answer"])
        print(name)  # Shown for a failing seed.
        before, pins, chain = get_entity_ids(self.project), self.project.pins, self.get_chain()
        getattr(self, name)()
        self.check_state()
        if name in ("run_undo", "run_redo") or self.get_chain()[: len(chain)] != chain:
            return
        after = get_entity_ids(self.project)
        for entity_id in {before[key] for key in before.keys() & after.keys()}:
            assert self.project.resolve(entity_id) in after.values()
            if (entity_id, "first_name") in pins and name not in ("run_revert_import", "run_tune"):
                assert (self.project.resolve(entity_id), "first_name") in self.project.pins


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_no_command_sequence_loses_rows_answers_fixes_or_ids(tmp_path, seed):
    driver = Driver(tmp_path, seed)
    for _ in range(COMMAND_COUNT):
        driver.run_command()
