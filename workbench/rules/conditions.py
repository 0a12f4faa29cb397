"""Fix conditions: boolean expressions over the check names that each row violates."""

import warnings
from collections.abc import Collection
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules.columns import to_arrow
from workbench.rules.definitions import Expression
from workbench.rules.syntax import SyntaxNode
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.errors import WorkbenchWarning
from workbench.utils.formatting import format_suggestion


class CheckNameIndex:
    """A result column: lists of check names, or their text form in a CSV file or sheet."""

    def __init__(self, column: pd.Series) -> None:
        lists = to_arrow(column)
        if not pa.types.is_nested(lists.type):
            lists = pc.split_pattern_regex(to_text_array(lists), r"[\s,\[\]']+")
        self._row_count = len(lists)
        codes, names = dictionary_encode(lists.flatten())
        order = np.argsort(codes, kind="stable")
        starts = np.searchsorted(codes[order], np.arange(len(names)))
        groups = np.split(pc.list_parent_indices(lists).to_numpy()[order], starts)[1:]
        self.rows_by_check: dict[str, np.ndarray] = dict(
            zip(names.to_pylist(), groups, strict=True)
        )

    def build_row_mask(self, name: str) -> np.ndarray:
        """Return whether each row lists `name`."""
        mask = np.zeros(self._row_count, bool)
        if name in self.rows_by_check:
            mask[self.rows_by_check[name]] = True
        return mask

    def evaluate_condition(self, node: SyntaxNode) -> np.ndarray:
        """Return whether each row meets a condition."""
        if node.kind == "check":
            return self.build_row_mask(node.value)
        masks = map(self.evaluate_condition, node.children)
        if node.kind == "chain":
            return reduce(np.logical_and if node.value[0][0] == "AND" else np.logical_or, masks)
        return ~next(masks) if node.kind == "negation" else next(masks)


def find_check_nodes(condition: Expression) -> list[SyntaxNode]:
    return [node for node in condition.tree.iter_nodes() if node.kind == "check"]


def validate_check_names(
    condition: Expression, defined_checks: Collection[str] | None, observed_checks: Collection[str]
) -> None:
    """Raise for names that are not in `defined_checks`; if it is None, warn for unobserved ones."""
    span = condition.span
    for node in find_check_nodes(condition):
        if node.value in observed_checks or node.value in (defined_checks or ()):
            continue
        hint = format_suggestion(node.value, defined_checks or filter(None, observed_checks))
        if defined_checks is not None:
            raise span.build_error(
                span.start + node.offset, f"there is no check {node.value!r}. {hint}"
            )
        message = (
            f"fixes, entry {span.entry_number}: no row violates a check {node.value!r}. {hint}"
        )
        warnings.warn(message, WorkbenchWarning, stacklevel=4)
