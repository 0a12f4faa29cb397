"""Structured diagnostics. Each interface words a diagnostic's remedy in its own terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

type Severity = Literal["info", "warning", "error"]


class Remedy(NamedTuple):
    """A setting that resolves a diagnostic.

    Attributes
    ----------
    action : An imperative clause that names no argument, flag or control and has no final full
        stop, such as "Name the columns to match on".
    option : The name of the setting in the Python API, such as "fields".
    value : The value to set, or None if the user chooses it.
    """

    action: str
    option: str
    value: object = None


type RemedyFormatter = Callable[[Remedy], str]


def format_python_remedy(remedy: Remedy) -> str:
    """Return `remedy` as a sentence that names a keyword argument."""
    value = "" if remedy.value is None else repr(remedy.value)
    return f"{remedy.action} with {remedy.option}={value}."


@dataclass(frozen=True)
class Diagnostic:
    """An error, or a finding about a result.

    Attributes
    ----------
    code : A stable snake_case identifier of the condition, such as "no_comparable_columns".
    message : What was found, in complete sentences that name no argument, flag or control.
    severity : "error" if there is no result, "warning" if the result may be wrong, else "info".
    column : The column that the diagnostic concerns, if any.
    remedy : The setting that resolves the condition, if any.
    """

    code: str
    message: str
    severity: Severity = "info"
    column: str | None = None
    remedy: Remedy | None = None

    def format(self, format_remedy: RemedyFormatter = format_python_remedy) -> str:
        """Return the message, followed by the remedy as `format_remedy` words it."""
        return f"{self.message} {format_remedy(self.remedy)}" if self.remedy else self.message

    def __str__(self) -> str:
        return self.format()
