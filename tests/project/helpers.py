"""Small tables and comparable project snapshots for the project tests."""

from functools import cache

import pandas as pd

import workbench as wb


@cache
def _generate_people(row_count):
    return wb.datasets.people(row_count, seed=3).drop(columns="entity")


def make_people(row_count=120):
    return _generate_people(row_count).copy()


def get_entity_ids(project):
    """Return the entity id of each (source, source_id)."""
    return {
        (source, source_id): entity_id
        for source, source_id, entity_id in project.crosswalk.itertuples(index=False)
    }


def to_partition(labels):
    """Return the set partition that `labels`, a mapping or a Series, induces."""
    members = {}
    for row, label in labels.items():
        members.setdefault(label, set()).add(row)
    return set(map(frozenset, members.values()))


def snapshot_project(project):
    """Return all state of `project` that a change can modify, as comparable values."""
    return {
        "entities": get_entity_ids(project),
        "rows": project.table.fillna("").to_dict("split"),
        "decisions": project.decisions,
        "threshold": project.threshold,
        "forwarding": project.forwarding.astype(str).to_numpy().tolist(),
        "pins": project.pins,
    }


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def walk_nested_keys(value):
    """Yield each (container, key) of the nested dicts and lists in `value`."""
    for key in list(value) if isinstance(value, dict) else range(min(len(value), 3)):
        yield value, key
        if isinstance(value[key], (dict, list)) and not (key == "fields" and "version" in value):
            yield from walk_nested_keys(value[key])


def make_bridged_records():
    """Return two records with no field in common, and a third that has the fields of both."""
    bridge = {
        "first_name": "Ottoline",
        "last_name": "Quackenbush",
        "birth_date": "1961-03-27",
        "address": "9174 Zephyr Hollow Road",
        "zip": "59011",
        "phone": "406-555-0188",
        "email": "oq1961@example.org",
    }
    first_record = {name: bridge[name] for name in ("first_name", "last_name", "birth_date")}
    second_record = {name: value for name, value in bridge.items() if name not in first_record}
    return pd.DataFrame([first_record, second_record, bridge], dtype="str").assign(
        id=["one", "other", "bridge"]
    )
