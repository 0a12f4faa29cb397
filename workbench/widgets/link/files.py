"""The two inputs of the Link step."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.widgets.components.notice import Notice
from workbench.widgets.components.panel import Panel
from workbench.widgets.load.step import LoadStep

LEFT_FILE_TAB, RIGHT_FILE_TAB = "First file", "Second file"


class LinkFiles:
    """A `LoadStep` for each side. The buttons of `notice` call `show_tab(name)`."""

    def __init__(
        self,
        panel: Panel,
        directory: str | os.PathLike[str] | None,
        show_tab: Callable[[str], object],
    ) -> None:
        self.load_steps = [LoadStep(folder=directory, roles=False, samples=False) for _ in range(2)]
        self.notice, self._show_tab = Notice(panel), show_tab
        for step in self.load_steps:
            step.header.title, step.header.subtitle, step.header.has_code = "", "", False

    @property
    def names(self) -> list[str]:
        """The name of each side's file."""
        attributes: list[Any] = [
            {} if step.table is None else step.table.attrs for step in self.load_steps
        ]
        return [Path(str(item.get("source", "your table"))).name for item in attributes]

    def open_inputs(self, sources: Sequence[Any], saved_files: Sequence[Any] | None) -> None:
        """Open each side's table or path, or else its entry of `serialize_files`."""
        for step, source, saved in zip(
            self.load_steps, sources, saved_files or [None, None], strict=True
        ):
            if isinstance(source, pd.DataFrame):
                step.set_table(source, {})
            elif isinstance(source, str | os.PathLike):
                step.read_file(Path(source).resolve())
            elif saved:
                step.read_file(step.picker.directory.resolve(saved["path"]), **saved["options"])

    def serialize_files(self) -> list[Any]:
        """Return the path and read options of each side, or None for a table in memory."""
        return [
            step.path and {"path": str(step.path), "options": step.options}
            for step in self.load_steps
        ]

    def show_read_warnings(self) -> None:
        """Repeat each side's warnings, since its own tab closes once the file is open."""
        sides = zip((LEFT_FILE_TAB, RIGHT_FILE_TAB), self.names, self.load_steps, strict=True)
        warnings = {
            tab: f"{name}: {step.notice.text}" for tab, name, step in sides if step.notice.text
        }
        actions = {f"See the {tab.lower()}": partial(self._show_tab, tab) for tab in warnings}
        self.notice.show(" ".join(warnings.values()), "warn", actions)
