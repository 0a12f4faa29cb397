"""Dropdowns that edit the survivorship rule of each column."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from workbench.schema.headers import is_birth_header
from workbench.standardize.dates import parse_dates
from workbench.standardize.text_conversion import to_text_array
from workbench.survivorship.rules import (
    GOLDEN_RULE_NAMES,
    TOTAL_RULE_NAMES,
    GoldenRule,
    parse_golden_rules,
)
from workbench.utils.errors import WorkbenchError
from workbench.utils.labels import get_column_or_level
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import HtmlText, create_card, create_columns, set_visible
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable

RULE_LABELS = {
    "": "Automatic",
    **{name: name.replace("_", " ").capitalize() for name in GOLDEN_RULE_NAMES},
}
RULE_DESCRIPTIONS = {
    "most_frequent": "the value that most rows have",
    "longest": "the value with the most characters",
    "most_complete": "from the row with the fewest blanks",
    "most_recent": "from the row with the latest date",
    "ranked_sources": "from the most trusted source",
    "smallest": "the lowest number or earliest date",
    "largest": "the highest number or latest date",
    "keep_all": "every distinct value, in one cell",
    "sum": "the amounts added up",
    "count": "the number of filled cells",
    "mean": "the average amount",
}
MAX_SOURCES = 50
INFERENCE_SAMPLE_ROWS = 2000
MIN_DATE_FRACTION = 0.5
DATE_HEADER_PATTERN = r"(?i)updat|modif|chang|edit|creat|time|date"


class GoldenRulesView(w.Box):
    """Each selection calls `on_change(rules)` with all rules as JSON-compatible data."""

    def __init__(self, panel: Panel, on_change: Callable[[list[dict[str, Any]]], object]) -> None:
        self.table = PagedTable(
            panel, "Rules", page_size=14, sortable=False, on_menu=self.select_option
        )
        self.sources = PagedTable(
            panel, "Sources", page_size=8, sortable=False, on_cell=self._promote_source
        )
        advice = HtmlText(markup.render_hint("The most trusted first. Click one to move it up."))
        self._ranking = create_card("Order of the sources", advice, self.sources)
        super().__init__([self.table, create_columns(self._ranking, widths=(1, 2))])
        self.add_class("wb-stack").add_class("wb-golden-rules")
        self._on_change = on_change
        self._example: Mapping[Hashable, Any] = {}

    def show(self, records: pd.DataFrame, rules: Any, descriptions: dict[Hashable, str]) -> None:
        """Display `rules`. `descriptions` gives the effective rule of each column as text."""
        self._records, self._columns, self._descriptions = (
            records,
            list(records.columns),
            descriptions,
        )
        self._rules = parse_golden_rules(rules, self._columns)
        self._ranking_keys = [
            *self._columns,
            *(["source"] if "source" in records.index.names else []),
        ]
        self._date_columns: list[Hashable] | None = None
        self.table.show(pd.DataFrame({"Column": self._columns}), self._render_menus, keep_page=True)
        order = next((self._complete_order(rule) for rule in self._rules if rule.order), ())
        self.sources.show(pd.DataFrame({"Source": order}, range(1, len(order) + 1)), index="Rank")
        set_visible(self._ranking, order)

    def show_example(self, record: Mapping[Hashable, Any]) -> None:
        """Display the values of the golden `record` beside the rules."""
        self._example = record
        self.table.show(self.table.frame, self._render_menus, keep_page=True)

    def _get_rule(self, name: Hashable) -> GoldenRule | None:
        return next((rule for rule in self._rules if name in rule.columns), None)

    def _render_menus(self, page: pd.DataFrame) -> pd.DataFrame:
        rows = []
        for name in page["Column"]:
            rule, ranking_menu = self._get_rule(name), None
            primary_column = rule.columns[0] if rule else name
            group_options = {
                f"with:{position}": str(item)
                for position, item in enumerate(self._columns)
                if item != name
            }
            group_value = (
                f"with:{self._columns.index(primary_column)}" if primary_column != name else ""
            )
            group_menu = cells.render_dropdown(
                group_value, {"": "Any row", **group_options}, f"Row that {name} comes from"
            )
            if primary_column != name:
                rows.append(
                    [
                        name,
                        None,
                        None,
                        group_menu,
                        _render_muted(f"from the row that gives {primary_column}"),
                    ]
                )
                continue
            if rule and rule.by is not None:
                keys = {
                    f"by:{position}": str(item)
                    for position, item in enumerate(self._ranking_keys)
                    if rule.name != "most_recent" or item in (rule.by, *self._find_date_columns())
                }
                ranking_menu = cells.render_dropdown(
                    f"by:{self._ranking_keys.index(rule.by)}", keys, f"Column that judges {name}"
                )
            rule_options = {
                f"rule:{key}" if key else "rule": label for key, label in RULE_LABELS.items()
            }
            menu = cells.render_dropdown(
                f"rule:{rule.name}" if rule else "rule", rule_options, f"Rule for {name}"
            )
            description = RULE_DESCRIPTIONS[rule.name] if rule else self._descriptions.get(name)
            rows.append([name, menu, ranking_menu, group_menu, _render_muted(description)])
        headings = ["Column", "Rule", "Judged by", "Same row as", "The value is"]
        example = [self._example.get(name) for name in page["Column"]]
        rendered = pd.DataFrame(rows, columns=headings, dtype=object)
        return rendered.assign(**{"In the open record": pd.Series(example, dtype=object)})

    def select_option(self, position: int, choice: str) -> None:
        """Apply a dropdown `choice` to the column at `position`.

        `choice` is "rule:longest" or "rule" (automatic), "by:3" (the ranking column), "with:2"
        (take the value from the same row as column 2) or "" (ungroup).
        """
        name, (kind, _, value) = self._columns[position], choice.partition(":")
        old_rule = self._get_rule(name)
        rules = [rule for rule in self._rules if rule is not old_rule]
        if kind == "by" and old_rule:
            rules.append(self._with_ranking_column(old_rule, self._ranking_keys[int(value)]))
        elif kind == "rule" and value:
            is_groupable = value not in ("keep_all", *TOTAL_RULE_NAMES)
            group = old_rule.columns if old_rule and is_groupable else (name,)
            rules.append(self._with_ranking_column(GoldenRule(group, value), None))
        elif kind != "rule":
            is_secondary = old_rule is not None and old_rule.columns[0] != name
            if old_rule and is_secondary:
                rules.append(
                    old_rule._replace(columns=tuple(c for c in old_rule.columns if c != name))
                )
            if kind == "with":
                moved_columns = old_rule.columns if old_rule and not is_secondary else (name,)
                rules = _group_columns(rules, self._columns[int(value)], moved_columns)
        self._on_change([rule.to_dict() for rule in parse_golden_rules(rules, self._columns)])

    def _with_ranking_column(self, rule: GoldenRule, by: Hashable | None) -> GoldenRule:
        """Return `rule` with the date or source column `by` that it needs, inferred if None."""
        if rule.name == "most_recent":
            return rule._replace(by=self._infer_date_column() if by is None else by)
        if rule.name != "ranked_sources":
            return rule
        ranked = [item for item in self._rules if item.order and by in (None, item.by)]
        if ranked:
            return rule._replace(by=ranked[0].by, order=ranked[0].order)
        by = self._infer_source_column() if by is None else by
        return rule._replace(by=by, order=self._complete_order(rule._replace(by=by, order=())))

    def _complete_order(self, rule: GoldenRule) -> tuple[str, ...]:
        """Return the order of `rule`, followed by the sources that it lacks, largest first."""
        values = get_column_or_level(self._records, rule.by, "rules").dropna().astype("str")
        ranked = {name.casefold() for name in rule.order}
        unranked = [name for name in values.value_counts().index if name.casefold() not in ranked]
        return (*rule.order, *unranked[: max(MAX_SOURCES - len(rule.order), 0)])

    def _find_date_columns(self) -> list[Hashable]:
        def holds_dates(column: pd.Series) -> bool:
            filled = column.dropna()
            values = to_text_array(filled[:: len(filled) // INFERENCE_SAMPLE_ROWS + 1]).unique()
            date_count = int((~np.isnat(parse_dates(values).days)).sum())
            return date_count > MIN_DATE_FRACTION * len(values)

        if self._date_columns is None:
            self._date_columns = [
                name for name, column in self._records.items() if holds_dates(column)
            ]
        return self._date_columns

    def _infer_date_column(self) -> Hashable:
        used_columns = [rule.by for rule in self._rules if rule.name == "most_recent"]
        columns = used_columns or [
            name for name in self._find_date_columns() if not is_birth_header(name)
        ]
        if not columns:
            self.table.show(self.table.frame, self._render_menus, keep_page=True)
            raise WorkbenchError(
                "No column says when a row was entered or changed, so no row is the most recent. "
                "To prefer one file over another, choose Ranked sources."
            )
        headers = pd.Series(list(map(str, columns)))
        rank = headers.str.contains(DATE_HEADER_PATTERN) * 1 + headers.str.contains(
            "(?i)updat|modif"
        )
        return columns[int(rank.argmax())]

    def _infer_source_column(self) -> Hashable:
        source_keys = [key for key in self._ranking_keys if "source" in str(key).casefold()]
        counts = self._records[:INFERENCE_SAMPLE_ROWS].astype("str").nunique()
        if not source_keys and not (counts > 1).any():
            raise WorkbenchError("No column tells the sources apart.")
        return source_keys[-1] if source_keys else counts[counts > 1].idxmin()

    def _promote_source(self, rank: int, _: object) -> None:
        ranked_rule = next(rule for rule in self._rules if rule.order)
        order = list(self._complete_order(ranked_rule))
        order.insert(max(rank - 2, 0), order.pop(rank - 1))
        rules = [
            rule._replace(order=tuple(order)) if rule.order and rule.by == ranked_rule.by else rule
            for rule in self._rules
        ]
        self._on_change([rule.to_dict() for rule in rules])


def _group_columns(
    rules: list[GoldenRule], target: Hashable, columns: tuple[Hashable, ...]
) -> list[GoldenRule]:
    """Return `rules` with `columns` added to the group that contains the column `target`."""
    group = next((rule for rule in rules if target in rule.columns), GoldenRule((target,)))
    extended_group = group._replace(columns=tuple(dict.fromkeys([*group.columns, *columns])))
    return [*(rule for rule in rules if rule is not group), extended_group]


def _render_muted(text: str | None) -> cells.RichCell:
    return cells.render_tinted(text, "plain")
