"""The result of `match_canonical`."""

import os
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from workbench.api.results.base import (
    Result,
)
from workbench.io.headers import make_unique_name
from workbench.io.lineage import record_inputs, track_inputs
from workbench.io.write import WriteReport, write_tables
from workbench.pipeline.canonical_set import (
    append_canonical_records,
    generate_ids,
    get_canonical_ids,
)
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.errors import WorkbenchError
from workbench.utils.labels import find_row_indices


@track_inputs(lambda self: self._sources)
@dataclass(frozen=True, eq=False, repr=False)
class CanonicalMatches(Result):
    """The match status of each incoming row. Unpacks as `matches, canonical`."""

    matches: pd.DataFrame  # row, canonical_id, status, method, evidence
    canonical: pd.DataFrame  # The canonical set with the new rows added.
    summary: dict[str, int]  # Row counts by status, and the canonical record count.
    ngram: pd.DataFrame | None  # The matches of the retired n-gram step, if requested.
    _sources: tuple[Any, ...] = ()
    _incoming: Any = None
    _id_column: Hashable | None = None
    _incoming_rows: Any = None  # The position in `_incoming` of each line of `matches`.

    def __post_init__(self) -> None:
        for table in (self.matches, self.canonical, self.ngram):
            record_inputs(table, self)

    @property
    def review(self) -> pd.DataFrame:
        """The rows that need a manual decision, with one line per candidate."""
        return self.matches[self.matches["status"] == "review"]

    def settle(self, choices: Mapping[Hashable, Hashable | None]) -> CanonicalMatches:
        """Resolve rows under `review`.

        Parameters
        ----------
        choices : A mapping from row label to canonical ID, or to None to add the row as a new
            record.

        Returns
        -------
        A new result with the choices applied.
        """
        under_review = set(self.review["row"])
        for row in (row for row in choices if row not in under_review):
            raise WorkbenchError(f"settle: the row {row!r} is not under review.")
        existing_ids = get_canonical_ids(self.canonical, self._id_column)
        for canonical_id in (
            choice
            for choice in choices.values()
            if choice is not None and choice not in existing_ids
        ):
            raise WorkbenchError(f"settle: there is no canonical record {canonical_id!r}.")
        new_rows = [row for row, canonical_id in choices.items() if canonical_id is None]
        new_records = self._incoming.iloc[
            find_row_indices(self._incoming.index, new_rows, "settle")
        ]
        ids = (
            existing_ids.append(generate_ids(existing_ids, len(new_records)))
            if new_rows
            else existing_ids
        )
        assigned_ids = {**choices, **dict(zip(new_rows, ids[len(existing_ids) :], strict=True))}
        is_settled = self.matches["row"].isin(list(choices))
        settled = self.matches[is_settled].drop_duplicates("row")
        settled = settled.assign(
            canonical_id=[assigned_ids[row] for row in settled["row"]],
            status=["new" if choices[row] is None else "matched" for row in settled["row"]],
            method="decision",
            evidence=None,
        )
        parts = [self.matches[~is_settled], settled.astype({"evidence": "str"})]
        matches = pd.concat(parts).sort_index() if choices else self.matches
        count_changes = {
            "matched": len(choices) - len(new_records),
            "review": -len(choices),
            "new": len(new_records),
        }
        summary = self.summary | {
            name: self.summary[name] + change for name, change in count_changes.items()
        }
        canonical = append_canonical_records(self.canonical, new_records, self._id_column, ids)
        return replace(
            self,
            matches=matches.reset_index(drop=True),
            canonical=canonical,
            summary=summary | {"canonical": len(ids)},
            _incoming_rows=self._incoming_rows[matches.index],
        )

    def export(self, path: str | os.PathLike[str], *, exact: bool = False) -> WriteReport:
        """Write the matches and the canonical set as two sheets or two files.

        Both have `canonical_id`. Each match is followed by the cells of its incoming row.

        Parameters
        ----------
        path : The output file. Its extension selects the format.
        exact : Whether to write CSV cells unchanged, without escaping spreadsheet formulas.

        Returns
        -------
        A report of the written files and any warnings.
        """
        tables = {"matches": self._build_match_sheet(), "canonical": self._build_canonical_sheet()}
        return write_tables(tables, path, exact=exact, protect=self._sources)

    def _build_match_sheet(self) -> pd.DataFrame:
        """Return `matches`, followed by the cells of each incoming row."""
        rows = self._incoming.iloc[self._incoming_rows].reset_index(drop=True)
        names = {
            name: make_unique_name(f"incoming_{name}", rows.columns)
            for name in rows.columns.intersection(self.matches.columns)
        }
        return pd.concat([self.matches, rows.rename(columns=names)], axis="columns")

    def _build_canonical_sheet(self) -> pd.DataFrame:
        """Return `canonical` with the `canonical_id` column that the match sheet refers to."""
        if self._id_column == "canonical_id":
            return self.canonical
        earlier_name = make_unique_name("earlier_canonical_id", self.canonical.columns)
        sheet = self.canonical.rename(columns={"canonical_id": earlier_name})
        sheet.insert(0, "canonical_id", get_canonical_ids(self.canonical, self._id_column))
        return sheet

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return iter((self.matches, self.canonical))

    @property
    def headline(self) -> str:
        """The row counts by status, and the size of the canonical set."""
        text = (
            "{rows:,} rows: {matched:,} matched, {review:,} to review, {new:,} new. "
            "The canonical set has {canonical:,} records."
        )
        return text.format(**self.summary)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """A finding on unparsed addresses, if there are any."""
        if not (count := self.summary["unparsed"]):
            return []
        message = f"Unparsed addresses, compared as cleaned text: {count:,}."
        return [Diagnostic("unparsed_addresses", message)]

    def __repr__(self) -> str:
        return " ".join([self.headline, *self.notes])

    def _render_preview(self) -> str:
        return self.matches.to_html(max_rows=10, index=False, na_rep="")
