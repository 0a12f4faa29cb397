"""Columns derived for comparison: joins, date components, and birth years from ages."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.schema.anchor_pairs import AnchorPairs, TableProfile, TextColumns
from workbench.schema.column_agreement import parse_numbers
from workbench.schema.column_statistics import sample_distinct_values
from workbench.standardize.text import normalize_words
from workbench.standardize.text_conversion import TEXT_TYPE

JOIN_SEPARATOR = " + "
DATE_COMPONENTS = ("year", "month", "day")
BIRTH_YEAR = "birth year"  # The year of a date, minus the age at that date.
PERSON_PARTS = ("given_name", "middle_name", "surname", "suffix")

_ISO_DATE_PATTERN = r"^(?P<year>\d{4})(?:-(?P<month>\d\d)(?:-(?P<day>\d\d))?)?$"
_MAX_PART_SEARCH_PAIRS = 150
_SCREENING_COUNT = 12
_MAX_WHOLE_COLUMNS = 20
_AGE_RANGE = 0, 120
_YEAR_RANGE = 1000, 2200
_MAX_BIRTH_YEAR_SOURCES = 20
_MIN_PART_PAIR_COUNT = 3
_MIN_PART_CONTAINMENT = 0.5  # Above chance.
_MIN_JOINED_COVERAGE = 0.6  # Of the characters of the whole.
_MIN_SUBSTRING_BYTES = 3  # A shorter part must be a whole word.


class ColumnSource(NamedTuple):
    """One column, the join of several `columns`, or their `component`.

    A component is one of `DATE_COMPONENTS` of a date, or `BIRTH_YEAR` of a date and an age.
    """

    columns: tuple[Hashable, ...]
    component: str | None = None

    @property
    def is_plain(self) -> bool:
        return len(self.columns) == 1 and self.component is None

    @property
    def label(self) -> Hashable:
        """The column's name, or a name such as `first + last` or `born (year)`."""
        if self.is_plain:
            return self.columns[0]
        names = JOIN_SEPARATOR.join(map(str, self.columns))
        return f"{names} ({self.component})" if self.component else names

    @property
    def role(self) -> str | None:
        """The role that the `component` implies."""
        return "year" if self.component == BIRTH_YEAR else self.component

    @property
    def inputs(self) -> set[tuple[Hashable, str]]:
        """What the source reads. Two sources with a common input would count it twice."""
        components = [self.component] if self.component in DATE_COMPONENTS else DATE_COMPONENTS
        return {(name, component) for name in self.columns for component in components}


def parse_source_label(label: Hashable, names: Collection[Hashable]) -> ColumnSource | None:
    """Return the source with this `label` among the columns `names`, or None if there is none."""
    if label in names:
        return ColumnSource((label,))
    by_text = {str(name): name for name in names}
    text, component = str(label), None
    if match := re.fullmatch(rf"(.*) \(({'|'.join(DATE_COMPONENTS)}|{BIRTH_YEAR})\)", text):
        text, component = match.groups()
    parts = [text] if component in DATE_COMPONENTS else text.split(JOIN_SEPARATOR)
    if not set(parts) <= by_text.keys() or (component == BIRTH_YEAR and len(parts) != 2):
        return None
    return ColumnSource(tuple(by_text[part] for part in parts), component)


def extract_date_component(iso_dates: pa.Array, component: str) -> pa.Array:
    """Return the `component` of each of `iso_dates`, or "" if it has none."""
    components = pc.extract_regex(iso_dates, _ISO_DATE_PATTERN)
    return pc.struct_field(components, component).cast(TEXT_TYPE).fill_null("")


def compute_birth_years(iso_dates: pa.Array, ages: pa.Array) -> pa.Array:
    """Return each date's year minus the age, or "" if either is missing."""
    years = parse_numbers(extract_date_component(iso_dates, "year")) - np.floor(parse_numbers(ages))
    return pa.array(years, from_pandas=True).cast(pa.int64()).cast(TEXT_TYPE).fill_null("")


def propose_date_sources(table: TableProfile, other: TableProfile) -> Iterator[ColumnSource]:
    """Yield the date components and birth years of `table` that `other` may have columns for."""
    dates = [name for name, column in table.items() if column.is_date]
    ages = [name for name, column in table.items() if column.holds_integers(*_AGE_RANGE)]
    if any(column.is_guessable for column in other.values()):
        yield from (ColumnSource((name,), part) for name in dates for part in DATE_COMPONENTS)
    if any(column.holds_integers(*_YEAR_RANGE) for column in other.values()):
        years = [name for name, column in table.items() if column.holds_integers(*_YEAR_RANGE)]
        combinations = sorted(product(dates + years, ages), key=str)[:_MAX_BIRTH_YEAR_SOURCES]
        yield from (ColumnSource(columns, BIRTH_YEAR) for columns in combinations)


def derive_anchor_texts(source: ColumnSource, texts: TextColumns, role: str | None) -> pa.Array:
    """Return the cells of `source`, given the normalized `texts` of its table."""
    parts = [texts[name] for name in source.columns]
    if source.component == BIRTH_YEAR:
        return compute_birth_years(*parts)
    if source.component:
        return extract_date_component(parts[0], source.component)
    if source.is_plain:
        return parts[0]
    if role == "date":
        parts = [pc.utf8_lpad(part, 2, "0") for part in parts]
    return pc.binary_join_element_wise(*parts, pa.scalar(" ", TEXT_TYPE))


