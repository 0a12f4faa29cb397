"""The link plan: the method, the column pairs and the API call that they specify."""

from collections.abc import Hashable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import pandas as pd

from workbench.api.canonical import ID_COLUMNS, match_canonical
from workbench.api.link import link
from workbench.api.mapping import suggest_mapping
from workbench.pipeline.stacking import has_sources, join_source_cells, stack_tables
from workbench.schema.roles import assign_roles, encode_columns
from workbench.utils.errors import WorkbenchError
from workbench.workspace.roles import ID_ROLE, find_column_with_role, suggest_roles
from workbench.workspace.script import Code, Script

SIMILARITY_METHOD, CANONICAL_METHOD = "likeness", "canonical"
_USE_BY_TARGET = {
    **dict.fromkeys(ID_COLUMNS, "id_columns"),
    "address_line_1": "address",
    "city": "city",
    "postal_code": "postal_code",
}
_USE_BY_ROLE = {"identifier": "id_columns", "address": "address", "postcode": "postal_code"}
_TARGET_BY_ROLE = {"address": "address_line_1", "postcode": "postal_code"}
INFERENCE_SAMPLE_ROWS = 2000
EXACT_CONFIDENCE = 100  # Of `suggest_mapping`.


class LinkPlan(NamedTuple):
    """`columns` pairs left with right columns. The other mappings are keyed by left column."""

    method: str
    columns: dict[Hashable, Hashable]
    column_uses: dict[Hashable, str]
    relation: str = "auto"
    id_column: Hashable | None = None  # The id column of the canonical records.
    chosen_roles: Mapping[Hashable, str] = MappingProxyType({})
    inferred_columns: Mapping[Hashable, Hashable] = MappingProxyType({})  # Those of `wb.link`.
    inferred_roles: Mapping[Hashable, str] = MappingProxyType({})
    comparisons: Mapping[Hashable, str] = MappingProxyType({})

    @property
    def roles(self) -> dict[Hashable, str]:
        """The role of each pair: the chosen one, else that of an inferred pair, else "auto"."""
        return {
            name: self.chosen_roles.get(name)
            or (self.inferred_roles[name] if self.inferred_columns.get(name) == partner else "auto")
            for name, partner in self.columns.items()
        }

    @property
    def paired_comparisons(self) -> dict[Hashable, str]:
        """The custom comparisons of the columns that are paired."""
        return {name: text for name, text in self.comparisons.items() if name in self.columns}

    @property
    def _link_options(self) -> dict[str, Any]:
        """The arguments of `wb.link`. An unchanged suggestion needs none."""
        options: dict[str, Any] = {} if self.relation == "auto" else {"relation": self.relation}
        if self.paired_comparisons:
            options["comparisons"] = self.paired_comparisons
        if (self.columns, self.roles) == (self.inferred_columns, self.inferred_roles):
            return options
        return {"columns": self.columns, "fields": self.roles, **options}

    def run(self, left: pd.DataFrame, right: pd.DataFrame) -> Any:
        """Return the `Links` or the `CanonicalMatches`."""
        if not self.columns:
            raise WorkbenchError("Pair at least one column of each file.")
        if self.method == CANONICAL_METHOD:
            return match_canonical(self.rename_left_columns(left), right, **self._canonical_options)
        return link(left, right, **self._link_options)

    def describe_missing_address(self) -> str:
        """Return a sentence if the canonical method would ignore addresses, or else ""."""
        uses = {use for name, use in self.column_uses.items() if name in self.columns}
        if self.method != CANONICAL_METHOD or "address" in uses:
            return ""
        return "No column is used as the address, so a row without a known id is added as new."

    def rename_left_columns(self, left: pd.DataFrame) -> pd.DataFrame:
        return left.rename(columns=self._build_rename_mapping(left))

    def _build_rename_mapping(self, left: pd.DataFrame) -> dict[Hashable, Hashable]:
        """Return renames of paired columns to their right names, and of colliding columns."""
        names = {
            left_name: right_name
            for left_name, right_name in self.columns.items()
            if left_name != right_name
        }
        clashing = [c for c in left.columns if c in names.values() and c not in self.columns]
        return names | {name: f"incoming {name}" for name in clashing}

    @property
    def _canonical_options(self) -> dict[str, Any]:
        right_column_uses = [
            (use, self.columns[c]) for c, use in self.column_uses.items() if c in self.columns
        ]
        ids = [name for use, name in right_column_uses if use == "id_columns"]
        if not ids and "address" not in dict(right_column_uses):
            raise WorkbenchError("Say which paired column is an id or the address.")
        if self.id_column in ids:
            raise WorkbenchError(
                f"{self.id_column} is matched on, so it cannot also name the records that "
                "are added. Name them by another column, or by their row."
            )
        return (
            dict(right_column_uses)
            | {"id_columns": ids}
            | ({} if self.id_column is None else {"id": self.id_column})
        )

    def add_code(self, script: Script, left: pd.DataFrame) -> None:
        """Add the call of `run`, which computes `result` from `left` and `right`."""
        if self.method == CANONICAL_METHOD:
            incoming = script.add_call(
                "incoming", "left.rename", columns=self._build_rename_mapping(left)
            )
            script.add_call(
                "result", "wb.match_canonical", incoming, Code("right"), **self._canonical_options
            )
        else:
            script.add_call("result", "wb.link", Code("left"), Code("right"), **self._link_options)


