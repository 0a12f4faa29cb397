"""`MatchConfig`: the settings of a matching run, for the API, recipes, projects and Dask."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from workbench.blocking.directive import parse_directives
from workbench.clustering.constraints import Constraints
from workbench.clustering.decisions import Decisions
from workbench.comparison.custom_notation import parse_comparisons, serialize_comparison
from workbench.pipeline.stage_registry import resolve_clusterer, resolve_rule, serialize_stage
from workbench.schema.roles import FieldsLike, parse_user_roles
from workbench.scoring.model import Model
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column, normalize_columns


@dataclass(frozen=True)
class MatchConfig:
    """All that a result depends on besides its table. `workbench.dedupe` documents the fields.

    Construction validates every setting that can be checked without the table.
    """

    fields: FieldsLike = None
    directive: Any = None
    max_edit_distance: int = 1
    model: Model | None = None
    scorer: Any = None
    clusterer: Any = None
    decisions: Decisions | None = None
    ignore: Collection[str] = ()
    exclude: Collection[Hashable] = ()
    comparisons: Any = None  # After construction, a dict of `CustomComparison`.

    def __post_init__(self) -> None:
        for name, expected_type in {"model": Model, "decisions": Decisions}.items():
            if not isinstance(value := getattr(self, name), expected_type | None):
                raise WorkbenchError(
                    f"{name} must be a workbench.{expected_type.__name__} or None, got "
                    f"{type(value).__name__}."
                )
        if resolve_rule(self.scorer) and self.comparisons:
            raise WorkbenchError(
                "Custom comparisons apply to the learned scorer only, not to points.",
                code="comparisons_with_rule_scorer",
                remedy=Remedy("Remove them", "comparisons", {}),
            )
        resolve_clusterer(self.clusterer)
        ignored_values = [self.ignore] if isinstance(self.ignore, str) else list(self.ignore)
        object.__setattr__(self, "ignore", ignored_values)
        object.__setattr__(self, "exclude", list(normalize_columns(self.exclude)))
        object.__setattr__(self, "comparisons", parse_comparisons(self.comparisons))

    def compile_constraints(self, table: pd.DataFrame) -> Constraints:
        """Return `decisions` as constraints on the row positions of `table`."""
        return self.decisions.to_constraints(table) if self.decisions else Constraints()

    def to_dict(self, columns: Iterable[Hashable]) -> dict[str, Any]:
        """Return the settings, except `model` and `decisions`, as plain keyword arguments.

        `fields` are spelled as in `columns`.
        """
        columns = list(columns)
        document: dict[str, Any] = {"ignore": list(map(str, self.ignore))}
        if self.exclude:
            document["exclude"] = [
                str(find_column(name, columns, "exclude")) for name in self.exclude
            ]
        if self.comparisons:
            document["comparisons"] = {
                str(find_column(name, columns, "comparisons")): serialize_comparison(value, name)
                for name, value in self.comparisons.items()
            }
        if self.fields is not None:
            roles = parse_user_roles(pd.DataFrame(columns=columns), self.fields)
            document["fields"] = {str(name): role or "auto" for name, role in roles.items()}
        if self.directive is not None:
            document["directive"] = list(map(str, parse_directives(self.directive)))
            document["max_edit_distance"] = int(self.max_edit_distance)
        document["scorer"] = serialize_stage(self.scorer)
        document["clusterer"] = serialize_stage(self.clusterer)
        return document
