"""The options of household grouping, and the selection of the columns that it reads."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import pandas as pd

from workbench.schema import headers
from workbench.schema.value_overlap import ColumnProfile
from workbench.standardize.encoding import dictionary_encode
from workbench.survivorship.column_groups import ColumnGroup, find_column_groups
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column

AUTO = "auto"
DEFAULT_MAX_SURNAMES = 2
_DATE_SAMPLE_ROWS = 2000
_WORKPLACE_PATTERN = r"\b(?:work|business|office|company|employer|previous|former|old|prior)\b"


@dataclass(frozen=True)
class HouseholdOptions:
    """The keyword arguments of `Matches.households`, which documents them."""

    address: Hashable | None = None
    date: Hashable | None = AUTO
    max_surnames: int = DEFAULT_MAX_SURNAMES

    def __post_init__(self) -> None:
        if type(self.max_surnames) is not int or self.max_surnames < 1:
            raise WorkbenchError(
                f"max_surnames must be a positive integer, got {self.max_surnames!r}."
            )
        for name in "address", "date":
            if not isinstance(value := getattr(self, name), Hashable):
                raise WorkbenchError(f"{name} must be the name of one column, got {value!r}.")

    def to_dict(self) -> dict[str, Any]:
        """Return the options for TOML, which has no null: "" stands for None."""
        return {name: "" if value is None else value for name, value in asdict(self).items()}

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> HouseholdOptions:
        """Invert `to_dict`. A missing key has its default."""
        values: dict[str, Any] = {k: None if v == "" else v for k, v in document.items()}
        return cls(**values)


def parse_household_options(households: Any) -> HouseholdOptions | None:
    """Convert a `households` argument: a bool, or a mapping of `HouseholdOptions` fields."""
    if households is None or isinstance(households, bool):
        return HouseholdOptions() if households else None
    names = asdict(HouseholdOptions()).keys()
    if not isinstance(households, Mapping) or households.keys() - names:
        raise WorkbenchError(
            f"households must be a bool or a mapping with keys among {list(names)}, got "
            f"{households!r}."
        )
    return HouseholdOptions(**households)


class HouseholdColumns(NamedTuple):
    """The columns that decide who lives with whom."""

    address: dict[Hashable, str]  # The role of each component, the street line first.
    name: dict[Hashable, str]  # The role of each component, in reading order.
    phones: list[Hashable]
    date: Hashable | None  # The date of a row, which identifies the current address.


def select_household_columns(
    table: pd.DataFrame, roles: Mapping[Hashable, str], options: HouseholdOptions
) -> HouseholdColumns:
    """Select columns by their `roles` in matching. A column without one is judged by its header."""
    header_roles = {name: next(iter(headers.infer_header_roles(name)), None) for name in table}
    own_roles = {
        name: roles.get(name, header_roles[name])
        for name in sorted(table.columns, key=lambda name: name not in roles)
        if name in roles or not headers.is_second_party_header(name, is_name=False)
    }
    if options.date == AUTO:
        date = _find_date_column(table)
    else:
        date = None if options.date is None else find_column(options.date, table.columns, "date")
        if date is not None and not _holds_dates(table[date]):
            raise WorkbenchError(f"date: the column {date!r} does not hold dates.")
    return HouseholdColumns(
        _select_address(table, roles, options.address),
        _select_name(own_roles),
        [name for name, role in own_roles.items() if role == "phone"],
        date,
    )


def _select_address(
    table: pd.DataFrame, roles: Mapping[Hashable, str], street: Hashable | None
) -> dict[Hashable, str]:
    if street is not None:
        street = find_column(street, table.columns, "address")
        roles = {**roles, street: "address"}
    lines: list[tuple[Hashable, ColumnGroup]] = [
        (name, group)
        for group in find_column_groups(list(table.columns), roles)
        for name, role in group.roles.items()
        if role == "address" and street in (None, name)
    ]
    if not lines:
        raise WorkbenchError(
            "Households need a street address, and no column was recognised as one.",
            code="no_address_column",
            remedy=Remedy("Name the column", "address"),
        )

    def rank_line(line: tuple[Hashable, ColumnGroup]) -> tuple[bool, ...]:
        is_workplace = bool(re.search(_WORKPLACE_PATTERN, headers.normalize_header(line[0])))
        return is_workplace, is_continuation_line(line[0]), line[0] not in roles

    street, group = min(lines, key=rank_line)
    return {street: "address"} | group.roles


def is_continuation_line(header: Hashable) -> bool:
    """Return whether `header` names the second or a later line of an address."""
    return bool(re.search(r"(?:[2-4]|two)$", headers.normalize_header(header)))


def _select_name(roles: Mapping[Hashable, str | None]) -> dict[Hashable, str]:
    """Return the first full name in `roles`, or the given name and surname if that comes first."""
    for name, role in roles.items():
        if role == "surname":
            given_names = [name for name, role in roles.items() if role == "given_name"]
            return dict.fromkeys(given_names[:1], "given_name") | {name: "surname"}
        if role == "person":
            return {name: "person"}
    names = [name for role in ("name", "organization") for name in roles if roles[name] == role]
    return {name: "person" if roles[name] == "name" else "organization" for name in names[:1]}


def _holds_dates(column: pd.Series) -> bool:
    filled = column.dropna()
    sample = filled.iloc[:: len(filled) // _DATE_SAMPLE_ROWS + 1]
    return ColumnProfile(dictionary_encode(sample), None).is_date


def _find_date_column(table: pd.DataFrame) -> Hashable | None:
    """Return the column that dates a row's update or else its transaction, if there is one."""
    names = [
        name
        for name in table.columns
        if (headers.is_event_header(name) or headers.normalize_header(name) == "date")
        and not (headers.is_birth_header(name) or headers.is_end_date_header(str(name)))
        and _holds_dates(table[name])
    ]

    def rank_column(name: Hashable) -> tuple[bool, bool]:
        words = headers.normalize_header(name)
        return not re.search("updat|modif", words), bool(re.search("first|creat", words))

    return min(names, key=rank_column, default=None)
