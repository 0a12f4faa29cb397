"""Column mapping from the headers of an incoming file to a canonical schema."""

import json
import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.io.lineage import propagate_inputs
from workbench.io.tables import as_table
from workbench.io.write import write_atomically
from workbench.profiling.zip_evidence import restore_leading_zeros
from workbench.schema.column_mapping import HEADER_ALIASES, suggest_targets
from workbench.utils.errors import WorkbenchError

TARGETS = (
    *("pm_property_id", "tax_lot_id", "custom_id_1", "property_name", "address_line_1"),
    *("address_line_2", "city", "state", "postal_code", "owner", "gross_floor_area", "year_built"),
)
_FORMAT_VERSION = 1


@propagate_inputs
def suggest_mapping(
    raw_columns: Iterable[Hashable],
    targets: Iterable[str] = TARGETS,
    previous: Any = None,
    defaults: Any = None,
    threshold: float = 80,
    *,
    aliases: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Suggest a target column for each header.

    Confirm the result before applying it: `County` is very similar to `country`.

    Parameters
    ----------
    raw_columns : The incoming headers, or a table.
    targets : The canonical column names.
    previous : Confirmed mappings, which have the highest priority: a dict from header to target, a
        result of this function or a `remember_mapping` file.
    defaults : Mappings in the same forms, which rank below `previous` and above name similarity.
    threshold : The minimum confidence of a suggestion, from 0 to 100.
    aliases : Additional header synonyms, as a mapping from header to target.

    Returns
    -------
    `raw_column`, `target`, `confidence` and `source`, in header order. The last three are missing
    if no target reaches `threshold`.
    """
    if not (isinstance(threshold, Real) and 0 <= threshold <= 100) or 0 < threshold < 1:
        raise WorkbenchError(f"threshold={threshold!r} must be from 0 to 100, such as 80.")
    headers = _parse_names(raw_columns, "raw_columns")
    mappings_by_source = {
        "previous": _parse_mapping(previous, "previous"),
        "default": _parse_mapping(defaults, "defaults"),
    }
    suggestions = suggest_targets(
        headers,
        _parse_names(targets, "targets"),
        mappings_by_source,
        HEADER_ALIASES | dict(aliases or {}),
        threshold,
    )
    by_header = {suggestion.raw_column: suggestion for suggestion in suggestions}
    rows = [tuple(by_header.get(header, (header, None, None, None))) for header in headers]
    table = pd.DataFrame(rows, columns=["raw_column", "target", "confidence", "source"])
    return table.astype({"confidence": "Int64"})


def remember_mapping(mapping: Any, path: str | os.PathLike[str]) -> None:
    """Store a confirmed mapping for `suggest_mapping(previous=path)`.

    Parameters
    ----------
    mapping : A dict from header to target, or a result of `suggest_mapping`.
    path : The JSON file to create or extend.
    """
    confirmed = {
        str(header): target for header, target in _parse_mapping(mapping, "mapping").items()
    }
    stored = {
        "format": _FORMAT_VERSION,
        "mappings": _read_mappings(Path(path).expanduser()) | confirmed,
    }
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(
            json.dumps(stored, indent=2, ensure_ascii=False), encoding="utf-8"
        )


@propagate_inputs
def apply_mapping(table: Any, mapping: Any, *, pad_postal_codes: bool = True) -> pd.DataFrame:
    """Rename the columns of `table`. Unmapped columns are kept.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    mapping : A dict from header to target, a result of `suggest_mapping` or a `remember_mapping`
        file.
    pad_postal_codes : Whether to restore leading zeros in `postal_code` (`923` becomes `00923`).
        The `country` and `state` columns, the header and the other values decide whether a short
        code is a valid postcode of another country, which is left unchanged.

    Returns
    -------
    A renamed copy of `table`.
    """
    table = as_table(table)
    target_by_header = _parse_mapping(mapping, "mapping")
    targets = {
        column: target_by_header.get(column, target_by_header.get(str(column)))
        for column in table.columns
    }
    if any(target_by_header.values()) and not any(targets.values()):
        raise WorkbenchError(
            f"The table has none of the mapping's headers, such as "
            f"{next(iter(target_by_header))!r}. A mapping goes from header to target."
        )
    names = [target or column for column, target in targets.items()]
    for name, count in Counter(names).items():
        if count > 1:
            conflicting = [
                column for column, new_name in zip(targets, names, strict=True) if new_name == name
            ]
            raise WorkbenchError(
                f"The columns {conflicting} would all be called {name!r}. Map all but one to "
                "other names."
            )
    mapped = table.set_axis(names, axis="columns")
    if pad_postal_codes and "postal_code" in mapped:
        header = str(table.columns[names.index("postal_code")])
        mapped["postal_code"] = restore_leading_zeros(
            mapped["postal_code"], header, mapped.get("country"), mapped.get("state")
        ).array
    renamed = {str(column): target for column, target in targets.items() if target}
    step = {"mapping": renamed, "pad_postal_codes": pad_postal_codes}
    mapped.attrs["fixes"] = (*table.attrs.get("fixes", ()), step)  # Replayed by recipes.
    return mapped


def _parse_names(names: Any, argument: str) -> list[Any]:
    if not pd.api.types.is_list_like(names):
        raise WorkbenchError(f"{argument}={names!r} must be a list of column names, or a table.")
    return list(dict.fromkeys(names))


def _parse_mapping(mapping: Any, argument: str) -> dict[Hashable, str | None]:
    """Return `mapping` as a dict from header to target. None marks an unmapped header."""
    if mapping is None:
        return {}
    if isinstance(mapping, (str, os.PathLike)):
        path = Path(mapping).expanduser()
        if argument != "previous" and not path.exists():
            raise WorkbenchError(f"{argument}: there is no file {os.fspath(mapping)!r}.")
        return _read_mappings(path)
    if isinstance(mapping, pd.DataFrame) and {"raw_column", "target"} <= set(mapping.columns):
        mapping = dict(zip(mapping["raw_column"], mapping["target"], strict=True))
    if not isinstance(mapping, (Mapping, pd.Series)):
        raise WorkbenchError(
            f"{argument} must be a dict from header to target, a table with the columns "
            f"raw_column and target, or a file's path, not a {type(mapping).__name__}."
        )
    return {
        header: None if pd.isna(target) or target == "" else target
        for header, target in mapping.items()
    }


def _read_mappings(path: Path) -> dict[Hashable, str | None]:
    """Return the mappings stored at `path`, or an empty dict if it does not exist."""
    try:
        stored = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise WorkbenchError(f"Cannot read mappings from {path}: {error}.") from None
    match stored:
        case {"format": version, "mappings": dict(mappings)} if version == _FORMAT_VERSION and all(
            isinstance(target, str | None) for target in mappings.values()
        ):
            return mappings
    raise WorkbenchError(
        f"{path} is not a file of remembered mappings in format {_FORMAT_VERSION}. Choose "
        "another path."
    )
