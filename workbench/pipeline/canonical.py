"""SEED's matching steps against a canonical set: equal ID, ID of another type, then address."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.blocking.exact_key import (
    MAX_EXTRA_HITS,
    ExactKeyHits,
    ExactKeyRule,
    TooManyHitsError,
    match_reference_set,
)
from workbench.comparison.ngrams import MAX_NGRAM_PAIRS, find_trigram_matches
from workbench.standardize.addresses.parser import fold_addresses, parse_addresses, to_address_text
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.postcodes import normalize_postcodes
from workbench.standardize.text import fold_text, normalize_words
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.arrays import pack_ordered_pairs
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import map_parallel, report_progress

METHODS = ("id", "cross_id", "address")
CANONICAL_STATUSES = ("matched", "review", "new")
CROSS_TYPE_CHOICES = ("review", "match", "ignore")
_ID, _CROSS_ID, _ADDRESS = range(3)
_MATCHED, _REVIEW, STATUS_NEW = range(3)


class CanonicalColumns(NamedTuple):
    """The columns to match on. A column that a table lacks is blank in that table."""

    ids: Sequence[Hashable]
    address: Hashable
    city: Hashable
    postal_code: Hashable


class CanonicalOutcomes(NamedTuple):
    """One entry for each row, or for each of its candidates, in the order of the rows."""

    rows: np.ndarray
    records: np.ndarray  # positions in the canonical set after new rows are appended
    statuses: np.ndarray  # indices into CANONICAL_STATUSES
    methods: pa.Array  # null for a new row, as is the evidence
    evidence: pa.Array


class _MatchPass(NamedTuple):
    """An exact-key rule, and the labelled columns reported as evidence for its matches."""

    rule: ExactKeyRule
    evidence_columns: list[tuple[str, EncodedColumn]]


def match_canonical_records(
    incoming: pd.DataFrame, canonical: pd.DataFrame, columns: CanonicalColumns, cross_type_ids: str
) -> tuple[CanonicalOutcomes, int]:
    """Match the `incoming` rows in order against `canonical` and the earlier new rows.

    Also return the number of rows whose address could not be parsed and was compared as normalized
    text.
    """
    tables, reference_count = [canonical, incoming], len(canonical)
    readers: list[Callable[..., Any]] = [_read_ids, _read_addresses]
    ids, (address_parts, unparsed) = map_parallel(
        "Reading", lambda read: read(tables, columns), readers
    )
    passes = [
        *_build_id_passes(columns.ids, ids, reference_count, cross_type=cross_type_ids != "ignore"),
        *_build_address_passes(columns, *address_parts, reference_count=reference_count),
    ]
    passes = [match_pass for match_pass in passes if match_pass.rule.has_shared_key()]
    report_progress("Matching")
    try:
        hits = match_reference_set([match_pass.rule for match_pass in passes])
    except TooManyHitsError as error:
        raise _build_overflow_error(passes, error.row) from None

    statuses = np.where(np.bincount(hits.rows)[hits.rows] > 1, _REVIEW, _MATCHED)
    if cross_type_ids == "review":
        unconfirmed = hits.steps == _CROSS_ID
        for match_pass in passes:
            if match_pass.rule.step == _ADDRESS:
                unconfirmed &= ~match_pass.rule.matches_pairs(hits.rows, hits.records)
        statuses[unconfirmed] = _REVIEW
    outcomes = _add_new_rows(
        hits, statuses, _build_evidence(passes, hits), reference_count, len(incoming)
    )
    return outcomes, int(unparsed[reference_count:].sum())


def find_ngram_pairs(
    incoming: pd.DataFrame, canonical: pd.DataFrame, columns: CanonicalColumns
) -> list[tuple[int, int, float]]:
    """Return (row, record, similarity) by SEED's retired trigram step on ids and address."""
    if len(incoming) * len(canonical) > MAX_NGRAM_PAIRS:
        raise WorkbenchError(
            "The n-gram comparison scores every row against every record, and "
            f"{len(incoming):,} x {len(canonical):,} exceeds its limit of {MAX_NGRAM_PAIRS:,} "
            "pairs. Try it on a sample.",
            code="too_many_pairs",
            remedy=Remedy("Alternatively, skip it", "ngram", False),
        )
    names = [*columns.ids, columns.address]
    column_values = [
        _concatenate_column([incoming, canonical], name).fill_null("").tolist() for name in names
    ]
    texts = [" ".join(" ".join(row).lower().split()) for row in zip(*column_values, strict=True)]
    return find_trigram_matches(texts[: len(incoming)], texts[len(incoming) :])


