"""The root directory that confines the files a page may open."""

import os
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from workbench.io.databases.location import ENGINES_BY_SUFFIX
from workbench.utils.errors import WorkbenchError

INPUT_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".gz", ".json", ".jsonl", ".ndjson", ".parquet"),
    *(".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"),
    *ENGINES_BY_SUFFIX,
)
PROJECTS_DIRECTORY_NAME = "workbench-projects"
MAX_ENTRIES = 5000


@dataclass(frozen=True)
class RootDirectory:
    """A directory tree. Symbolic links that resolve outside `root` are excluded."""

    root: Path

    @classmethod
    def from_path(cls, path: str | os.PathLike[str] | None = None) -> RootDirectory:
        """Return the directory at `path`, or the working directory."""
        return cls(Path(path or ".").resolve())

    @property
    def projects_directory(self) -> Path:
        """The directory of the app's projects, uploads and samples."""
        return self.root / PROJECTS_DIRECTORY_NAME

    @property
    def uploads_directory(self) -> Path:
        return self.projects_directory / "uploads"

    @property
    def samples_directory(self) -> Path:
        return self.projects_directory / "samples"

    def resolve(self, path: str | os.PathLike[str]) -> Path:
        """Return the absolute form of `path`. Raise `WorkbenchError` if it is outside the root."""
        resolved_path = (self.root / path).resolve()
        if not resolved_path.is_relative_to(self.root):
            raise WorkbenchError(
                f"{path} is outside the folder that this page was started for. Upload it, or "
                "start the workbench in its folder."
            )
        return resolved_path

    def list_entries(self, subdirectory: str | os.PathLike[str] = "") -> list[Path]:
        """Return the directories, then the table files, in `subdirectory`, except hidden ones."""
        entries = [
            path
            for path in islice(self.resolve(subdirectory).iterdir(), MAX_ENTRIES)
            if not path.name.startswith((".", "~$", "__"))
            and path != self.projects_directory
            and (path.is_dir() or (path.suffix.lower() in INPUT_SUFFIXES and path.is_file()))
            and path.resolve().is_relative_to(self.root)
        ]
        return sorted(entries, key=lambda path: (path.is_file(), path.name.casefold()))
