"""Resolution of the spellings of an address to one building."""

import numpy as np
import pyarrow.compute as pc

from workbench.households.attributes import RowAttributes
from workbench.households.codes import (
    build_keys,
    combine_keys,
    fill_unique,
    mark_typos,
    pair_within_blocks,
)
from workbench.kernels.graph.union_find import find_connected_components

MIN_TYPO_LENGTH = 5  # Shorter names that differ by one edit are different names.
_MIN_POSTCODE_LENGTH = 4


def resolve_buildings(attributes: RowAttributes, clusters: np.ndarray) -> np.ndarray:
    """Return a building code per row, or -1 for a row without a street.

    A missing component is filled if the other rows of that street and number agree on it.
    Spellings with a typo are one building if they share a resident or a surname.
    """
    sites = build_keys(attributes.street.codes, attributes.number)
    postcodes, towns = attributes.postcode.codes, attributes.town.codes
    regions = fill_unique(attributes.region, combine_keys(sites, towns))
    has_no_locality = (postcodes < 0) & (towns < 0)
    for residents in (clusters, attributes.surname.codes) if has_no_locality.any() else ():
        groups = combine_keys(sites, residents)
        postcodes, towns, regions = (
            np.where(has_no_locality, fill_unique(codes, groups), codes)
            for codes in (postcodes, towns, regions)
        )
    postcodes = fill_unique(postcodes, build_keys(combine_keys(sites, towns), regions))
    towns = fill_unique(towns, combine_keys(sites, postcodes))
    locations = build_keys(
        sites, postcodes, *(np.where(postcodes < 0, codes, -1) for codes in (towns, regions))
    )
    filled = attributes._replace(
        direction=fill_unique(attributes.direction, locations),
        suffix=fill_unique(attributes.suffix, locations),
        postcode=attributes.postcode._replace(codes=postcodes),
        town=attributes.town._replace(codes=towns),
        region=regions,
    )
    spellings = build_keys(locations, filled.direction, filled.suffix)

    surnames, localities = attributes.surname.codes, np.where(postcodes < 0, towns, postcodes)
    blocks = (
        combine_keys(combine_keys(surnames, attributes.number), localities),
        combine_keys(sites, surnames),
        combine_keys(clusters, attributes.number),
    )
    left, right = np.concatenate([pair_within_blocks(block, spellings) for block in blocks], axis=1)
    is_variant = _mark_variants(filled, left, right)
    buildings = find_connected_components(
        spellings.max(initial=-1) + 1, spellings[left[is_variant]], spellings[right[is_variant]]
    )
    return np.append(buildings, -1)[spellings]


def _mark_variants(attributes: RowAttributes, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return which pairs of rows with one house number spell the same address."""

    def mark_equal(codes: np.ndarray) -> np.ndarray:
        return (codes[left] == codes[right]) & (codes[left] >= 0)

    def mark_missing(codes: np.ndarray) -> np.ndarray:
        return (codes[left] < 0) | (codes[right] < 0)

    street, postcode, town = attributes.street, attributes.postcode, attributes.town
    has_digits = np.asarray(pc.match_substring_regex(street.values, r"\d"))
    is_numbered = street.broadcast_to_rows(has_digits, False)  # 121st is not a typo of 122nd.
    is_variant = mark_equal(street.codes) | (
        mark_typos(street, left, right, MIN_TYPO_LENGTH) & ~is_numbered[left] & ~is_numbered[right]
    )
    for codes in attributes.direction, attributes.suffix:
        is_variant &= mark_equal(codes) | mark_missing(codes)
    is_same_town = mark_equal(town.codes) | mark_typos(town, left, right, MIN_TYPO_LENGTH)
    is_same_town &= mark_equal(attributes.region) | mark_missing(attributes.region)
    is_near_postcode = mark_typos(postcode, left, right, _MIN_POSTCODE_LENGTH)
    is_unlocated = (postcode.codes < 0) & (town.codes < 0)
    return is_variant & (
        mark_equal(postcode.codes)
        | (is_same_town & (is_near_postcode | mark_missing(postcode.codes)))
        | (is_unlocated[left] & is_unlocated[right])
    )
