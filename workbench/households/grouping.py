"""Assignment of each cluster to one household.

A cluster is placed at one dwelling, its current address, before any clusters are linked. A person
who moved therefore cannot connect the households of two addresses.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.households.attributes import RowAttributes, read_attributes
from workbench.households.buildings import MIN_TYPO_LENGTH, resolve_buildings
from workbench.households.codes import (
    build_keys,
    combine_keys,
    count_distinct,
    fill_unique,
    link_equal_keys,
    mark_typos,
    pair_within_blocks,
    take_texts,
)
from workbench.households.columns import HouseholdColumns
from workbench.kernels.graph.union_find import find_connected_components
from workbench.records.table import RecordTable
from workbench.records.values import combine_hashes, hash_strings
from workbench.standardize.encoding import EncodedColumn
from workbench.standardize.text_conversion import to_text_array
from workbench.survivorship.value_scores import SurvivorshipColumn
from workbench.utils.arrays import factorize_labels, mark_run_starts
from workbench.utils.labels import get_source_codes
from workbench.utils.progress import check_cancelled

# Among at least this many surnames at one address, namesakes may be unrelated.
MIN_COINCIDENCE_SURNAMES = 5
MAX_COINCIDENCE_PROBABILITY = 0.1
MAX_PHONE_SURNAMES = 3  # A number that more surnames share is a switchboard.
MAX_UNNAMED_RESIDENTS = 6
MIN_SURNAME_PART_LENGTH = 3  # Of each part of a double surname.


class HouseholdAssignment(NamedTuple):
    """The households of a table's clusters. Each array has an item per row."""

    households: np.ndarray  # Numbered from 1, in the order of their lowest cluster label.
    is_current: np.ndarray  # The row has its cluster's current address.
    has_moved: np.ndarray  # The row's cluster has several addresses.
    shared_dwellings: np.ndarray  # A code of the row's address if households share it, else -1.


def assign_households(
    table: pd.DataFrame,
    labels: np.ndarray,
    columns: HouseholdColumns,
    max_surnames: int,
    records: RecordTable | None,
) -> HouseholdAssignment:
    """Group the clusters `labels` of the rows of `table` into households.

    `records`, those of the matching, save standardising the compared columns again.
    """
    clusters, distinct_labels = factorize_labels(labels)
    attributes = read_attributes(table, columns, records)
    check_cancelled()
    buildings = resolve_buildings(attributes, clusters)
    surnames = fill_unique(attributes.surname.codes, clusters)
    frequencies = _compute_surname_frequencies(surnames, buildings)
    units = fill_unique(attributes.unit, combine_keys(buildings, clusters))
    is_coincidence = _mark_coincidences(surnames, buildings, frequencies)
    units = fill_unique(units, np.where(is_coincidence, -1, combine_keys(buildings, surnames)))
    row_dwellings = build_keys(buildings, units)
    check_cancelled()

    current_rows = _select_current_rows(table, columns, clusters, row_dwellings, surnames)
    dwellings = row_dwellings[current_rows][clusters]
    is_current = (row_dwellings == dwellings) & (dwellings >= 0)
    main_surnames = surnames[current_rows][clusters]  # Other spellings would inflate the counts.
    is_coincidence = _mark_coincidences(main_surnames, dwellings, frequencies)
    edges = [
        link_equal_keys(np.where(is_coincidence, -1, combine_keys(dwellings, surnames)), clusters),
        _link_similar_surnames(
            attributes.surname, np.where(is_coincidence, -1, dwellings), clusters
        ),
        _link_unnamed(np.where(_mark_groups(surnames >= 0, clusters), -1, dwellings), clusters),
    ]

    def find_components() -> np.ndarray:
        return find_connected_components(len(distinct_labels), *np.concatenate(edges, axis=1))

    is_multi_unit = (units < 0) & _mark_groups(units >= 0, buildings)
    is_private = ~_mark_groups(
        is_current & (attributes.is_institution | is_multi_unit | (attributes.number < 0)),
        dwellings,
    )
    is_private &= count_distinct(find_components()[clusters], dwellings) <= max_surnames
    edges.append(link_equal_keys(np.where(is_private, dwellings, -1), clusters))

    phones, phone_rows = _select_home_phones(attributes, main_surnames)
    if max_surnames > 1:
        homes = np.where(
            _mark_groups(is_current & attributes.is_institution, dwellings), -1, dwellings
        )
        edges.append(link_equal_keys(combine_keys(homes[phone_rows], phones), clusters[phone_rows]))
    family_phones = combine_keys(phones, surnames[phone_rows])
    edges.append(
        link_equal_keys(combine_keys(dwellings[phone_rows], family_phones), clusters[phone_rows])
    )
    edges.append(
        _link_without_address(
            family_phones, clusters[phone_rows], dwellings[phone_rows], find_components()
        )
    )
    households = pd.factorize(find_components())[0][clusters]
    return HouseholdAssignment(
        households + 1,
        is_current,
        count_distinct(buildings, clusters) > 1,
        np.where(count_distinct(households, dwellings) > 1, dwellings, -1),
    )


