"""The menus that say how to read a file, and the notice on what a read left out."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as w

from workbench.io.read_report import ReadReport
from workbench.widgets.components.controls import escape_label, set_visible
from workbench.widgets.components.notice import Notice
from workbench.widgets.components.panel import Panel

SEPARATORS = {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Bar": "|"}
ENCODINGS = [
    *("utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp932", "gb18030", "mac-roman"),
]
HEADERS = {"None": False} | {f"Line {line}": line for line in range(1, 31)}
MAX_SHEET_BUTTONS = 3


class ReadOptionsView(w.Box):
    """A dropdown for each read option. A change calls `read_file(path, **options)`."""

    def __init__(self, panel: Panel, read_file: Callable[..., object]) -> None:
        names = "sheet", "header", "separator", "encoding"
        self.menus = {name: w.Dropdown(description=name.title()) for name in names}
        self._path: Path | None = None
        super().__init__(list(self.menus.values()))
        self.add_class("wb-row")
        for menu in self.menus.values():
            panel.on(menu, lambda: read_file(self._path, **self.selected_options))

    @property
    def selected_options(self) -> dict[str, Any]:
        return {name: menu.value for name, menu in self.menus.items() if menu.value != ""}

    def show(self, path: Path | None, report: ReadReport, options: Mapping[str, Any]) -> None:
        """Display the menus that apply to a file that was read with `options`."""
        used_values = {name: getattr(report, name) for name in self.menus}
        self._fill_menus(path, report.sheets, options, used_values)
        for name, menu in self.menus.items():
            set_visible(menu, used_values[name] is not None or name in options)

    def show_unread(self, path: Path, sheets: Sequence[str], options: Mapping[str, Any]) -> None:
        """Display every menu that may help with a file that `options` could not read."""
        self._fill_menus(path, sheets, options, {})
        names = ("sheet", "header") if sheets else ("header", "separator", "encoding")
        for name, menu in self.menus.items():
            set_visible(menu, name in names or name in options)

    def _fill_menus(
        self,
        path: Path | None,
        sheets: Sequence[str],
        options: Mapping[str, Any],
        used_values: Mapping[str, Any],
    ) -> None:
        self._path = path
        values_by_menu: dict[str, Mapping[str, Any]] = {
            "sheet": {name: name for name in sheets},
            "header": HEADERS,
            "separator": SEPARATORS,
            "encoding": {name: name for name in ENCODINGS},
        }
        for name, menu in self.menus.items():
            values, value = values_by_menu[name], options.get(name, used_values.get(name))
            label = next((label for label in values if values[label] == value), str(value))
            is_detected = name not in options and value is not None
            chosen = {label: value} if name in options else {}
            menu.options = [
                (f"{label} (found)" if is_detected else "Automatic", ""),
                *{**values, **chosen}.items(),
            ]
            menu.value = options.get(name, "")


class ReadNotice(Notice):
    """The warnings of a read, such as rejected lines and unread sheets, with their remedies.

    The buttons call `set_option(option, value)` and `show_lines()`.
    """

    def __init__(
        self,
        panel: Panel,
        set_option: Callable[[str, Any], object],
        show_lines: Callable[[], object],
    ) -> None:
        super().__init__(panel)
        self._set_option, self._show_lines = set_option, show_lines

    def show_report(self, report: ReadReport, *, can_read_again: bool = True) -> None:
        warnings = [item for item in report.diagnostics if item.severity == "warning"]
        actions = {"Show the lines": self._show_lines} if report.rejected or report.mended else {}
        for remedy in (item.remedy for item in warnings if item.remedy and can_read_again):
            if remedy.option == "sheet":
                sheets = [name for name in report.sheets if name != report.sheet]
                actions |= {
                    f"Read “{escape_label(name)}”": partial(self._set_option, "sheet", name)
                    for name in sheets[:MAX_SHEET_BUTTONS]
                }
            elif remedy.value is not None:
                actions["Read it that way"] = partial(self._set_option, remedy.option, remedy.value)
        self.show(" ".join(map(self._panel.format_diagnostic, warnings)), "warn", actions)