def add_derived_columns(table: pd.DataFrame, labels: Any) -> pd.DataFrame:
    """Return `table`, with a column for each of `labels` that is derived from its own."""
    return table.assign(
        **{label: join_source_cells(table, label) for label in labels if label not in table}
    )


def has_paired_columns(pairs: list[Any], *tables: pd.DataFrame) -> bool:
    """Return whether the two `tables` have the columns in `pairs`."""
    return all(
        has_sources(table, [label])
        for pair in pairs
        for label, table in zip(pair, tables, strict=True)
    )


def suggest_link_plan(left: pd.DataFrame, right: pd.DataFrame, method: str) -> LinkPlan:
    """Return the column pairs that `wb.link` infers.

    The canonical `method` also pairs headers that are equal or map to the same standard column.
    """
    try:
        stacked = stack_tables(left, right, None, None)
        roles, columns = stacked.roles, stacked.column_mapping
    except WorkbenchError:  # No pair can be inferred, so the user selects them all.
        roles, columns = {}, {}
    plan = LinkPlan(method, dict(columns), {}, inferred_columns=columns, inferred_roles=roles)
    return plan if method == SIMILARITY_METHOD else _suggest_canonical_plan(left, right, plan)


def _suggest_canonical_plan(left: pd.DataFrame, right: pd.DataFrame, plan: LinkPlan) -> LinkPlan:
    left_by_key, right_by_key = map(_find_standard_columns, (left, right))
    pairs = {name: name for name in left.columns if name in right.columns}
    standard_pairs = [
        (name, right_by_key[key]) for key, name in left_by_key.items() if key in right_by_key
    ]
    for name, partner in (*standard_pairs, *plan.columns.items()):
        is_unused = name not in pairs and partner not in pairs.values()
        if is_unused and name in left.columns and partner in right.columns:
            pairs[name] = partner
    uses: dict[Hashable, str] = {}
    for name, partner in pairs.items():
        for target, use in _USE_BY_TARGET.items():
            is_target = name == left_by_key.get(target) or partner == right_by_key.get(target)
            if is_target and (use == "id_columns" or use not in uses.values()):
                uses.setdefault(name, use)
    for name, role in plan.inferred_roles.items():
        if name in pairs and (use := _USE_BY_ROLE.get(role, "")) and use not in uses.values():
            uses.setdefault(name, use)
    id_column = (
        "canonical_id"
        if "canonical_id" in right
        else find_column_with_role(ID_ROLE, suggest_roles(right[:INFERENCE_SAMPLE_ROWS]))
    )
    is_matched_on = any(pairs[name] == id_column for name in uses)
    return plan._replace(
        columns={name: pairs[name] for name in left.columns if name in pairs},
        column_uses=uses,
        id_column=None if is_matched_on else id_column,
    )


def _find_standard_columns(table: pd.DataFrame) -> dict[str, Hashable]:
    """Return the column of `table` for each standard target: by role, unless a header is exact."""
    mapping = suggest_mapping(table.columns).dropna()
    is_exact = mapping["confidence"] == EXACT_CONFIDENCE
    sample = encode_columns(table[:INFERENCE_SAMPLE_ROWS], table.columns)
    roles = assign_roles(sample, dict.fromkeys(sample), use_all=True)
    columns: dict[str, Hashable] = {}
    for target, name in (
        *mapping.loc[is_exact, ["target", "raw_column"]].to_numpy().tolist(),
        *((_TARGET_BY_ROLE[role], name) for name, role in roles.items() if role in _TARGET_BY_ROLE),
        *mapping.loc[~is_exact, ["target", "raw_column"]].to_numpy().tolist(),
    ):
        if name not in columns.values():
            columns.setdefault(target, name)
    return columns
