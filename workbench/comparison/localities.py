"""The city, state and postcode of an address, which decide whether two street lines can match."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.comparison.column_similarity import (
    IndexPairs,
    SimilarityField,
    compute_similarity_blocks,
)
from workbench.standardize.addresses.lexicon import STATE_CODES
from workbench.standardize.text import keep_alphanumeric, normalize_words
from workbench.standardize.text_conversion import TEXT_TYPE

CITY_THRESHOLD = 0.83  # One edit in six characters.
SAME_POSTCODE, SAME_CITY, OTHER_CITY, INCOMPARABLE = range(4)  # The order of the passes.
_ABBREVIATIONS = {"saint": "st", "fort": "ft", "mount": "mt"}


def normalize_places(values: pa.Array) -> pa.Array:
    """Keep letters and digits, abbreviate `Saint` to `st`, and map US state names to codes."""
    words = normalize_words(values)
    indices = pc.index_in(words, pa.array(list(STATE_CODES), TEXT_TYPE))
    words = pc.coalesce(pa.array(list(STATE_CODES.values()), TEXT_TYPE).take(indices), words)
    for word, abbreviation in _ABBREVIATIONS.items():
        words = pc.replace_substring_regex(words, rf"\b{word}\b", abbreviation)
    return keep_alphanumeric(words)


class LocalityPass(NamedTuple):
    """A part of a similarity join: `blocks` and `sides` are those of `SimilarityJoin.iter_jobs`."""

    order: int
    blocks: np.ndarray
    sides: list[IndexPairs]


def build_marked_sides(is_marked: np.ndarray) -> list[IndexPairs]:
    """Return the probe and target masks of the pairs that have at least one marked row."""
    return [(is_marked, np.ones_like(is_marked)), (~is_marked, is_marked)]


@dataclass(frozen=True, eq=False)
class Localities:
    """Each row's locality. Codes are -1 where the value is missing."""

    cities: SimilarityField
    states: np.ndarray
    postcodes: np.ndarray

    def take(self, rows: np.ndarray) -> Localities:
        """Return the localities of `rows`."""
        return Localities(self.cities.take(rows), self.states[rows], self.postcodes[rows])

    def compare_rows(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return masks of the pairs in equal and in different localities; neither if unknown."""
        same_postcode, different_postcode = _compare_codes(self.postcodes, left, right)
        _, different_state = _compare_codes(self.states, left, right)
        same_city, different_city = _compare_codes(self.cities.column.codes, left, right)
        misspelled = np.flatnonzero(different_city & ~different_postcode & ~same_postcode)
        same_city[misspelled] = self.cities.meets_threshold(
            left[misspelled], right[misspelled], CITY_THRESHOLD
        )
        different_city &= ~same_city
        same = same_postcode | (same_city & (self.states[left] == self.states[right]))
        return same, ~same & (different_postcode | different_city | different_state)

    def iter_passes(self, max_jobs: int) -> Iterator[LocalityPass]:
        """Yield the passes that together cover the pairs whose localities are not different."""
        cities, everything = self.cities.column.codes, np.ones(len(self.states), bool)
        lacks_city, lacks_postcode = cities < 0, self.postcodes < 0
        yield LocalityPass(SAME_POSTCODE, self.postcodes, [(everything, everything)])
        yield LocalityPass(SAME_CITY, cities, [(everything, everything)])
        if (lacks_postcode & ~lacks_city).any():
            blocks = compute_similarity_blocks(self.cities, CITY_THRESHOLD, max_jobs)
            yield LocalityPass(OTHER_CITY, blocks, build_marked_sides(lacks_postcode))
        only_city, only_postcode = lacks_postcode & ~lacks_city, lacks_city & ~lacks_postcode
        sides = build_marked_sides(lacks_city & lacks_postcode)
        sides += [(only_city, only_postcode), (only_postcode, only_city)]
        yield LocalityPass(INCOMPARABLE, np.zeros(len(cities), np.int32), sides)

    def select_pass_pairs(self, order: int, left: np.ndarray, right: np.ndarray) -> IndexPairs:
        """Return the pairs that the pass `order` produced and no earlier pass did."""
        is_new = np.ones(len(left), bool)
        for codes in (self.postcodes, self.cities.column.codes)[:order]:
            is_new &= ~_compare_codes(codes, left, right)[0]
        return left[is_new], right[is_new]

    def get_codes(self) -> list[np.ndarray]:
        """Return the codes of the cities, postcodes and states."""
        return [self.cities.column.codes, self.postcodes, self.states]


def _compare_codes(codes: np.ndarray, left: np.ndarray, right: np.ndarray) -> IndexPairs:
    a, b = codes[left], codes[right]
    return (a == b) & (a >= 0), (a != b) & (a >= 0) & (b >= 0)


@dataclass(frozen=True, eq=False)
class LocatedField(SimilarityField):
    """Street lines that never match across localities."""

    localities: Localities
    ambiguous: np.ndarray  # Rows that an unknown locality could chain to two different ones.

    def take(self, rows: np.ndarray) -> SimilarityField:
        field = super().take(rows)
        assert isinstance(field, LocatedField)
        return replace(field, localities=self.localities.take(rows), ambiguous=self.ambiguous[rows])

    def has_compatible_numbers(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Also return False for different localities, and unknown ones of `ambiguous` rows."""
        same, different = self.localities.compare_rows(left, right)
        same |= np.all(
            [codes[left] == codes[right] for codes in self.localities.get_codes()], axis=0
        )
        ambiguous = self.ambiguous[left] | self.ambiguous[right]
        return super().has_compatible_numbers(left, right) & (same | ~(different | ambiguous))
