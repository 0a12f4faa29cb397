"""The results of a project's changes."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from workbench.api.results.base import Summary, render_result_html
from workbench.io.frames import to_frame
from workbench.io.lineage import track_inputs
from workbench.project.import_operation import ImportOperation
from workbench.project.storage.store import LogEntry


@dataclass(frozen=True, repr=False)
class Change:
    """A committed change, with its counts of entity changes. It is false if nothing changed."""

    version: int | None = None
    description: str = "Nothing changed."
    appeared: int = 0
    merged: int = 0
    split: int = 0
    retired: int = 0

    @classmethod
    def from_log_entry(cls, entry: LogEntry | None) -> Change:
        if entry is None:
            return cls()
        return cls(entry.version, entry.description, **entry.metadata.get("counts", {}))

    def __bool__(self) -> bool:
        return self.version is not None

    def __repr__(self) -> str:
        counts = [f"{count:,} {name}" for name, count in list(vars(self).items())[2:] if count]
        return self.description + (f" Entities: {', '.join(counts)}." if counts else "")

    def _repr_html_(self) -> str:
        return render_result_html(repr(self), [], "")


@track_inputs(lambda self: ())
class Import:
    """The status of each imported row or, for a preview, its expected status."""

    def __init__(
        self, operation: ImportOperation, version: int | None, *, is_preview: bool
    ) -> None:
        self._operation, self._is_preview = operation, is_preview
        self.version = version  # None for a preview, and if nothing changed.
        self.summary = Summary(operation.summary)
        self.diagnostics = list(operation.diagnostics)
        self.mapping = dict(operation.ingestion.mapping)

    @property
    def notes(self) -> list[str]:
        """The `diagnostics` as strings, with remedies worded as Python arguments."""
        return list(map(str, self.diagnostics))

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Each accepted row's `source_id`, `status`, `entity_id`, `score` and `rivals`.

        A preview assigns no ids, so it leaves those of new entities blank.
        """
        return self._operation.build_row_report(include_new_ids=not self._is_preview)

    @property
    def rejected(self) -> pd.DataFrame:
        """The rejected lines and rows, with the reason for each."""
        return to_frame(self._operation.ingestion.rejected)

    @property
    def id_changes(self) -> pd.DataFrame:
        """Each known record whose entity id changes, with the ids `before` and `after`.

        `change` is "merged", "moved", "split" or "retired". A preview leaves new ids blank.
        """
        table = self._operation.id_changes
        return table.assign(
            after=table["after"].mask(self._is_preview & (table["change"] == "split"))
        )

    @property
    def blanked(self) -> pd.DataFrame:
        """Each stored `value` that a blank cell replaces, with its `source_id` and `column`."""
        return self._operation.blanked.copy()

    @property
    def headline(self) -> str:
        """The outcome in one sentence."""
        text = self._operation.description
        return text.replace("Added", "Would add", 1) if self._is_preview else text

    def __repr__(self) -> str:
        return "\n".join([f"<Import: {self.headline}>", *self.notes])

    def _repr_html_(self) -> str:
        return render_result_html(
            self.headline, self.notes, self.rows.to_html(max_rows=10, index=False)
        )
