"""Validated index configuration, and memory limits."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

from workbench.blocking.directive import Directive, DirectivesLike, parse_directives
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_bytes
from workbench.utils.validation import coerce_integer

DEFAULT_MEMORY_FRACTION = 0.7  # Of the available memory.


class ResourceLimitError(WorkbenchError):
    """An operation would exceed a limit on memory or running time."""

    def __init__(
        self, message: str, required_bytes: float = 0, *, remedy: Remedy | None = None
    ) -> None:
        super().__init__(message, code="resource_limit", remedy=remedy)
        self.required_bytes = required_bytes


@dataclass(frozen=True)
class IndexConfig:
    """Directives resolved against a table's columns, and their shared options."""

    directives: tuple[Directive, ...]
    max_edit_distance: int = 1
    fold: bool = True
    min_groups: int = 1

    @classmethod
    def from_arguments(
        cls,
        columns: Iterable[Hashable],
        directive: DirectivesLike,
        max_edit_distance: int = 1,
        fold: bool = True,
        min_groups: int = 1,
    ) -> IndexConfig:
        """Validate the arguments of `build_index`, and resolve `directive` against `columns`."""
        return cls(
            tuple(
                parsed_directive.spelled_as(columns)
                for parsed_directive in parse_directives(directive)
            ),
            coerce_integer(max_edit_distance, "max_edit_distance", 0),
            bool(fold),
            coerce_integer(min_groups, "min_groups", 1),
        )

    @cached_property
    def column_names(self) -> list[str]:
        """The columns that any directive names, in order of first appearance."""
        return list(
            dict.fromkeys(
                name for parsed_directive in self.directives for name in parsed_directive.depths
            )
        )


def get_memory_budget(max_memory: float | None) -> float:
    """Return `max_memory` in bytes, or by default a fraction of the available memory."""
    if max_memory is None:
        import psutil

        return DEFAULT_MEMORY_FRACTION * psutil.virtual_memory().available
    if not isinstance(max_memory, Real) or not max_memory > 0:
        raise WorkbenchError(
            f"max_memory must be a number of bytes, as in 4e9, not {max_memory!r}."
        )
    return float(max_memory)


def require_memory(
    required_bytes: float, budget: float, operation: str, advice: str, remedy: Remedy | None = None
) -> None:
    """Raise `ResourceLimitError` for `operation` if `required_bytes` exceeds `budget`."""
    if required_bytes > budget:
        raise ResourceLimitError(
            f"{operation} needs about {format_bytes(required_bytes)}, and the limit is "
            f"{format_bytes(budget)}. {advice}",
            required_bytes,
            remedy=remedy,
        )
