"""File upload in acknowledged chunks, since Jupyter drops messages over 10 MiB."""

import hashlib
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets as t

from workbench.utils.errors import WorkbenchError
from workbench.widgets.components import assets
from workbench.widgets.components.panel import Panel
from workbench.workspace.inputs.directory import INPUT_SUFFIXES

MAX_UPLOAD_BYTES = 4 << 30


class ChunkedUpload(anywidget.AnyWidget):
    """A drop zone and file input. Saves under `directory` and calls `on_file` with the path."""

    _esm = assets.read_script("upload")

    accept = t.Unicode(",".join(INPUT_SUFFIXES)).tag(sync=True)
    compact = t.Bool().tag(sync=True)

    def __init__(
        self,
        panel: Panel,
        directory: Path,
        on_file: Callable[[Path], object],
        compact: bool = False,
    ) -> None:
        super().__init__(compact=compact)
        self._directory, self._on_file = directory, on_file
        self._partial_path: Path | None = None
        receive = panel.wrap_handler(self._receive_message)
        self.on_msg(lambda _, message, buffers: receive(message, buffers))

    def _receive_message(self, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if message["event"] == "cancel":
            self._discard_upload()
            return
        try:
            path = self._append_chunk(message, b"".join(buffers))
        except Exception:
            self._discard_upload()
            self.send({"accepted": False})
            raise
        self.send({"accepted": True})
        if path:
            self._on_file(path)

    def _append_chunk(self, message: dict[str, Any], chunk: bytes) -> Path | None:
        """Append `chunk`. Return the path of the complete file after the last chunk, else None."""
        if message["size"] > MAX_UPLOAD_BYTES:
            raise WorkbenchError("Uploads end at 4 GB. Put the file in the app's folder instead.")
        if message["start"] == 0:
            self._discard_upload()
            self._directory.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(
                dir=self._directory, prefix=".", delete=False
            ) as temporary_file:
                self._partial_path, self._digest = Path(temporary_file.name), hashlib.sha256()
        if not self._partial_path or self._partial_path.stat().st_size != message["start"]:
            raise WorkbenchError("Part of the upload was lost. Choose the file again.")
        with self._partial_path.open("ab") as file:
            file.write(chunk)
        self._digest.update(chunk)
        if message["start"] + len(chunk) < message["size"]:
            return None
        # A directory per content hash keeps a file from replacing another of the same name.
        path = self._directory / self._digest.hexdigest()[:12] / sanitize_file_name(message["name"])
        path.parent.mkdir(exist_ok=True)
        if path.exists():  # Keep its modification time, so the workspace need not read it again.
            self._discard_upload()
            return path
        return self._partial_path.replace(path)

    def _discard_upload(self) -> None:
        if self._partial_path:
            self._partial_path.unlink(missing_ok=True)
        self._partial_path = None


def sanitize_file_name(name: str) -> str:
    """Return `name` as a single path component that is valid on every platform."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[-80:].strip(". ") or "table"
