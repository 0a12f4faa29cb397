"""Pairing of columns that hold the same attribute, but do not agree on matching rows.

Two ledgers list different payments to one supplier, so their amounts and dates give the pairing by
anchor pairs no evidence. These columns are paired by their headers and their type of value.
"""

from collections import Counter
from collections.abc import Callable, Hashable

import numpy as np

from workbench.schema import headers
from workbench.schema.anchor_pairs import TableProfile
from workbench.schema.column_mapping import compute_header_similarity, to_header_key
from workbench.schema.column_statistics import sample_distinct_values
from workbench.schema.context import NAME_ROLES
from workbench.schema.value_overlap import ColumnProfile
from workbench.standardize.amounts import parse_amounts

_MIN_AMOUNT_FRACTION = 0.7
_ONLINE_ROLES = ("email", "website")

# Returns a key that is equal for columns of one attribute, or None.
type _AttributeClassifier = Callable[[Hashable, ColumnProfile], Hashable]


def pair_equal_headers(left: TableProfile, right: TableProfile) -> dict[Hashable, Hashable]:
    """Map columns of `right` to those of `left` with the same informative header.

    A `name` that lists people in one table and organisations in the other is left unpaired.
    """
    names = _index_unique_keys({name: _normalize_header(name) for name in left})
    return {
        header: names[key]
        for key, header in _index_unique_keys({h: _normalize_header(h) for h in right}).items()
        if key in names
        and compute_header_similarity(header, header)
        and len({left[names[key]].role, right[header].role} & NAME_ROLES) < 2
    }


def _normalize_header(name: Hashable) -> str:
    return to_header_key(name).replace("_", "")


def pair_by_attribute(
    left: TableProfile, right: TableProfile, has_paired_amounts: bool = False
) -> dict[Hashable, Hashable]:
    """Map columns of `right` to columns of `left`. An attribute must occur once on each side.

    `has_paired_amounts` says that columns omitted from both tables show them to be ledgers.
    """
    pairs: dict[Hashable, Hashable] = {}

    def add_pairs(classify: _AttributeClassifier) -> None:
        left_names, right_names = (
            _index_unique_keys(
                {name: classify(name, table[name]) for name in table if name not in paired_names}
            )
            for table, paired_names in ((left, set(pairs.values())), (right, set(pairs)))
        )
        pairs.update(
            {name: left_names[key] for key, name in right_names.items() if key in left_names}
        )

    add_pairs(lambda name, _: str(name))
    add_pairs(lambda name, _: _normalize_header(name))
    add_pairs(_classify_attribute)
    if has_paired_amounts or any(is_amount_column(name, right[name]) for name in pairs):
        add_pairs(_classify_transaction_column)
    return pairs


def _index_unique_keys(keys: dict[Hashable, Hashable]) -> dict[Hashable, Hashable]:
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if key and counts[key] == 1}


def is_amount_column(name: Hashable, column: ColumnProfile) -> bool:
    """Return whether `column` holds the amounts of transactions."""
    if not headers.is_payment_header(name) or headers.is_code_header(str(name)) or column.is_date:
        return False
    is_number = ~np.isnan(parse_amounts(sample_distinct_values(column.encoded.values)).numbers)
    return bool(is_number.sum() >= _MIN_AMOUNT_FRACTION * len(is_number))


def _classify_attribute(name: Hashable, column: ColumnProfile) -> Hashable:
    if is_amount_column(name, column):
        return "amount"
    is_birth = headers.is_birth_header(name)
    if column.is_date:
        return "birth date" if is_birth else "record date" * headers.is_provenance_header(name)
    role = column.role if column.role in _ONLINE_ROLES else headers.infer_component_role(str(name))
    if role is None or headers.is_second_party_header(name):
        return None
    return role, is_birth, headers.is_state_header(name), headers.is_area_header(name)


def _classify_transaction_column(name: Hashable, column: ColumnProfile) -> Hashable:
    """Classify the date and the reference number of a ledger."""
    if column.is_date:
        is_other_date = headers.is_birth_header(name) or headers.is_end_date_header(str(name))
        return None if is_other_date else "date"
    is_code = column.role == "identifier" or headers.is_code_header(str(name))
    return "reference" if is_code and headers.is_event_header(name) else None
