"""The content of a download: one written file, or a zip archive of several."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from workbench.io.manifest import MANIFEST_SUFFIX
from workbench.io.write import suppress_note_warnings
from workbench.utils.diagnostics import Diagnostic


def write_download(
    name: str, write_file: Callable[[Path], object]
) -> tuple[str, bytes, list[Diagnostic]]:
    """Return the name and content of the file that `write_file` writes, and its diagnostics."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        output_directory = Path(temporary_directory, "files")
        output_directory.mkdir()
        with suppress_note_warnings():
            diagnostics = getattr(write_file(output_directory / Path(name).name), "diagnostics", [])
        for manifest_path in output_directory.rglob(f"*{MANIFEST_SUFFIX}"):
            manifest_path.unlink()
        files = list(output_directory.iterdir())
        if len(files) == 1 and files[0].is_file():
            return files[0].name, files[0].read_bytes(), diagnostics
        archive = shutil.make_archive(str(output_directory), "zip", output_directory)
        return f"{Path(name).stem}.zip", Path(archive).read_bytes(), diagnostics
