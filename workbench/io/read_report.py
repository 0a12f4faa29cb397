"""The report of a read: the options used, and every skipped, repaired or rejected line."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.utils.diagnostics import Diagnostic, Remedy, Severity
from workbench.utils.formatting import format_truncated_list


class ReportedLine(NamedTuple):
    """A line of a file or a row of a sheet, counted from 1."""

    number: int
    reason: str
    text: str = ""


class RenamedHeader(NamedTuple):
    """A header that was blank, repeated or contained invisible characters."""

    position: int
    before: str
    after: str


class Ambiguity(NamedTuple):
    """A warning about the layout or encoding of a file, which needs the user's decision."""

    code: str
    message: str
    remedy: Remedy | None = None

    def to_diagnostic(self) -> Diagnostic:
        return Diagnostic(self.code, self.message, "warning", remedy=self.remedy)


class ReadReport(NamedTuple):
    """The options used to read a file, and its anomalies. Stored in `attrs["reading"]`.

    All nested values are tuples or scalars, because `DataFrame.to_parquet` writes `attrs` as JSON.
    """

    format: str
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: Sequence[str] = ()
    header: int | None = None
    renamed: Sequence[RenamedHeader] = ()
    skipped: Sequence[ReportedLine] = ()  # Non-records: titles, empty lines, repeated headers.
    mended: Sequence[ReportedLine] = ()  # Loaded, though malformed.
    rejected: Sequence[ReportedLine] = ()  # Records that could not be loaded.
    ambiguities: Sequence[Ambiguity] = ()  # No data is dropped.
    table: str | None = None  # Of a database, like `query` and its `parameters`.
    query: str | None = None
    parameters: Sequence[str | int | float] = ()
    row_count: int | None = None

    def __deepcopy__(self, _memo: Any) -> ReadReport:
        """Return `self`, which is immutable. pandas deep-copies `attrs` on every operation."""
        return self

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The warnings about possible data loss, followed by notes on harmless changes."""
        diagnostics = [
            *_describe_lines("rejected_lines", "warning", "Left out", self.rejected),
            *_describe_lines("malformed_lines", "warning", "Loaded", self.mended),
            *(ambiguity.to_diagnostic() for ambiguity in self.ambiguities),
        ]
        if self.encoding and "utf" not in self.encoding.lower():
            message = f"Read as {self.encoding.replace('cp125', 'Windows-125')}."
            remedy = Remedy("If letters look wrong, choose another encoding", "encoding")
            diagnostics.append(Diagnostic("legacy_encoding", message, remedy=remedy))
        diagnostics += _describe_lines("skipped_lines", "info", "Skipped", self.skipped)
        if renames := [f"{header.before!r} to {header.after!r}" for header in self.renamed]:
            message = f"Renamed headers: {format_truncated_list(renames, 20)}."
            diagnostics.append(Diagnostic("renamed_headers", message))
        return diagnostics

    @property
    def doubts(self) -> list[str]:
        """The messages of `ambiguities`."""
        return [str(ambiguity.to_diagnostic()) for ambiguity in self.ambiguities]

    @property
    def warnings(self) -> list[str]:
        """The messages of the diagnostics that report possible data loss."""
        return [str(item) for item in self.diagnostics if item.severity == "warning"]

    @property
    def notes(self) -> list[str]:
        """The messages of all diagnostics, warnings first."""
        return list(map(str, self.diagnostics))

    def __repr__(self) -> str:
        names = ("format", "encoding", "separator", "sheet", "header", "table", "query")
        options = [f"{name}={getattr(self, name)!r}" for name in names if getattr(self, name)]
        return "\n".join([f"Reading({', '.join(options)})", *self.notes])


def _describe_lines(
    code: str, severity: Severity, verb: str, lines: Sequence[ReportedLine]
) -> list[Diagnostic]:
    """Return one diagnostic for each distinct reason in `lines`."""
    by_reason = defaultdict(list)
    for line in lines:
        by_reason[line.reason].append(line.number)
    return [
        Diagnostic(
            code,
            f"{verb} line{'s' * (len(numbers) > 1)} "
            f"{format_truncated_list(numbers, 10)}: {reason}.",
            severity,
        )
        for reason, numbers in by_reason.items()
    ]