def _concatenate_column(tables: Sequence[pd.DataFrame], column: Hashable) -> pa.Array:
    """Concatenate `column` of all `tables`, with nulls for a table that lacks it."""
    parts = [
        to_address_text(table[column]) if column in table else pa.nulls(len(table), TEXT_TYPE)
        for table in tables
    ]
    return pa.concat_arrays(parts)


def _remove_placeholders(values: pa.Array, kind: str = "text") -> pa.Array:
    return pc.if_else(is_placeholder(values, kind=kind), "", values)


def _read_ids(tables: list[pd.DataFrame], columns: CanonicalColumns) -> list[EncodedColumn]:
    """Return the id columns, encoded with one shared dictionary."""
    if not columns.ids:
        return []
    texts = pa.concat_arrays([_concatenate_column(tables, column) for column in columns.ids])
    ids = dictionary_encode(pc.utf8_trim_whitespace(texts))
    is_usable = pc.not_equal(_remove_placeholders(ids.values), "").to_numpy(zero_copy_only=False)
    codes = np.where(ids.broadcast_to_rows(is_usable, False), ids.codes, -1)
    return [EncodedColumn(part, ids.values) for part in np.split(codes, len(columns.ids))]


def _read_addresses(
    tables: list[pd.DataFrame], columns: CanonicalColumns
) -> tuple[list[EncodedColumn], np.ndarray]:
    """Return the street line, city and postcode, and the mask of unparsed addresses.

    A one-line address fills in for a missing city or postcode.
    """
    raw_addresses = dictionary_encode(_concatenate_column(tables, columns.address))
    parsed = parse_addresses(fold_addresses(_remove_placeholders(raw_addresses.values)))
    city = _fill_from_address(
        dictionary_encode(_concatenate_column(tables, columns.city)),
        "place",
        raw_addresses,
        parsed.city,
    )
    postcode = dictionary_encode(_concatenate_column(tables, columns.postal_code))
    postcode = _fill_from_address(postcode, "postcode", raw_addresses, parsed.postal_code)
    line = raw_addresses.map_values(lambda _: parsed.text)
    unparsed = (line.codes >= 0) & ~raw_addresses.broadcast_to_rows(parsed.parsed, False)
    return [
        line,
        city.map_values(normalize_words),
        postcode.map_values(normalize_postcodes),
    ], unparsed


def _fill_from_address(
    column: EncodedColumn, kind: str, addresses: EncodedColumn, fallback_values: pa.Array
) -> EncodedColumn:
    """Fill the blanks of `column` from `fallback_values`. The dictionary may repeat values."""
    column = column.map_values(lambda values: _remove_placeholders(fold_text(values), kind))
    fallback = addresses.map_values(lambda _: fallback_values)
    uses_fallback = (column.codes < 0) & (fallback.codes >= 0)
    codes = np.where(uses_fallback, fallback.codes + len(column.values), column.codes)
    return EncodedColumn(codes, pa.concat_arrays([column.values, fallback.values]))


def _slice_incoming(column: EncodedColumn, reference_count: int) -> EncodedColumn:
    return EncodedColumn(column.codes[reference_count:], column.values)


def _build_id_passes(
    names: Sequence[Hashable], ids: list[EncodedColumn], reference_count: int, *, cross_type: bool
) -> Iterator[_MatchPass]:
    for query_index, record_index in product(range(len(ids)), repeat=2):
        query_ids = _slice_incoming(ids[query_index], reference_count)
        if query_index == record_index:
            yield _MatchPass(
                ExactKeyRule(_ID, query_ids.codes, ids[query_index].codes),
                [(f"{names[query_index]}", query_ids)],
            )
        elif cross_type:
            rule = ExactKeyRule(_CROSS_ID, query_ids.codes, ids[record_index].codes)
            yield _MatchPass(rule, [(f"{names[query_index]} = {names[record_index]}", query_ids)])


