"""Random sequences of changes, each checked against a reference model of a project."""

import os
import random
from collections import Counter

import pytest

import workbench as wb
from tests.naive.graphs import find_components
from tests.project.helpers import get_entity_ids, make_people, snapshot_project, to_partition
from workbench.clustering.decisions import ContradictionError

SEED_COUNT = int(os.environ.get("PROJECT_SEEDS", "2"))


def make_sparse_table():
    """Return rows with many blanks, so that links are uncertain and rows bridge entities."""
    table, rng = make_people(70), random.Random(0)
    copies = table.sample(30, replace=True, random_state=0)
    table = table.reindex([*table.index, *copies.index])
    table = table.reset_index(drop=True).assign(id=lambda frame: frame.index.astype(str))
    for name in table.columns.drop("id"):
        table.loc[[rng.random() < 0.4 for _ in table.index], name] = None
    return table


class ProjectStateMachine:
    """A project with a reference model: its records, its answers and undo and redo stacks."""

    def __init__(self, directory, seed):
        self.rng, self.project = random.Random(seed), wb.Project(directory)
        self.table = make_sparse_table()
        self.records, self.answers, self.max_entity_id = set(), {}, 0
        self.undo_stack, self.redo_stack = [], []

    def take_snapshot(self):
        return set(self.records), dict(self.answers), snapshot_project(self.project)

    def apply_change(self, operation):
        before, version = self.take_snapshot(), self.project.version
        operation()
        if self.project.version == version:
            assert self.take_snapshot() == before
            return
        assert self.project.version == version + 1
        self.undo_stack.append(before)
        self.redo_stack.clear()
        self.check_ids(before[2]["entities"], get_entity_ids(self.project))

    def add_rows(self, row_count=None):
        source = self.rng.choice("abc")
        rows = self.table.sample(
            row_count or self.rng.randint(1, 15), random_state=self.draw_seed()
        )
        if self.rng.random() < 0.3:  # Existing ids get the values of other rows.
            rows = rows.assign(id=rows["id"].to_numpy()[::-1])
        before = snapshot_project(self.project)
        preview = self.project.preview(rows, source=source, id="id")
        assert snapshot_project(self.project) == before
        assert self.project.add(rows, source=source, id="id").summary == preview.summary
        assert self.project.add(rows, source=source, id="id").version is None
        self.records |= {(source, source_id) for source_id in rows["id"]}

    def draw_seed(self):
        return self.rng.randrange(10**6)

    def remove_source(self):
        if len(sources := sorted({source for source, _ in self.records})) > 1:
            self.project.remove(removed := self.rng.choice(sources))
            self.records = {record for record in self.records if record[0] != removed}

    def decide_pair(self):
        entity_ids, answered_records = (
            get_entity_ids(self.project),
            {record for pair in self.answers for record in pair},
        )
        left = self.rng.choice(
            sorted(self.rng.choice([self.records & answered_records, ()]) or self.records)
        )
        members = {record for record in entity_ids if entity_ids[record] == entity_ids[left]}
        others = self.rng.choice(
            [members, members, self.records & answered_records, self.records]
        ) - {left}
        right = self.rng.choice(sorted(others or self.records - {left}))
        verdict = self.rng.choice(["same", "same", "different", "different", "unsure"])
        pair = frozenset((left, right))
        verdicts = [*self.answers.items(), (pair, verdict)]
        components = find_components(
            answered_records | pair,
            [tuple(answered_pair) for answered_pair, answer in verdicts if answer == "same"],
        )
        if any(
            answer == "different" and len({components[record] for record in answered_pair}) == 1
            for answered_pair, answer in verdicts
        ):
            with pytest.raises(ContradictionError):
                self.project.decide([(left, right, verdict)])
        else:
            self.project.decide([(left, right, verdict)])
            self.answers[pair] = verdict

    def change_threshold(self):
        threshold = self.rng.choice([0.02, 0.3, 0.5, 0.99, 0.9999])
        before = snapshot_project(self.project)
        expected_partition = to_partition(self.project.matches.at(threshold).labels)
        assert snapshot_project(self.project) == before
        self.project.commit(threshold)
        assert to_partition(get_entity_ids(self.project)) == expected_partition

    def set_rules(self):
        rules = [{"always": "phone"}, {"never": "state"}, {"one_per": "source"}, {}, {}]
        self.project.set_rules(
            **{"always": (), "never": (), "one_per": None} | self.rng.choice(rules)
        )

    def undo_or_redo(self, origin, destination, operation):
        if origin:
            destination.append(self.take_snapshot())
            operation()
            self.records, self.answers, expected = origin.pop()
            assert snapshot_project(self.project) == expected

    def reopen_project(self):
        before, self.project = snapshot_project(self.project), wb.Project(self.project.folder)
        assert snapshot_project(self.project) == before

    def check_ids(self, previous_ids, current_ids):
        assert all(
            entity_id > self.max_entity_id
            for entity_id in set(current_ids.values()) - set(previous_ids.values())
        )
        self.max_entity_id = max(self.max_entity_id, *current_ids.values())
        for entity in set(previous_ids.values()):
            successor_counts = Counter(
                current_ids[record]
                for record in previous_ids
                if previous_ids[record] == entity and record in current_ids
            )
            if successor_counts:
                assert successor_counts[self.project.resolve(entity)] == max(
                    successor_counts.values()
                )
            else:
                assert entity not in current_ids.values()

    def check_invariants(self):
        entity_ids = get_entity_ids(self.project)
        assert set(entity_ids) == self.records
        assert len(self.project.crosswalk) == len(self.records)
        assert {
            answer.pair: answer.verdict for answer in self.project.decisions.answers
        } == self.answers
        for pair, verdict in self.answers.items():
            if pair <= self.records and verdict != "unsure":
                assert (len({entity_ids[record] for record in pair}) == 1) == (verdict == "same")
        assert to_partition(entity_ids) == to_partition(self.project.matches.labels)

    def run_random_step(self):
        changes = [self.add_rows] * 3 + [self.decide_pair] * 6 + [self.change_threshold] * 2
        changes += [self.remove_source, self.set_rules]
        random_value = self.rng.random()
        if random_value < 0.15:
            self.undo_or_redo(self.undo_stack, self.redo_stack, self.project.undo)
        elif random_value < 0.25:
            self.undo_or_redo(self.redo_stack, self.undo_stack, self.project.redo)
        elif random_value < 0.3:
            self.reopen_project()
        else:
            self.apply_change(self.rng.choice(changes))
        self.check_invariants()


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_invariants_hold_under_random_operation_sequences(tmp_path, seed):
    machine = ProjectStateMachine(tmp_path, seed)
    machine.apply_change(lambda: machine.add_rows(60))
    machine.undo_stack.clear()
    for _ in range(25):
        machine.run_random_step()
    assert set(machine.project.masters["entity_id"]) == set(
        get_entity_ids(machine.project).values()
    )
