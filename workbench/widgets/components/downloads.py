"""The download controls of every table: a format menu and a button."""

from collections.abc import Callable
from functools import partial

import ipywidgets as w

from workbench.widgets.components.controls import ButtonVariant, add_css_classes, create_button
from workbench.widgets.components.database_forms import DatabaseWriter
from workbench.widgets.components.panel import Panel

SERVER_FORMAT = "postgresql"  # Opens a `DatabaseWriter` instead of downloading.
DATABASE_FORMATS = {"SQLite": "sqlite", "DuckDB": "duckdb", "PostgreSQL": SERVER_FORMAT}
EXPORT_FORMATS = {"Excel": "xlsx", "CSV": "csv", "Parquet": "parquet"} | DATABASE_FORMATS

# The file name without its suffix, and a function that is called as `write(path, exact=False)`.
type Export = tuple[str, Callable[..., object]]


class DownloadControls(w.Box):
    """Downloads `get_export()`, which is called after the pending jobs of `panel` have ended."""

    def __init__(
        self,
        panel: Panel,
        label: str,
        get_export: Callable[[], Export],
        variant: ButtonVariant = "plain",
        suffix: str = "xlsx",
    ) -> None:
        self._panel, self._get_export = panel, get_export
        self.format = w.Dropdown(description="Format", options=EXPORT_FORMATS, value=suffix)
        self.button = create_button(label, variant)
        self.database_writer = DatabaseWriter(panel)
        super().__init__([self.button, self.format, self.database_writer])
        add_css_classes(self, "wb-download")
        panel.on(self.button, lambda: panel.run_when_idle(label, self._start_download))

    def _start_download(self) -> None:
        stem, write = self._get_export()
        if self.format.value == SERVER_FORMAT:
            self.database_writer.open_dialog(stem, write)
            return
        panel, name = self._panel, f"{stem}.{self.format.value}"
        write_unescaped = partial(write, exact=True)
        panel.offer_remedy(
            "exact",
            {
                "Download as Excel": lambda _: panel.download(f"{stem}.xlsx", write),
                "Download unescaped": lambda _: panel.download(name, write_unescaped),
            },
        )
        panel.download(name, write)