def propose_joins_by_role(table: TableProfile, other: TableProfile) -> dict[ColumnSource, str]:
    """Return the parts of a name, address or date that `other` has whole, with the joined role."""

    def list_columns(*roles: str) -> tuple[Hashable, ...]:
        return tuple(name for role in roles for name in table if table[name].role == role)

    roles, other_roles = ({column.role for column in side.values()} for side in (table, other))
    joins = {}
    if set(DATE_COMPONENTS) <= roles and not set(DATE_COMPONENTS) <= other_roles:
        joins[tuple(list_columns(role)[0] for role in DATE_COMPONENTS)] = "date"
    if "address" in roles:
        street = {*list_columns("address")[:1], *list_columns("street_type")}
        names = (
            *list_columns("house_number")[:1],
            *(name for name in table if name in street),
            *list_columns("unit")[:1],
        )
        if _has_one_line_addresses(other):
            names += list_columns("place", "postcode")
        if not {table[name].role for name in names} <= other_roles:
            joins[names] = "address"
    if "person" in other_roles - roles and not {"given_name", "surname"} & other_roles:
        joins[list_columns(*PERSON_PARTS)] = "person"
    return {ColumnSource(names): role for names, role in joins.items() if len(names) > 1}


def _has_one_line_addresses(table: TableProfile) -> bool:
    lines = [column for column in table.values() if column.role == "address"]
    if len(lines) != 1 or any(column.role in ("place", "postcode") for column in table.values()):
        return False
    values = sample_distinct_values(lines[0].encoded.values)
    return (pc.mean(pc.match_substring_regex(values, r"\d.*,.*\pL")).as_py() or 0) > 0.5


def propose_joins_by_content(
    table: TableProfile, other: TableProfile, anchors: AnchorPairs
) -> Iterator[tuple[ColumnSource, Hashable]]:
    """Yield columns of `table` that together make up a column of `other`, and that column."""
    texts, other_texts = {name: anchors.left[name] for name in table}, anchors.right
    if len(texts) < 2:
        return
    words = {name: normalize_words(column) for name, column in texts.items()}
    wholes = {
        name: column
        for name, column in other_texts.items()
        if pc.any(pc.match_substring_regex(column, r"\pL")).as_py()
    }
    sizes = {name: pc.sum(pc.binary_length(column)).as_py() for name, column in wholes.items()}
    for name in sorted(wholes, key=lambda name: (-sizes[name], str(name)))[:_MAX_WHOLE_COLUMNS]:
        rows = np.flatnonzero(pc.not_equal(wholes[name], ""))[:_MAX_PART_SEARCH_PAIRS]
        whole = wholes[name].take(rows)
        cells = {part_name: column.take(rows).to_pylist() for part_name, column in words.items()}
        parts = _find_parts(normalize_words(whole).to_pylist(), cells)
        is_person = other[name].role == "person" or any(
            table[p].role in PERSON_PARTS for p in parts
        )
        if len(parts) > 1 and is_person:
            # Joined parts have no comma, so their order is that of `Given Surname`.
            whole = pc.replace_substring_regex(whole, r"^([^,]+),([^,]{4,})", r"\2 \1")
            parts = _find_parts(normalize_words(whole).to_pylist(), cells)
        if len(parts) > 1:
            yield ColumnSource(parts), name


def _locate_part(part: str, whole: str) -> int:
    """Return the index of `part` in `whole`, or -1."""
    index = f" {whole} ".find(f" {part} ")
    return whole.find(part) if index < 0 and len(part.encode()) >= _MIN_SUBSTRING_BYTES else index


def _find_parts(wholes: list[str], columns: Mapping[Hashable, list[str]]) -> tuple[Hashable, ...]:
    """Return the `columns` that cover disjoint spans of the aligned `wholes`, in span order."""
    remainders = list(wholes)
    spans: dict[Hashable, dict[int, int]] = {}

    def locate_column(name: Hashable) -> dict[int, int]:
        """Return the part's index in each remainder that has it; none if that is by chance."""
        cells = [(row, part) for row, part in enumerate(columns[name]) if part]
        if all(_locate_part(part, remainders[row]) < 0 for row, part in cells[:_SCREENING_COUNT]):
            return {}
        indices = {row: i for row, part in cells if (i := _locate_part(part, remainders[row])) >= 0}
        if len(indices) < max(_MIN_PART_PAIR_COUNT, _MIN_PART_CONTAINMENT * len(cells)):
            return {}
        chance_count = sum(_locate_part(part, remainders[row - 1]) >= 0 for row, part in cells)
        is_part = len(indices) - chance_count > _MIN_PART_CONTAINMENT * (len(cells) - chance_count)
        return indices if is_part else {}

    sizes = {name: sum(len(columns[name][row]) for row in locate_column(name)) for name in columns}
    if sum(map(bool, sizes.values())) < 2:
        return ()
    for name in sorted(filter(sizes.get, columns), key=lambda name: (-sizes[name], str(name))):
        if indices := locate_column(name):
            spans[name] = indices
            for row, index in indices.items():
                text, length = remainders[row], len(columns[name][row])
                remainders[row] = text[:index] + " " * length + text[index + length :]
    total, uncovered = (len("".join(side).replace(" ", "")) for side in (wholes, remainders))
    if uncovered > (1 - _MIN_JOINED_COVERAGE) * total:
        return ()

    def count_predecessors(name: Hashable) -> int:
        return sum(
            sum(np.sign(index - other[row]) for row, index in spans[name].items() if row in other)
            > 0
            for other in spans.values()
        )

    return tuple(sorted(spans, key=count_predecessors))
