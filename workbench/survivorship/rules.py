"""Parsing and serialization of survivorship rules."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.validation import find_column

GOLDEN_RULE_NAMES = (
    "most_frequent",
    "longest",
    "most_complete",
    "most_recent",
    "ranked_sources",
    "smallest",
    "largest",
    "keep_all",
    "sum",
    "count",
    "mean",
)
TOTAL_RULE_NAMES = ("sum", "count", "mean")
# The rules that can fill a new column from the input column `by`.
AGGREGATE_RULE_NAMES = (*TOTAL_RULE_NAMES, "smallest", "largest")


class GoldenRule(NamedTuple):
    """The survivorship rule of `columns`. They share one source row, ranked by the first column."""

    columns: tuple[Hashable, ...]
    name: str = "most_frequent"
    by: Hashable | None = None  # The column of dates or of sources, or an aggregate's input.
    order: tuple[str, ...] = ()  # Sources in descending priority.
    decimal: str | None = None  # The decimal separator of a sum or mean; None infers it.

    @property
    def input_column(self) -> Hashable:
        """The column that an aggregate rule reads."""
        return self.columns[0] if self.by is None else self.by

    def adds_column(self, input_columns: Collection[Hashable]) -> bool:
        """Return whether the rule fills a column that is not among `input_columns`."""
        return self.name in AGGREGATE_RULE_NAMES and self.columns[0] not in input_columns

    def to_dict(self) -> dict[str, Any]:
        """Return plain data that `parse_golden_rules` accepts."""
        optional_keys = {"by": self.by, "order": list(self.order) or None, "decimal": self.decimal}
        specification = {key: value for key, value in optional_keys.items() if value is not None}
        return {"columns": list(self.columns), "rule": self.name, **specification}

    def __str__(self) -> str:
        text = self.name.replace("_", " ")
        if self.name == "most_recent":
            text += f" by {self.by}"
        elif self.name in AGGREGATE_RULE_NAMES and self.by is not None:
            text += f" of {self.by}"
        if self.order:
            text += f" ({', '.join(self.order)})"
        if len(self.columns) > 1:
            text += f", from one row: {', '.join(map(str, self.columns))}"
        return text


def parse_golden_rules(rules: Any, columns: Sequence[Hashable] | None = None) -> list[GoldenRule]:
    """Parse `{column or tuple of columns: rule}`, or a list of rules that name their columns.

    A rule is a name, `("most_recent", column)`, `("ranked_sources", [source, ...])`, or a mapping
    with the keys `rule`, `by`, `order` and `decimal`. Under a name that is not among `columns`,
    `("sum", column)` and the other aggregates add a column, and `"count"` counts rows. Without
    `columns`, column names are not checked.
    """
    if isinstance(rules, Mapping):
        specification = [
            _to_rule_mapping(rule) | {"columns": names} for names, rule in rules.items()
        ]
    elif rules is None or isinstance(rules, (list, tuple)):
        specification = [_to_rule_mapping(rule) for rule in rules or ()]
    else:
        raise WorkbenchError(f"rules={rules!r} should be a mapping such as {{'name': 'longest'}}.")
    parsed = [_parse_rule(mapping, columns) for mapping in specification]
    ruled_columns = [name for rule in parsed for name in rule.columns]
    for name in ruled_columns:
        if ruled_columns.count(name) > 1:
            raise WorkbenchError(f"rules: the column {name!r} has two rules. Keep one.")
    return parsed


def _to_rule_mapping(rule: Any) -> dict[str, Any]:
    match rule:
        case GoldenRule():
            return rule.to_dict()
        case str():
            return {"rule": rule}
        case Mapping():
            return dict(rule)
        case [name, [*order]]:
            return {"rule": name, "order": order}
        case [name, by]:
            return {"rule": name, "by": by}
    raise WorkbenchError(
        f"rules: {rule!r} is not a rule. Choose from {', '.join(GOLDEN_RULE_NAMES)}."
    )


def _parse_rule(
    specification: dict[str, Any], known_columns: Sequence[Hashable] | None
) -> GoldenRule:
    keys = ("columns", "rule", "by", "order", "decimal")
    for key in specification.keys() - keys:
        raise WorkbenchError(f"rules: a rule has no {key!r}. {format_suggestion(key, keys)}")
    name = str(specification.get("rule", "most_frequent")).strip().lower().replace(" ", "_")
    if name not in GOLDEN_RULE_NAMES:
        raise WorkbenchError(
            f"rules: there is no rule {name!r}. {format_suggestion(name, GOLDEN_RULE_NAMES)}"
        )
    names, order = specification.get("columns"), specification.get("order", ())
    by = specification.get("by", "source" if name == "ranked_sources" else None)
    has_multiple_columns = isinstance(names, list) or (
        isinstance(names, tuple) and names not in (known_columns or ())
    )
    columns = tuple(names) if has_multiple_columns and names is not None else (names,)
    if (
        not columns
        or None in columns
        or not all(isinstance(column, Hashable) for column in (*columns, by))
    ):
        raise WorkbenchError(f"rules: {specification!r} should name its columns.")
    if name == "most_recent" and by is None:
        raise WorkbenchError("rules: most_recent needs its dates: ('most_recent', 'updated').")
    if not isinstance(order, (list, tuple)) or (name == "ranked_sources" and not order):
        raise WorkbenchError(
            "rules: ranked_sources needs the sources, the most trusted first: "
            "{'rule': 'ranked_sources', 'by': 'source', 'order': ['crm', 'web']}."
        )
    if name in ("keep_all", *TOTAL_RULE_NAMES) and len(columns) > 1:
        raise WorkbenchError(f"rules: {name} takes one column, got {list(columns)}.")
    decimal = specification.get("decimal")
    if decimal not in ((None, ".", ",") if name in ("sum", "mean") else (None,)):
        raise WorkbenchError(
            f"rules: decimal={decimal!r} is invalid for {name}. sum and mean accept '.' or ','."
        )
    rule = GoldenRule(columns, name, by, tuple(map(str, order)), decimal)
    return rule if known_columns is None else _resolve_columns(rule, known_columns)


def _resolve_columns(rule: GoldenRule, known_columns: Sequence[Hashable]) -> GoldenRule:
    """Return `rule` with its input columns spelled as in `known_columns`."""
    target = rule.columns[0]
    if rule.name in AGGREGATE_RULE_NAMES and rule.by is not None and len(rule.columns) == 1:
        by = find_column(rule.by, known_columns, "rules")
        if target != by and target in known_columns:
            raise WorkbenchError(
                f"rules: the {rule.name} of {by!r} would replace the column {target!r}. Give it a "
                "name that the table does not have."
            )
        return rule._replace(by=None if target == by else by)
    folded_names = {str(name).casefold() for name in known_columns}
    if rule.name == "count" and str(target).casefold() not in folded_names:
        return rule
    columns = tuple(find_column(column, known_columns, "rules") for column in rule.columns)
    return rule._replace(columns=columns)
