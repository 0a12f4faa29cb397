"""The evidence that role inference uses: statistics, dependencies and column positions."""

from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

from workbench.schema.column_statistics import ColumnStatistics
from workbench.schema.dependencies import RowSample

ColumnRoles = dict[Hashable, str]

PERSON_ROLES = frozenset({"given_name", "surname", "person"})
NAME_ROLES = PERSON_ROLES | {"organization"}
MIN_FILL_RATIO = 0.5  # A column filled less, relative to another, is sparse.


class InferenceContext(NamedTuple):
    """`positions` only breaks the ties that `statistics` and `sample` leave."""

    statistics: Mapping[Hashable, ColumnStatistics]
    sample: RowSample
    positions: Mapping[Hashable, int]

    def are_adjacent(self, left: Hashable, right: Hashable) -> bool:
        return abs(self.positions[left] - self.positions[right]) == 1


def select_columns(roles: Mapping[Hashable, str], selected: Collection[str]) -> list[Hashable]:
    """Return the columns whose role is in `selected`, in the order of `roles`."""
    return [name for name, role in roles.items() if role in selected]
