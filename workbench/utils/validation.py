"""Validation of user-supplied arguments."""

from collections.abc import Hashable, Iterable
from numbers import Integral
from typing import Any

from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion


def find_column(name: Hashable, columns: Iterable[Hashable], argument: str = "column") -> Hashable:
    """Return the label in `columns` equal to `name`, or else equal to it ignoring case."""
    labels = list(columns)
    matches = [label for label in labels if label == name] or [
        label for label in labels if str(label).casefold() == str(name).casefold()
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise WorkbenchError(
            f"{argument}: {name!r} could be any of the columns {matches}. Rename them or use the "
            "exact spelling."
        )
    raise WorkbenchError(
        f"{argument}: there is no column {name!r}. {format_suggestion(name, labels)}"
    )


def normalize_columns(names: Any) -> tuple[Hashable, ...]:
    """Return `names`, which is None, one column name or an iterable of them, without repeats."""
    if names is None:
        return ()
    is_single = isinstance(names, str) or not isinstance(names, Iterable)
    labels = [names] if is_single else list(names)
    for label in labels:
        if not isinstance(label, Hashable):
            raise WorkbenchError(f"Expected the name of a column, got {label!r}.")
    return tuple(dict.fromkeys(labels))


def coerce_integer(value: object, argument: str, minimum: int) -> int:
    """Return `value` as an int, clamped to at least `minimum`. Errors name `argument`."""
    if isinstance(value, Integral) or (isinstance(value, float) and value.is_integer()):
        return max(int(value), minimum)
    raise WorkbenchError(f"{argument} must be a whole number, not {value!r}.")
