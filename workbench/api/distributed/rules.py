"""`validate` and `fix` on Dask. Both are row-wise, so partitions are independent."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from operator import call, getitem
from os import PathLike
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from workbench.api import rules as local
from workbench.api.results.base import render_result_html
from workbench.distributed.backend import DaskBackend, map_partitions
from workbench.distributed.partitioned_table import (
    PartitionedResult,
    PartitionedTable,
    build_partitioned_table,
    open_partitioned_table,
    to_dask_dataframe,
    write_partitions,
)
from workbench.io.write import WriteReport
from workbench.rules.definitions import PythonFunctions
from workbench.rules.entries import RuleText, split_entries, to_rule_text
from workbench.rules.syntax import parse_span
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar

SAMPLE_ROW_COUNT = 10_000
_COUNT_COLUMNS = ["passed", "failed", "undecided"]
_COLUMN_DEPENDENT_FUNCTIONS = {"isodate": "'dmy' or 'mdy'", "localnumber": "'.' or ','"}
_ENTRY_SYNTAX = {
    "rules": (":", "expression"),
    "fixes": (":", "action"),
    "definitions": (":=", "expression"),
}


def validate(
    table: Any,
    client: Any,
    rules: RuleText,
    result_name: str,
    definitions: RuleText,
    functions: PythonFunctions | None,
) -> DistributedValidated:
    """Run `workbench.validate` on Dask."""
    texts = require_row_wise(rules=rules, definitions=definitions)
    validate_partition = partial(_validate_partition, texts, result_name, functions)
    with show_progress_bar():
        partitioned = open_partitioned_table(table, DaskBackend(client))
        # Run on the client first, so that errors and warnings are raised immediately.
        sample_result = validate_partition(partitioned.sample(SAMPLE_ROW_COUNT))
        frames = map_partitions(call, validate_partition, partitioned.frames)
        partition_summaries = partitioned.backend.collect_partitions(
            "Checking", map_partitions(_summarize_partition, frames)
        )
    summary = sample_result.summary
    summary[_COUNT_COLUMNS] = sum(counts for counts, *_ in partition_summaries)
    examples = [
        [label for *_, labels in partition_summaries for label in labels[index]][
            : local.MAX_EXAMPLE_ROWS
        ]
        for index in range(len(summary))
    ]
    validated_table = PartitionedTable(
        partitioned.backend,
        frames,
        partitioned.offsets,
        sample_result.iloc[:0],
        partitioned.source_path,
    )
    return DistributedValidated(
        validated_table,
        summary,
        sum(failing_count for _, failing_count, _ in partition_summaries),
        examples,
        sample_result,
    )


def require_row_wise(**texts: RuleText) -> dict[str, Any]:
    """Return `texts` as rule text. Raise if a call infers a format from a whole column."""
    rule_texts = {source: to_rule_text(text or "", source) for source, text in texts.items()}
    for source, text in rule_texts.items():
        separator, kind = _ENTRY_SYNTAX[source]
        for entry in split_entries(text, source):
            body = entry.split(separator, f"name{separator} {kind}")[1]
            for node in parse_span(body, kind).iter_nodes():
                choices = node.kind == "call" and _COLUMN_DEPENDENT_FUNCTIONS.get(
                    node.value.casefold()
                )
                if choices and len(node.children) == 1:
                    problem = f"on a cluster, {node.value} needs {choices} as a second argument."
                    raise body.build_error(body.start + node.offset, problem)
    return rule_texts


def _validate_partition(
    texts: dict, name: str, functions: Any, frame: pd.DataFrame
) -> local.Validated:
    return local.validate(frame, texts["rules"], name, texts["definitions"], functions)


def _fix_partition(texts: dict, name: str, functions: Any, frame: pd.DataFrame) -> local.Fixed:
    return local.fix(frame, texts["fixes"], name, texts["definitions"], functions)


def _summarize_partition(validated: local.Validated) -> tuple[np.ndarray, int, list[list]]:
    return validated.summary[_COUNT_COLUMNS].to_numpy(), validated.rows_failing, validated.examples


@dataclass(frozen=True, eq=False, repr=False)
class _PartitionedRows(PartitionedResult):
    def __len__(self) -> int:
        return len(self.partitioned_table)

    @property
    def table(self) -> dd.DataFrame:
        """The rows, as a lazy Dask DataFrame."""
        return to_dask_dataframe(
            map_partitions(pd.DataFrame, self.partitioned_table.frames),
            pd.DataFrame(self.partitioned_table.meta),
        )

    def export(self, folder: str | PathLike[str]) -> WriteReport:
        """Write `table` as Parquet files.

        Parameters
        ----------
        folder : The output directory, which must be new.

        Returns
        -------
        A report of the written files and any warnings.
        """
        with show_progress_bar():
            return write_partitions(
                self.partitioned_table.backend,
                self.partitioned_table.frames,
                folder,
                self.partitioned_table.source_path,
            )


@dataclass(frozen=True, eq=False, repr=False)
class DistributedValidated(_PartitionedRows):
    """The result of `validate` on Dask. `examples` has the first violating labels per check."""

    summary: pd.DataFrame
    rows_failing: int
    examples: list[list[Any]]
    _sample_result: local.Validated

    def failures(self, check: str | None = None) -> dd.DataFrame:
        """Select the rows that violate a check.

        Parameters
        ----------
        check : The name of a check. By default, all checks.

        Returns
        -------
        A lazy Dask DataFrame.
        """
        empty = self._sample_result.failures(check).iloc[:0]
        return to_dask_dataframe(
            map_partitions(local.Validated.failures, self.partitioned_table.frames, check), empty
        )

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        return f"{self.rows_failing:,} of {len(self):,} rows fail."

    def __repr__(self) -> str:
        return f"<Validated on a cluster: {self.headline}>\n{self.summary.to_string(index=False)}"

    def _repr_html_(self) -> str:
        return render_result_html(self.headline, [], self.summary.to_html(index=False))


def fix(
    validated: Any,
    fixes: RuleText,
    result_name: str,
    definitions: RuleText,
    functions: PythonFunctions | None,
) -> DistributedFixed:
    """Run `workbench.fix` on Dask."""
    if not isinstance(validated, DistributedValidated):
        raise WorkbenchError("Pass fix the result of validate itself, not a table made from it.")
    texts = require_row_wise(fixes=fixes, definitions=definitions)
    fix_partition = partial(_fix_partition, texts, result_name, functions)
    sample_result, partitioned = (
        fix_partition(validated._sample_result),
        validated.partitioned_table,
    )
    with show_progress_bar():
        fixed = partitioned.backend.persist_partitions(
            "Fixing", map_partitions(call, fix_partition, partitioned.frames)
        )
        partition_summaries = partitioned.backend.collect_partitions(
            "Fixing", map_partitions(getattr, fixed, "summary")
        )
    summary: Counter[str] = Counter()
    for counts in partition_summaries:
        summary.update(counts)
    table, log = (
        build_partitioned_table(
            partitioned, map_partitions(getitem, fixed, index), sample_result[index].iloc[:0]
        )
        for index in range(2)
    )
    return DistributedFixed(table, dict(summary), _PartitionedRows(log))


@dataclass(frozen=True, eq=False, repr=False)
class DistributedFixed(_PartitionedRows):
    """The result of `fix` on Dask. `logged.export(folder)` writes the log."""

    summary: dict[str, int]
    logged: _PartitionedRows

    @property
    def log(self) -> dd.DataFrame:
        """One row per changed cell, rejected change and removed row, in partition order."""
        return self.logged.table

    __repr__ = local.Fixed.__repr__
