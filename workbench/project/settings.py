"""Application settings in the log: JSON values, each under a section and a name."""

import json
from collections.abc import Mapping
from typing import Any

from workbench.project.snapshot import SETTINGS, ProjectSnapshot
from workbench.project.transaction import Transaction


def get_source_section(source: str) -> str:
    """Return the section for the settings that hold data of `source`. A purge erases it."""
    return f"source:{source}"


def read_settings(snapshot: ProjectSnapshot, section: str) -> dict[str, Any]:
    """Return the value of each name in `section`."""
    return {
        name: json.loads(annotation[0])
        for (key_section, name), annotation in snapshot.annotation_tables[SETTINGS].items()
        if key_section == section and annotation
    }


def write_settings(transaction: Transaction, section: str, values: Mapping[str, Any]) -> None:
    """Set the names in `values`, and keep the section's other names. None deletes a name."""
    for name, value in values.items():
        annotation = () if value is None else (json.dumps(value),)
        transaction.write_annotation(SETTINGS, (section, name), annotation)
