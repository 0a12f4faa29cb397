"""Write the project fixture that later releases must open.

Usage: python -m tests.project.make_stored

The directory of a released format is never regenerated. A new format gets a new directory.
"""

import shutil
from pathlib import Path

import pandas as pd

import workbench as wb
from tests.project.helpers import make_bridged_records, make_people
from workbench.project.storage.store import PROJECT_FORMAT_VERSION


def write_stored_project(directory):
    """Write a project whose log has every kind of change."""
    project = wb.Project(directory / "project")
    table = make_people(80)
    bridged = make_bridged_records()
    project.add(pd.concat([table[:60], bridged[:2]]), source="crm", id="id")
    later_rows = pd.concat([table[60:75], bridged[2:], table[:1].assign(id=None)])
    fixes = [{"checks": "Upper: city = Upper(city)", "fixes": "Upper: city := Upper(city)"}]
    project.add(later_rows, source="web", id="id", fixes=fixes, skip_bad_ids=True)
    project.add(table[75:], source="fair", id="id")
    project.remove("fair")
    project.add(table[:1].assign(city="Newtown"), source="crm")
    project.merge([3, 4])
    project.apart(*project.members(5).index[:1], *project.members(6).index[:1])
    project.set_rules(always="email")
    project.set_golden_rules({"phone": ("most_recent", "updated")})
    project.pin(3, "city", "Pinned")
    project.commit(0.6)
    project.undo()
    project.redo()
    wb.write(project.crosswalk, directory / "crosswalk.csv")
    wb.write(project.masters, directory / "masters.csv", exact=True)


if __name__ == "__main__":
    target = Path(__file__).with_name(f"stored_{PROJECT_FORMAT_VERSION}")
    shutil.rmtree(target, ignore_errors=True)
    write_stored_project(target)
