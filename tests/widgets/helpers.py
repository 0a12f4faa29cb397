"""Helpers that observe a panel as its user does."""

from io import BytesIO
from pathlib import Path
from unittest.mock import patch

import pandas as pd

from workbench.workspace import jobs


def run_copied_code(panel):
    """Return the variables that "Copy as Python" defines when it runs without any others."""
    namespace = {}
    exec(panel.code, namespace)
    return namespace


def capture_download(panel, start_download):
    """Return the name and the content of the file that `start_download()` sends to the browser."""
    with patch.object(panel.header, "send") as send:
        start_download()
        jobs.wait()
    assert not panel.error
    *chunks, save = send.call_args_list
    return save.args[0]["name"], b"".join(chunk.args[1][0] for chunk in chunks)


def download_sheets(panel, controls):
    """Return the file's stem and its sheets, as text, after a download in the Excel format."""
    controls.format.value = "xlsx"
    name, content = capture_download(panel, controls.button.click)
    return Path(name).stem, pd.read_excel(BytesIO(content), None, dtype="str", engine="openpyxl")