def _mark_groups(is_marked: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return, per row, whether its group has a marked row."""
    is_group_marked = np.zeros(groups.max(initial=-1) + 2, bool)
    is_group_marked[groups[is_marked & (groups >= 0)]] = True
    return is_group_marked[groups]


def _compute_surname_frequencies(surnames: np.ndarray, buildings: np.ndarray) -> np.ndarray:
    """Return, per surname code and then for -1, the fraction of other buildings that have it."""
    frequencies = np.zeros(surnames.max(initial=-1) + 2)
    frequencies[surnames] = np.maximum(count_distinct(buildings, surnames) - 1, 0)
    return frequencies / max(len(pd.unique(buildings[buildings >= 0])), 1)


def _mark_coincidences(
    surnames: np.ndarray, addresses: np.ndarray, frequencies: np.ndarray
) -> np.ndarray:
    """Return the rows whose surname is likely to recur by chance among those at their address."""
    counts = count_distinct(surnames, addresses)
    is_likely = counts * frequencies[surnames] > MAX_COINCIDENCE_PROBABILITY
    return (counts >= MIN_COINCIDENCE_SURNAMES) & is_likely


def _select_current_rows(
    table: pd.DataFrame,
    columns: HouseholdColumns,
    clusters: np.ndarray,
    dwellings: np.ndarray,
    surnames: np.ndarray,
) -> np.ndarray:
    """Return a row per cluster: that of its latest address, else of its most frequent one.

    Ties go to the address with more relatives, and then by content.
    """
    current_rows = np.zeros(clusters.max(initial=-1) + 1, np.int64)
    current_rows[clusters] = np.arange(len(clusters))
    contested = np.flatnonzero(
        _mark_groups(
            (dwellings != dwellings[current_rows][clusters])
            | (surnames != surnames[current_rows][clusters]),
            clusters,
        )
    )
    residences = combine_keys(clusters[contested], dwellings[contested]) + 1
    dates = np.zeros(len(contested))
    if columns.date is not None:
        source_codes, _ = get_source_codes(table.index)
        column = SurvivorshipColumn(table[columns.date], "date", clusters, source_codes)
        dates = np.nan_to_num(column.ordinal_values[contested], nan=-np.inf)
    addresses = table[list(columns.address)].iloc[contested]
    address_hashes = [hash_strings(to_text_array(c).fill_null("")) for _, c in addresses.items()]
    order = np.lexsort(
        [
            surnames[contested],
            combine_hashes(address_hashes),
            -count_distinct(clusters, combine_keys(dwellings, surnames))[contested],
            -np.bincount(residences)[residences],
            -dates,
            dwellings[contested] < 0,
            clusters[contested],
        ]
    )
    best_rows = contested[order][mark_run_starts(clusters[contested[order]])]
    current_rows[clusters[best_rows]] = best_rows
    return current_rows


def _link_similar_surnames(
    surnames: EncodedColumn, dwellings: np.ndarray, clusters: np.ndarray
) -> np.ndarray:
    """Link surnames at one dwelling that differ by one edit, or where one contains the other."""
    left, right = pair_within_blocks(dwellings, surnames.codes)
    is_similar = mark_typos(surnames, left, right, MIN_TYPO_LENGTH)
    others = np.flatnonzero(~is_similar)
    texts = take_texts(surnames, left[others]), take_texts(surnames, right[others])
    is_similar[others] = [
        MIN_SURNAME_PART_LENGTH <= len(short) <= len(long) - MIN_SURNAME_PART_LENGTH
        and (long.startswith(short) or long.endswith(short))
        for pair in zip(*texts, strict=True)
        for short, long in [sorted(pair, key=len)]
    ]
    return np.stack([clusters[left[is_similar]], clusters[right[is_similar]]])


def _link_unnamed(dwellings: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Link the clusters without a surname at each dwelling, unless a family would have fewer."""
    is_family = count_distinct(clusters, dwellings) <= MAX_UNNAMED_RESIDENTS
    return link_equal_keys(np.where(is_family, dwellings, -1), clusters)


def _select_home_phones(
    attributes: RowAttributes, surnames: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the phone numbers that few surnames share, and the row of each."""
    phones = np.concatenate([np.empty(0, np.int32), *attributes.phones])
    rows = np.tile(np.arange(len(surnames)), len(attributes.phones))
    is_home = (phones >= 0) & (count_distinct(surnames[rows], phones) <= MAX_PHONE_SURNAMES)
    return phones[is_home], rows[is_home]


def _link_without_address(
    keys: np.ndarray, clusters: np.ndarray, dwellings: np.ndarray, components: np.ndarray
) -> np.ndarray:
    """Link each cluster without a dwelling to the only household that shares one of its `keys`."""
    is_placed = dwellings >= 0
    candidates = fill_unique(np.where(is_placed, components[clusters], -1), keys)
    is_linked = ~is_placed & (candidates >= 0) & (count_distinct(candidates, clusters) == 1)
    return np.stack([clusters[is_linked], candidates[is_linked]])
