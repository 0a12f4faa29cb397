"""Replay of recorded mapping and fix steps."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from workbench.api.mapping import apply_mapping
from workbench.api.rules import fix, validate
from workbench.api.values import replace_values
from workbench.utils.errors import WorkbenchError


def apply_preparation_steps(
    table: pd.DataFrame, steps: Iterable[Mapping[str, Any]]
) -> pd.DataFrame:
    """Apply the recorded steps of `apply_mapping`, `replace_values` and `fix` to `table`."""
    for step in steps:
        match step:
            case {"mapping": dict(mapping)} if all(
                isinstance(target, str) for target in mapping.values()
            ):
                pad = bool(step.get("pad_postal_codes", True))
                table = apply_mapping(table, mapping, pad_postal_codes=pad)
            case {"checks": str(checks), "fixes": str(fixes)}:
                definitions = step.get("definitions", "")
                validated = validate(table, checks, definitions=definitions)
                table = fix(validated, fixes, definitions=definitions).table
            case {"column": str(column), "replacements": dict(replacements)}:
                table = replace_values(table, column, replacements)
            case _:
                raise WorkbenchError(
                    f"fixes: {step!r} is no step. Give {{'checks': text, 'fixes': text}}, "
                    "{'mapping': {header: column}} or {'column': name, 'replacements': {old: new}}."
                )
    return table
