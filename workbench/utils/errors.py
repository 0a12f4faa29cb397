"""The exception and the warning that report invalid input."""

import os
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from workbench.utils.diagnostics import Diagnostic, Remedy

# A database URL that was passed for a path is quoted in the error about that path.
_URL_PASSWORD = re.compile(r"(postgres[\w+]*:[/\\]+[^\s:/@]*):\S*@")

_PACKAGE_PREFIX = f"{Path(__file__).parents[1]}{os.sep}"


class WorkbenchError(ValueError):
    """The input or a setting is invalid.

    The parameters are the fields of `diagnostic`, from which the command line and the widgets word
    the remedy. `str(error)` words it for Python.
    """

    def __init__(
        self,
        message: str,
        *,
        code: str = "invalid_input",
        column: str | None = None,
        remedy: Remedy | None = None,
    ) -> None:
        message = _URL_PASSWORD.sub(r"\1@", message)
        self.diagnostic = Diagnostic(code, message, "error", column, remedy)
        super().__init__(str(self.diagnostic))


class WorkbenchWarning(UserWarning):
    """The result is complete, but may not be what the user intended. Wraps a `Diagnostic`."""

    def __init__(self, diagnostic: Diagnostic | str) -> None:
        if isinstance(diagnostic, str):
            diagnostic = Diagnostic("warning", diagnostic, "warning")
        self.diagnostic = diagnostic
        super().__init__(str(diagnostic))


def issue_warnings(diagnostics: Iterable[Diagnostic]) -> None:
    """Issue a `WorkbenchWarning` for each of `diagnostics`, attributed to the package's caller."""
    for diagnostic in diagnostics:
        warnings.warn(WorkbenchWarning(diagnostic), skip_file_prefixes=(_PACKAGE_PREFIX,))
