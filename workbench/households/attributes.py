"""The standardised address, surname and phone numbers of each row."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.households.columns import HouseholdColumns, is_continuation_line
from workbench.records.fields import StandardizedColumn
from workbench.records.table import RecordTable
from workbench.records.values import join_columns, standardize_values
from workbench.schema.column_statistics import sample_distinct_values
from workbench.schema.headers import is_area_header, is_state_header
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.people import is_surname_first
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.survivorship.value_scores import UNIT_PATTERN
from workbench.utils.progress import map_parallel

_NO_ADDRESS_PATTERN = (
    r"(?i)^\W*(?:homeless|no fixed (?:abode|address)|nfa|general delivery|poste restante|"
    r"anonymous|deceased|gone away|returned mail|"
    r"(?:address )?(?:unknown|withheld)|same as above)\W*$"
)
# Offices and institutions. A street may be named after one, as in `12 Hospital Road`.
_INSTITUTION_PATTERN = (
    r"(?i)\b(?:suite|ste|dept|department|office|c/o|attn|pmb|"
    r"(?:care|nursing|retirement|residential|rest) (?:home|center|centre|village)|assisted living|"
    r"dorm|dormitory|hostel|shelter|\w*(?:alten|pflege|senioren|wohn)heim|ehpad)\b"
)
_FAMILY_WORDS_PATTERN = r"(?i)^\s*the\s+|\s+(?:family|household)\s*$"


class RowAttributes(NamedTuple):
    """Each attribute has a code per row; -1 if it is missing."""

    number: np.ndarray
    unit: np.ndarray
    direction: np.ndarray
    suffix: np.ndarray
    street: EncodedColumn
    postcode: EncodedColumn
    town: EncodedColumn
    region: np.ndarray
    is_institution: np.ndarray
    surname: EncodedColumn
    phones: list[np.ndarray]  # One per column, with codes in common.


def read_attributes(
    table: pd.DataFrame, columns: HouseholdColumns, records: RecordTable | None
) -> RowAttributes:
    """Standardise the `columns` of `table` as the matcher does."""
    places = [name for name, role in columns.address.items() if role == "place"]
    towns = [name for name in places if not (is_state_header(name) or is_area_header(name))]
    regions = [name for name in places if is_state_header(name)]
    postcodes = [name for name, role in columns.address.items() if role == "postcode"]
    readers: list[Callable[[], Any]] = [
        lambda: _read_address(table, columns.address, records),
        lambda: _read_part(table, postcodes, "postcode", "postcode"),
        lambda: _read_part(table, towns, "place", "place"),
        lambda: _read_part(table, regions, "place", "region"),
        lambda: _read_surnames(table, columns.name),
        lambda: _read_phones(table, columns.phones, records),
    ]
    results = map_parallel("Reading addresses", lambda read: read(), readers)
    (parts, is_institution), postcode, town, region, surname, phones = results
    address = parts["address"]
    street = EncodedColumn(address.codes, address.values.text)
    number, unit, direction, suffix = (
        street.broadcast_to_rows(np.where(hashes == 0, -1, pd.factorize(hashes)[0]), -1)
        for hashes in address.values.features.T[:4]
    )
    return RowAttributes(
        number,
        unit,
        direction,
        suffix,
        _to_sorted_column(street, street.values),
        _coalesce(postcode, parts.get("postcode")).map_values(
            lambda values: pc.ascii_ltrim(values, "0")  # Spreadsheets drop leading zeros.
        ),
        _coalesce(town, parts.get("place")),
        region.codes,
        is_institution,
        surname,
        phones,
    )


def _get_compared_parts(
    records: RecordTable | None, names: list[Hashable], role: str
) -> dict[str, StandardizedColumn]:
    """Return the parts, by row, into which the matcher standardised the one column `names`."""
    if records is None or len(names) > 1:
        return {}
    return {
        field.part: column._replace(codes=column.codes[records.row_to_record])
        for field, column in zip(records.schema.fields, records.columns, strict=True)
        if field.source.role == role and list(field.source.columns) == names
    }


def _read_address(
    table: pd.DataFrame, roles: dict[Hashable, str], records: RecordTable | None
) -> tuple[dict[str, StandardizedColumn], np.ndarray]:
    """Return the parts of the street address, and a mask of the rows at an institution."""
    names = [name for name, role in roles.items() if role not in ("place", "postcode")]
    parts = _get_compared_parts(records, names, "address")
    if "address" in parts:
        lines = dictionary_encode(table[names[0]])
    else:
        lines = _join_address_lines(table, roles)
        parts = {
            part: StandardizedColumn(lines.codes, values)
            for part, values in standardize_values(lines.values, "address").items()
        }
    is_missing, is_institution = (
        lines.broadcast_to_rows(np.asarray(pc.match_substring_regex(lines.values, pattern)), False)
        for pattern in (_NO_ADDRESS_PATTERN, _INSTITUTION_PATTERN)
    )
    parts["address"] = parts["address"]._replace(
        codes=np.where(is_missing, -1, parts["address"].codes)
    )
    return parts, is_institution


def _encode_column(column: pd.Series | pa.Array, role: str) -> EncodedColumn:
    """Encode `column`, with blanks and the placeholders of `role` as missing values."""
    return dictionary_encode(column).map_values(
        lambda values: pc.if_else(
            is_placeholder(values, kind=role), "", pc.utf8_trim_whitespace(values)
        )
    )


def _build_missing_column(row_count: int) -> EncodedColumn:
    return EncodedColumn(np.full(row_count, -1, np.int32), pa.array([], TEXT_TYPE))


def _to_sorted_column(raw: EncodedColumn, texts: pa.Array) -> EncodedColumn:
    """Return `raw` with `texts` as its values, and with codes that do not depend on row order."""
    column = raw.map_values(lambda _: texts)
    ranks = pc.rank(column.values).to_numpy().astype(np.int32) - 1
    return EncodedColumn(column.broadcast_to_rows(ranks, -1), column.values.sort())


def _read_part(table: pd.DataFrame, names: list[Hashable], role: str, part: str) -> EncodedColumn:
    if not names:
        return _build_missing_column(len(table))
    raw = _encode_column(table[names[0]], role)
    return _to_sorted_column(raw, standardize_values(raw.values, role)[part].text)


def _coalesce(column: EncodedColumn, parsed: StandardizedColumn | None) -> EncodedColumn:
    """Fill the missing values of `column` with those `parsed` from the street address."""
    if parsed is None:
        return column
    fallback = EncodedColumn(parsed.codes, parsed.values.text)
    merged = dictionary_encode(pc.coalesce(column.decode_rows(), fallback.decode_rows()))
    return _to_sorted_column(merged, merged.values)


def _join_address_lines(table: pd.DataFrame, roles: dict[Hashable, str]) -> EncodedColumn:
    def read_role(role: str) -> list[EncodedColumn]:
        return [_encode_column(table[name], "address") for name in roles if roles[name] == role]

    def keep_locating_lines(values: pa.Array) -> pa.Array:
        """Blank a further line that only names a building or a district."""
        return pc.if_else(pc.match_substring_regex(values, rf"{UNIT_PATTERN}|\d|^.$"), values, "")

    street, *others = (name for name in roles if roles[name] == "address")
    first_line = _encode_column(table[street], "address")
    units = [
        _encode_column(table[name], "address").map_values(keep_locating_lines)
        for name in others
        if is_continuation_line(name)
    ] + read_role("unit")
    # `join_columns` reads a bare `4B` as a unit only after a house number and a street.
    numbers = read_role("house_number")[:1] or [_build_missing_column(len(table))] * bool(units)
    lines = join_columns([*numbers, first_line, *read_role("street_type"), *units], "address")
    is_missing = np.all([column.codes < 0 for column in (first_line, *units[:1])], axis=0)
    is_missing |= (first_line.codes < 0) & ("unit" in roles.values())
    return lines._replace(codes=np.where(is_missing, -1, lines.codes))


def _read_surnames(table: pd.DataFrame, roles: dict[Hashable, str]) -> EncodedColumn:
    if not roles:
        return _build_missing_column(len(table))
    name, role = list(roles.items())[-1]
    raw = _encode_column(table[name], role).map_values(
        lambda values: pc.replace_substring_regex(values, _FAMILY_WORDS_PATTERN, "")
    )
    is_reversed = role == "person" and is_surname_first(sample_distinct_values(raw.values))
    parts = standardize_values(raw.values, role, "surname_first" if is_reversed else None)
    return _to_sorted_column(raw, parts["name" if role == "organization" else "surname"].text)


def _read_phones(
    table: pd.DataFrame, names: list[Hashable], records: RecordTable | None
) -> list[np.ndarray]:
    if not names:
        return []
    if compared := _get_compared_parts(records, names, "phone").get("phone"):
        return [EncodedColumn(compared.codes, compared.values.text).map_values(lambda v: v).codes]
    raw = _encode_column(pd.concat([table[name] for name in names], ignore_index=True), "phone")
    numbers = raw.map_values(lambda values: standardize_values(values, "phone")["phone"].text)
    return np.split(numbers.codes, len(names))
