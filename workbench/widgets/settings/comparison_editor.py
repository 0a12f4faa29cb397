"""The form that sets how a column is compared, or excludes it."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import ipywidgets as w

from workbench.comparison.custom_notation import parse_comparison
from workbench.utils.errors import WorkbenchError
from workbench.widgets.components import markup
from workbench.widgets.components.controls import (
    HtmlText,
    create_button,
    create_card,
    create_row,
    set_visible,
)
from workbench.widgets.components.panel import Panel
from workbench.widgets.settings.setting_list import SettingList

EXCLUDED = "excluded"


class _Method(NamedTuple):
    key: str  # A measure of `CustomComparison`, the name of a rapidfuzz measure, or EXCLUDED.
    example: str = "0.9, 0.8"
    unit: str = ""  # Of a number that is typed without one.
    is_tolerance: bool = False


METHODS = {
    "Numbers, within an amount": _Method("number", "5", "", True),
    "Numbers, within a percentage": _Method("percent", "2%", "%", True),
    "Dates, within a time": _Method("time", "3 days", "days", True),
    "Points, within a distance": _Method("distance", "200 m", "m", True),
    "Text, by its start (Jaro-Winkler)": _Method("jaro_winkler"),
    "Text, by edits (Levenshtein)": _Method("levenshtein"),
    "Text, words in any order": _Method("token_sort_ratio"),
    "Text, words in common": _Method("token_set_ratio"),
    "Text, one inside the other": _Method("partial_ratio"),
    "Not at all": _Method(EXCLUDED),
}


class ComparisonEditor:
    """The card `view`. An edit calls `on_change(comparisons, exclude)`, which must call `show`."""

    def __init__(
        self,
        panel: Panel,
        on_change: Callable[[dict[Hashable, Any], list[Hashable]], object],
        *,
        can_exclude: bool = True,
    ) -> None:
        self._on_change = on_change
        self._comparisons: dict[Hashable, Any] = {}
        self._exclude: list[Hashable] = []
        self.settings = SettingList(
            panel, "Every column is compared in the way that suits its role."
        )
        self.column = w.Dropdown(description="Column")
        options = [
            name for name, method in METHODS.items() if can_exclude or method.key != EXCLUDED
        ]
        self.method = w.Dropdown(
            description="Compare as", options=options, layout={"width": "260px"}
        )
        self.thresholds = w.Text(layout={"width": "130px"})
        self.apply_button = create_button("Set comparison")
        panel.on(self.method, self._update_form)
        panel.on(self.apply_button, self._apply_form)
        self._update_form()
        hint = "You say what counts as close. How much it weighs is still learned from the data."
        self.view = create_card(
            "Comparisons",
            HtmlText(markup.render_hint(hint)),
            self.settings,
            create_row(self.column, self.method, self.thresholds, self.apply_button),
        )

    def show(
        self,
        columns: Iterable[Hashable],
        comparisons: Mapping[Hashable, Any],
        exclude: Collection[Hashable] = (),
    ) -> None:
        """Offer `columns`, and list the `comparisons` and the columns in `exclude`."""
        self._comparisons, self._exclude = dict(comparisons), list(exclude)
        options = tuple((str(name), name) for name in columns)
        if options != self.column.options:
            self.column.options = options
            self.column.index = 0 if options else None
        descriptions = {name: _describe_comparison(value) for name, value in comparisons.items()}
        descriptions |= dict.fromkeys(exclude, "not compared")
        self.settings.show(
            (f"{name}: {text}", partial(self._set_column, name, None))
            for name, text in descriptions.items()
        )

    def _update_form(self) -> None:
        method = METHODS[self.method.value]
        self.thresholds.description = "Within" if method.is_tolerance else "At least (0 to 1)"
        self.thresholds.value = method.example
        set_visible(self.thresholds, method.key != EXCLUDED)

    def _apply_form(self) -> None:
        method, text = METHODS[self.method.value], self.thresholds.value.strip()
        if method.key == EXCLUDED:
            self._set_column(self.column.value, EXCLUDED)
            return
        if method.is_tolerance:
            items = [item + method.unit * item[-1:].isdigit() for item in text.split(", ")]
            comparison = parse_comparison(", ".join(items))
            if comparison.measure != method.key:
                raise WorkbenchError(f"Under Within, write a value such as {method.example}.")
        else:
            comparison = parse_comparison(f"{method.key} {text}")
        self._set_column(self.column.value, str(comparison))

    def _set_column(self, column: Hashable, setting: str | None) -> None:
        """Report the settings in which `column` has a comparison, is EXCLUDED, or has neither."""
        comparisons = {name: value for name, value in self._comparisons.items() if name != column}
        exclude = [name for name in self._exclude if name != column]
        if setting == EXCLUDED:
            exclude.append(column)
        elif setting:
            comparisons[column] = setting
        self._on_change(comparisons, exclude)


def _describe_comparison(value: Any) -> str:
    comparison = parse_comparison(value)
    thresholds = ", ".join(map(comparison.format_threshold, comparison.thresholds))
    return (
        f"within {thresholds}"
        if comparison.is_tolerance
        else f"{comparison.name} at least {thresholds}"
    )
