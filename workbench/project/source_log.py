"""The imports that define each source, folded from the log, and their stored input tables."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd
import pyarrow.compute as pc

from workbench.io.frames import to_frame
from workbench.project.snapshot import ProjectSnapshot
from workbench.project.state import ProjectState
from workbench.project.storage.store import LogEntry

type FixSteps = list[dict[str, Any]]


class ImportSpec(NamedTuple):
    """An import in force. `origin` is its stored provenance, under all later revisions."""

    entry: LogEntry
    origin: dict[str, Any]

    @property
    def source(self) -> str:
        return self.origin["source"]


class StoredInput(NamedTuple):
    """The table that an import was given, as text."""

    table: pd.DataFrame
    pending_fixes: FixSteps  # The import's fixes that `table` has not undergone.
    rejected_lines: list[tuple[int, str, str]]


def list_imports(
    state: ProjectState, reverted_versions: Collection[int] | None = None
) -> list[ImportSpec]:
    """Return the imports in force, in the order in which they apply.

    `reverted_versions` are the entries to omit. The default is those that the project has reverted.
    """
    if reverted_versions is None:
        reverted_versions = state.snapshot.config.reverted_versions
    specs: list[ImportSpec] = []
    for entry in (applied.entry for applied in state.applied):
        if entry.version not in reverted_versions:
            specs = apply_to_imports(specs, entry)
    return specs


def list_import_paths(state: ProjectState, source: str | None = None) -> list[str]:
    """Return each file that was ever imported, into `source` or into any source."""
    origins = (
        entry.metadata["import"]["origin"] for entry in state.log if "import" in entry.metadata
    )
    paths = (origin["path"] for origin in origins if source in (None, origin["source"]))
    return list(dict.fromkeys(filter(None, paths)))


def apply_to_imports(specs: list[ImportSpec], entry: LogEntry) -> list[ImportSpec]:
    """Return `specs` after the import, revision or removal in `entry`, if it has one."""
    if report := entry.metadata.get("import"):
        added = ImportSpec(entry, report["origin"])
        if (superseded := added.origin.get("supersedes")) is None:
            return [*specs, _inherit_fixes(added, specs)]
        return [added if spec.entry.version == superseded else spec for spec in specs]
    if revision := entry.metadata.get("revision"):
        return [
            _revise_import(spec, revision) if spec.source == revision["source"] else spec
            for spec in specs
        ]
    if entry.action == "remove":
        return [spec for spec in specs if spec.source in entry.metadata["setup"]["sources"]]
    return specs


def _inherit_fixes(spec: ImportSpec, earlier_specs: list[ImportSpec]) -> ImportSpec:
    """Return `spec` with its source's fixes, if it reused them and they were reverted since."""
    origins = (other.origin for other in reversed(earlier_specs) if other.source == spec.source)
    previous = next(origins, spec.origin) if spec.origin.get("inherits") else spec.origin
    if previous["fixes"] == spec.origin["fixes"]:
        return spec
    return _revise_import(
        spec, {"fixes": previous["fixes"], "headers": get_known_headers(previous)}
    )


def _revise_import(spec: ImportSpec, revision: Mapping[str, Any]) -> ImportSpec:
    origin = {key: value for key, value in spec.origin.items() if key != "checksum"}
    if "fixes" in revision:
        origin |= {"fixes": revision["fixes"], "headers": revision["headers"]}
    if "id" in revision:
        column = revision["headers"].get(revision["id"])
        own_headers = [name for name, target in origin["columns"].items() if target == column]
        origin["id"] = own_headers[0] if column and own_headers else revision["id"]
    return spec._replace(origin=origin)


def get_known_headers(source: Mapping[str, Any]) -> dict[str, str]:
    """Return the project column ("" if omitted) of each header that the fixes of `source` can use.

    A column that has had several headers has the one that the fixes name, or else its first.
    """
    headers = dict(source.get("headers", {}))
    for header, column in source["columns"].items():
        if not column or column not in headers.values():
            headers.setdefault(header, column or "")
    order = list(dict.fromkeys(column or header for header, column in source["columns"].items()))
    ranks = {name: rank for rank, name in enumerate(order)}
    return dict(sorted(headers.items(), key=lambda item: ranks.get(item[1] or item[0], len(ranks))))


def build_header_aliases(
    mapping: Mapping[str, str | None], known_headers: Mapping[str, str]
) -> dict[str, str]:
    """Return the known header for each header of `mapping` whose project column has one."""
    header_by_column = {column: header for header, column in known_headers.items() if column}
    aliases = {
        header: header_by_column[column]
        for header, column in mapping.items()
        if column in header_by_column
    }
    unaliased = mapping.keys() - aliases.keys()
    return {header: alias for header, alias in aliases.items() if alias not in unaliased}


def load_input(state: ProjectState, spec: ImportSpec) -> StoredInput:
    """Return the input of `spec`. It needs no file outside the project."""
    metadata, steps = spec.entry.metadata, spec.origin["fixes"]
    files, report = metadata["files"], metadata["import"]
    applied_count = report["origin"].get("applied", 0)
    if "input" in files:
        table = to_frame(state.store.read_table(files["input"]))
    elif spec.origin["replace"] and report["summary"]["unchanged"]:
        # Format 1 stored only the changed rows. The others were the source's remaining records.
        snapshot = state.replay_to_version(spec.entry.version).snapshot
        table = _collect_raw_rows(snapshot, spec.source, spec.origin["columns"])
    elif "rows" in files:
        table = to_frame(state.store.read_table(files["rows"]))
        if "applied" not in report["origin"] and "fixed" not in files:
            applied_count = len(report["origin"]["fixes"])
    else:
        table = pd.DataFrame(columns=list(spec.origin["columns"]), dtype="str")
    if steps[:applied_count] == report["origin"]["fixes"][:applied_count]:
        steps = steps[applied_count:]
    if "input" not in files:  # The table "rows" has the headers that mapping steps produced.
        steps = [step for step in steps if "mapping" not in step]
    rejected_lines = []
    if file := files.get("lines" if "rebuilt" in metadata else "rejected"):
        rejected = state.store.read_table(file).filter(pc.field("line").is_valid())
        rejected_lines = [tuple(row.values()) for row in rejected.to_pylist()]
    return StoredInput(table, steps, rejected_lines)


def _collect_raw_rows(
    snapshot: ProjectSnapshot, source: str, mapping: Mapping[str, str | None]
) -> pd.DataFrame:
    """Return the live rows of `source` before their fixes, under the headers of `mapping`."""
    headers = {header: column or "" for header, column in mapping.items()}
    parts = [
        to_frame(segment.load_table("rows"))[
            snapshot.entity_ids[segment.first_row : segment.first_row + segment.row_count] > 0
        ].rename(columns=build_header_aliases(segment.column_mapping, headers))
        for segment in snapshot.row_segments
        if segment.source == source
    ]
    return pd.concat(parts, ignore_index=True).reindex(columns=list(headers)).astype("str")


def select_imports(specs: Iterable[ImportSpec], source: str) -> list[ImportSpec]:
    """Return those of `specs` that belong to `source`."""
    return [spec for spec in specs if spec.source == source]
