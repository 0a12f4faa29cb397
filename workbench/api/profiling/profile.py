"""Table profiles: statistics per attribute, alerts, and the rows that cause them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from workbench.api.dispatch import import_backend, is_distributed
from workbench.io.lineage import get_input_paths, record_inputs, track_inputs
from workbench.io.read import PathLike
from workbench.io.tables import as_table
from workbench.io.write import write_atomically
from workbench.profiling.alerts.runner import Alert, find_alerts
from workbench.profiling.comparison import compare_profiles
from workbench.profiling.completeness import compute_completeness
from workbench.profiling.normalize import normalize_profile
from workbench.profiling.options import ProfileOptions, sample_table
from workbench.profiling.summary import AttributeSummary, encode_patterns
from workbench.profiling.table_profile import ProfiledTable, profile_table
from workbench.reporting.profile_json import render_json
from workbench.reporting.profile_sections import ProfileReport
from workbench.reporting.profile_text import render_text
from workbench.standardize.text_conversion import to_text
from workbench.utils.diagnostics import RemedyFormatter
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import find_column

if TYPE_CHECKING:
    import altair as alt

_ALERT_COLUMNS = ["attribute", "kind", "value", "rec_count", "message", "rows", "rule", "fix"]
_UNSET: Any = object()


@track_inputs(lambda self: [self._profiled_table and self._profiled_table.table])
class Profile:
    """The result of `profile`: `table` has one row of statistics per attribute.

    Alerts are computed on first access. Row lookups need `profiled_table`, which holds the rows.
    """

    def __init__(
        self,
        summaries: Sequence[AttributeSummary],
        correlations: Sequence[list[dict[str, Any]]],
        options: ProfileOptions,
        profiled_table: ProfiledTable | None = None,
        source: Hashable = None,
    ) -> None:
        self.summaries, self.options = list(summaries), options
        self._profiled_table, self._source = profiled_table, source
        columns = options.columns
        all_statistics = (
            summary.to_profile_row() | {"correlations": coefficients}
            for summary, coefficients in zip(summaries, correlations, strict=True)
        )
        self._statistics = [
            {key: statistics[key] for key in columns} for statistics in all_statistics
        ]
        self.table = pd.DataFrame(self._statistics, columns=columns)
        record_inputs(self.table, self)

    def normalized(self) -> pd.DataFrame:
        """Convert `table` to long format.

        Returns
        -------
        The text columns `attribute`, `key` and `value`.
        """
        return normalize_profile(self.table)

    @cached_property
    def _alerts(self) -> list[Alert]:
        with show_progress_bar():
            return find_alerts(self.summaries, self.options, self._profiled_table)

    @cached_property
    def alerts(self) -> pd.DataFrame:
        """One row per data quality problem, with the labels of the affected `rows`.

        `rule` is text for `validate` that fails on those rows, and `fix` is text for `fix` that
        repairs them. Either may be empty.
        """
        rows = [
            (
                self.summaries[alert.attribute_index].field.name,
                alert.kind,
                alert.value,
                alert.rec_count,
                alert.format_message(),
                self._get_alert_labels(alert),
                alert.rule,
                alert.fix,
            )
            for alert in self._alerts
        ]
        dtypes = dict.fromkeys(_ALERT_COLUMNS, "str") | {"rec_count": "int64", "rows": "object"}
        return pd.DataFrame(rows, columns=_ALERT_COLUMNS).astype(dtypes)

    def _get_alert_labels(self, alert: Alert) -> list[Hashable]:
        if self._profiled_table is None or not alert.rec_count:
            return []
        return self._profiled_table.table.index[self._find_alert_rows(alert)].tolist()

    def _find_alert_rows(self, alert: Alert) -> np.ndarray:
        if alert.row_indices is not None:
            return alert.row_indices
        return self._require_rows().columns[alert.attribute_index].find_rows(alert.raw_value_mask)

    @property
    def rules(self) -> str:
        """The rules of all alerts, as text for `validate`."""
        return "\n".join(alert.rule for alert in self._alerts if alert.rule)

    @property
    def fixes(self) -> str:
        """The fixes of all alerts, as text for `fix`. Review them before applying them."""
        return "\n".join(alert.fix for alert in self._alerts if alert.fix)

    def rows(
        self, attribute: str, *, value: Any = _UNSET, pattern: str | None = None
    ) -> pd.DataFrame:
        """Select the examined rows with a given value or pattern.

        Parameters
        ----------
        attribute : The name of an attribute.
        value : The value to find. None selects the rows in which the attribute is nil.
        pattern : The pattern to find, instead of `value`.

        Returns
        -------
        The rows. For an attribute of a child table, the parent rows.
        """
        if (value is _UNSET) == (pattern is None):
            raise WorkbenchError("Give either value= or pattern=; value=None finds the nil rows.")
        column = self._require_rows().columns[self._get_attribute_index(attribute)]
        summary, text = column.summary, (to_text(value) or "").strip() if pattern is None else ""
        if pattern is not None:
            max_length = self.options.max_pattern_len
            groups = encode_patterns(summary.field, summary.filled_counts.values, max_length)
            value_mask = summary.to_raw_mask(groups.codes == groups.values.index(pattern).as_py())
        elif text:
            equal = pc.equal(summary.filled_counts.values, text)
            value_mask = summary.to_raw_mask(equal.to_numpy(zero_copy_only=False))
        else:
            return self._require_rows().table.iloc[
                column.find_rows(summary.filled_indices < 0, nulls=True)
            ]
        return self._require_rows().table.iloc[column.find_rows(value_mask)]

    def alert_rows(self, alert: int | list[int]) -> pd.DataFrame:
        """Select the rows that an alert concerns.

        Parameters
        ----------
        alert : An index label of `alerts`, or a list of them.

        Returns
        -------
        The rows.
        """
        numbers = alert if isinstance(alert, list) else [alert]
        if not numbers or any(number not in range(len(self._alerts)) for number in numbers):
            raise WorkbenchError(f"alert={alert!r}: use a number from the index of `alerts`.")
        rows = [self._find_alert_rows(self._alerts[number]) for number in numbers]
        return self._require_rows().table.iloc[np.unique(np.concatenate(rows))]

    def completeness(self, source: Hashable = None) -> pd.DataFrame:
        """Compute each attribute's fill rate within each source.

        Parameters
        ----------
        source : The column that names each row's source. By default, the one given to `profile`.

        Returns
        -------
        The fill rates.
        """
        table, source = self._require_rows().table, self._source if source is None else source
        if source is None:
            raise WorkbenchError("source must name the column that holds each row's source.")
        return compute_completeness(
            self._require_rows(), table[find_column(source, table.columns, "source")]
        )

    def compare(self, other: Any) -> pd.DataFrame:
        """List the statistics that differ from those of other data.

        Parameters
        ----------
        other : A profile, table or file.

        Returns
        -------
        `attribute`, `key`, the value in `this` profile and in the `other`, and whether the
        difference is `notable`.
        """
        if not isinstance(other, Profile):
            other = _build_profile(as_table(other), None, self.options)
        return compare_profiles(self._statistics, other._statistics)

    def chart(self, attribute: str, kind: str | None = None) -> alt.TopLevelMixin:
        """Plot an attribute.

        Parameters
        ----------
        attribute : The name of an attribute.
        kind : "distribution", "values" or "patterns". By default, the first that is available.

        Returns
        -------
        An Altair chart.
        """
        from workbench.reporting.profile_charts import build_attribute_chart

        return build_attribute_chart(self.summaries[self._get_attribute_index(attribute)], kind)

    def to_html(self, path: PathLike | None = None, *, other: Any = None) -> str | Path:
        """Render a standalone HTML report that opens offline.

        Parameters
        ----------
        path : The output file, if any.
        other : A profile, table or file whose differences are included.

        Returns
        -------
        `path` if it is given, else the text.
        """
        from workbench.reporting.profile_html import render_html_page

        return self._write_or_return(render_html_page(self._build_report(other)), path, other)

    def to_json(self, path: PathLike | None = None, *, other: Any = None) -> str | Path:
        """Render the table and the alerts as strict JSON.

        Parameters
        ----------
        path : The output file, if any.
        other : A profile, table or file whose differences are included.

        Returns
        -------
        `path` if it is given, else the text.
        """
        return self._write_or_return(render_json(self._build_report(other)), path, other)

    def to_text(self, path: PathLike | None = None, *, other: Any = None) -> str | Path:
        """Render the main statistics and the alerts for a terminal.

        Parameters
        ----------
        path : The output file, if any.
        other : A profile, table or file whose differences are included.

        Returns
        -------
        `path` if it is given, else the text.
        """
        return self._write_or_return(render_text(self._build_report(other)), path, other)

    def __repr__(self) -> str:
        return render_text(self._build_report()).rstrip()

    def _repr_html_(self) -> str:
        from workbench.reporting.profile_html import render_html_fragment

        return render_html_fragment(self._build_report())

    def _build_report(self, other: Any = None) -> ProfileReport:
        title = Path(self._get_source_path()).name or "Profile"
        rates = None if self._source is None else self.completeness()
        changes = None if other is None else self.compare(other)
        return ProfileReport(title, self._statistics, self.summaries, self.alerts, rates, changes)

    def _get_source_path(self) -> str:
        return self._profiled_table.table.attrs.get("source", "") if self._profiled_table else ""

    def _write_or_return(self, text: str, path: PathLike | None, other: Any) -> str | Path:
        if path is None:
            return text
        with write_atomically(path, protect=get_input_paths(self, other)) as temporary_path:
            temporary_path.write_text(text, encoding="utf-8")
        return Path(path)

    def _get_attribute_index(self, attribute: str) -> int:
        names = [summary.field.name for summary in self.summaries]
        return names.index(str(find_column(str(attribute), names, "attribute")))

    def _require_rows(self) -> ProfiledTable:
        if self._profiled_table is None:
            raise WorkbenchError("This profile holds no rows. Profile a table in memory instead.")
        return self._profiled_table


def with_remedy_formatter(table_profile: Profile, format_remedy: RemedyFormatter) -> Profile:
    """Return a copy of `table_profile` whose alerts word their remedies by `format_remedy`."""
    messages = [alert.format_message(format_remedy) for alert in table_profile._alerts]
    reworded = copy(table_profile)
    reworded.alerts = table_profile.alerts.assign(message=pd.array(messages, "str"))
    return reworded


def profile(
    table: Any,
    *,
    fields: Any = None,
    max_patterns: int = 100,
    max_pattern_len: int = 100,
    features: str | Iterable[str] | None = None,
    sample_size: float = 100,
    lcb_limit: int = 64,
    allow_zero: bool = True,
    source: Hashable = None,
    date_order: str | None = None,
    decimal: str | None = None,
    client: Any = None,
) -> Profile:
    """Profile each column of a table, and each field of a nested column.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    fields, features : The attributes and statistics to compute, as lists or comma-separated text.
    max_patterns : The maximum number of patterns per list.
    max_pattern_len : The maximum length of a pattern.
    sample_size : The percentage of rows to examine.
    lcb_limit : The maximum cardinality at which all distinct values are listed.
    allow_zero : If False, zero counts as missing in numeric dtypes.
    source : The column that names each row's source, for completeness by source.
    date_order : "dmy" or "mdy", for columns whose dates are ambiguous.
    decimal : "." or ",", for columns whose numbers are ambiguous.
    client : A Dask client to run on.

    Returns
    -------
    The profile.
    """
    options = ProfileOptions.from_arguments(
        features, max_patterns, max_pattern_len, lcb_limit, allow_zero, date_order, decimal
    )
    if is_distributed(client, table):
        return import_backend("profile").profile(
            table, client, fields, options, sample_size, source
        )
    frame = sample_table(as_table(table), sample_size)
    source = None if source is None else find_column(source, frame.columns, "source")
    return _build_profile(frame, fields, options, source)


def _build_profile(
    frame: pd.DataFrame, fields: Any, options: ProfileOptions, source: Hashable = None
) -> Profile:
    with show_progress_bar():
        profiled = profile_table(frame, fields, options)
        needs_correlations = "correlations" in options.features
        correlations = (
            profiled.compute_correlations() if needs_correlations else [[]] * len(profiled.columns)
        )
    return Profile(
        [column.summary for column in profiled.columns], correlations, options, profiled, source
    )
