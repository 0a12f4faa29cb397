"""File selection by upload, from the root directory or from the built-in samples."""

import os
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

import ipywidgets as w
import pandas as pd

from workbench.io.databases.location import find_database
from workbench.utils.formatting import format_bytes
from workbench.widgets.components import cells, markup
from workbench.widgets.components.controls import (
    HtmlText,
    add_css_classes,
    create_button,
    create_card,
    create_columns,
    create_row,
    create_stack,
)
from workbench.widgets.components.database_forms import DatabaseReader
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.load.upload import ChunkedUpload
from workbench.workspace.inputs.directory import RootDirectory

SAMPLES = {"people": "People", "organizations": "Organisations", "buildings": "Buildings"}
SAMPLE_ROWS = 2000


class FilePicker(w.Box):
    """Calls `on_file` with the path of the selected file, which is always under `directory`."""

    def __init__(
        self,
        panel: Panel,
        directory: str | os.PathLike[str] | None,
        on_file: Callable[[Path], object],
        samples: bool = False,
    ) -> None:
        self.directory, self._panel, self._on_file = (
            RootDirectory.from_path(directory),
            panel,
            on_file,
        )
        self.upload = ChunkedUpload(panel, self.directory.uploads_directory, self._open_file)
        self.database_reader = DatabaseReader(panel, self.directory, on_file)
        self.files = PagedTable(
            panel,
            "Files",
            page_size=7,
            empty="No tables in this folder. Upload one.",
            on_cell=lambda path, _: self.select_path(path),
        )
        self._current_directory = HtmlText()
        sources = [self.upload, *([self._create_sample_card()] if samples else [])]
        super().__init__(
            [
                add_css_classes(
                    create_columns(
                        create_stack(*sources), create_card("", self._current_directory, self.files)
                    ),
                    "wb-even",
                ),
                self.database_reader,
            ]
        )
        self.add_class("wb-stack")
        self._list_directory(self.directory.root)

    def select_path(self, path: str | os.PathLike[str]) -> None:
        """Open the file or list the directory at `path`."""
        resolved_path = self.directory.resolve(path)
        if resolved_path.is_dir() and resolved_path.suffix != ".parquet":
            self._list_directory(resolved_path)
        else:
            self._open_file(resolved_path)

    def _open_file(self, path: Path) -> None:
        if database := find_database(path):
            self.database_reader.show_tables(database)
        else:
            self._on_file(path)

    def select_sample(self, name: str) -> None:
        """Write the built-in sample `name` to the samples directory and open it."""
        self._panel.run_job(
            "Making the sample", partial(ensure_sample_file, self.directory, name), self._on_file
        )

    def _create_sample_card(self) -> w.Box:
        buttons = {name: create_button(label) for name, label in SAMPLES.items()}
        for name, button in buttons.items():
            self._panel.on(button, partial(self.select_sample, name))
        hint = markup.render_hint(f"{SAMPLE_ROWS:,} invented rows, with the typos of a real list.")
        return create_card("Or try a sample", HtmlText(hint), create_row(*buttons.values()))

    def _list_directory(self, directory: Path) -> None:
        paths = self.directory.list_entries(directory)
        names = [path.name + "/" * path.is_dir() for path in paths]
        if directory != self.directory.root:
            paths, names = [directory.parent, *paths], ["← Back", *names]
        self._current_directory.show(
            markup.render_heading(
                f"In the folder {directory.relative_to(self.directory.root.parent)}"
            )
        )
        self.files.show(pd.DataFrame({"Name": names}, index=paths), _render_file_details)


def ensure_sample_file(root_directory: RootDirectory, name: str) -> Path:
    """Return the path of a built-in sample, written on first use."""
    from workbench import datasets
    from workbench.io.write import write_table

    path = root_directory.samples_directory / f"{name}.csv"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_table(getattr(datasets, name)(SAMPLE_ROWS), path, exact=True)
    return path


def _render_file_details(rows: pd.DataFrame) -> pd.DataFrame:
    file_stats = [path.stat() if path.is_file() else None for path in rows.index]
    return rows.assign(
        Size=[
            stat and cells.render_tinted(format_bytes(stat.st_size), "plain") for stat in file_stats
        ],
        Changed=[
            stat
            and cells.render_tinted(
                f"{datetime.fromtimestamp(stat.st_mtime):%Y-%m-%d %H:%M}", "plain"
            )
            for stat in file_stats
        ],
    )