def _build_address_passes(
    columns: CanonicalColumns,
    line: EncodedColumn,
    city: EncodedColumn,
    postcode: EncodedColumn,
    *,
    reference_count: int,
) -> Iterator[_MatchPass]:
    """Yield exact-key passes for equal street lines whose localities do not conflict.

    The compared fields depend on which are filled in both rows, so each combination has its own
    passes. A street name common to many cities then costs no more than any other.
    """
    has_line, has_city, has_postcode = (column.codes >= 0 for column in (line, city, postcode))
    line_evidence = (str(columns.address), _slice_incoming(line, reference_count))

    def build_pass(
        query_mask: np.ndarray, record_mask: np.ndarray, *locality: tuple[Hashable, EncodedColumn]
    ) -> _MatchPass:
        query_mask, record_mask = query_mask & has_line, record_mask & has_line
        keys = line.codes
        for _, part in locality:
            keys = _combine_masked_codes(keys, part.codes, query_mask | record_mask)
        rule = ExactKeyRule(
            _ADDRESS,
            np.where(query_mask, keys, -1)[reference_count:],
            np.where(record_mask, keys, -1),
        )
        return _MatchPass(
            rule,
            [
                line_evidence,
                *(
                    (str(name), _slice_incoming(column, reference_count))
                    for name, column in locality
                ),
            ],
        )

    yield build_pass(has_postcode, has_postcode, (columns.postal_code, postcode))
    for with_postcode in (True, False):
        rows = has_postcode == with_postcode
        lacks_postcode_pair = ~(has_postcode & with_postcode)
        if rows[reference_count:].any() and lacks_postcode_pair.any():
            yield build_pass(rows & has_city, lacks_postcode_pair & has_city, (columns.city, city))
            yield build_pass(rows & has_city, lacks_postcode_pair & ~has_city)
            yield build_pass(rows & ~has_city, lacks_postcode_pair)


def _combine_masked_codes(first: np.ndarray, second: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return one code per distinct pair of codes within `mask`, and -1 elsewhere."""
    codes = np.full(len(first), -1, np.int32)
    codes[mask] = pd.factorize(pack_ordered_pairs(first[mask], second[mask]))[0]
    return codes


def _format_evidence(match_pass: _MatchPass, rows: np.ndarray) -> pa.Array:
    parts = [
        pc.binary_join_element_wise(
            pa.scalar(column_label, TEXT_TYPE),
            column.values.take(column.codes[rows]),
            pa.scalar(" = ", TEXT_TYPE),
        )
        for column_label, column in match_pass.evidence_columns
    ]
    return pc.binary_join_element_wise(*parts, pa.scalar("; ", TEXT_TYPE))


def _build_evidence(passes: list[_MatchPass], hits: ExactKeyHits) -> pa.Array:
    """Return the columns and values on which each row agrees with its record."""
    evidence = pa.nulls(len(hits.rows), TEXT_TYPE)
    for match_pass in passes:
        is_applicable = hits.steps == match_pass.rule.step
        if match_pass.rule.step == _ADDRESS:
            is_applicable |= hits.steps == _CROSS_ID
        agrees = is_applicable & match_pass.rule.matches_pairs(hits.rows, hits.records)
        if agrees.any():
            previous, addition = (
                evidence.filter(agrees),
                _format_evidence(match_pass, hits.rows[agrees]),
            )
            joined = pc.binary_join_element_wise(previous, addition, pa.scalar("; ", TEXT_TYPE))
            evidence = pc.replace_with_mask(evidence, agrees, pc.coalesce(joined, addition))
    return evidence


def _add_new_rows(
    hits: ExactKeyHits,
    statuses: np.ndarray,
    evidence: pa.Array,
    reference_count: int,
    row_count: int,
) -> CanonicalOutcomes:
    is_new = np.bincount(hits.rows, minlength=row_count) == 0
    new_rows = np.flatnonzero(is_new)
    positions = np.concatenate(
        [np.arange(reference_count), reference_count + np.cumsum(is_new) - 1]
    )
    rows = np.concatenate([hits.rows, new_rows])
    order = np.argsort(rows, kind="stable")
    hit_indices = pa.array(order, mask=order >= len(hits.rows))
    return CanonicalOutcomes(
        rows[order],
        positions[np.concatenate([hits.records, reference_count + new_rows])[order]],
        np.concatenate([statuses, np.full(len(new_rows), STATUS_NEW)])[order],
        pa.array(METHODS, TEXT_TYPE).take(pa.array(hits.steps).take(hit_indices)),
        evidence.take(hit_indices),
    )


def _build_overflow_error(passes: list[_MatchPass], row: int) -> WorkbenchError:
    """Return an error that names the value that the most records share with `row`."""
    applicable_passes = [
        match_pass for match_pass in passes if match_pass.rule.query_keys[row] >= 0
    ]
    record_counts = [
        np.count_nonzero(match_pass.rule.record_keys == match_pass.rule.query_keys[row])
        for match_pass in applicable_passes
    ]
    value = _format_evidence(applicable_passes[int(np.argmax(record_counts))], np.array([row]))[0]
    return WorkbenchError(
        f"Review would list over {MAX_EXTRA_HITS:,} candidates: {max(record_counts):,} records "
        f"have {value}. Blank out non-identifying values, or dedupe the canonical set first.",
        code="too_many_matches",
    )
