"""Statistics of a column's values, from a sample that is independent of row order."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.text.buffers import hash_string_buffer
from workbench.standardize.addresses.lexicon import DIRECTIONS, STATE_CODES, STREET_SUFFIXES
from workbench.standardize.dates import parse_dates
from workbench.standardize.encoding import EncodedColumn, to_string_buffer
from workbench.standardize.legal_forms import COMMON_FORMS
from workbench.standardize.name_affixes import SUFFIXES as NAME_SUFFIXES
from workbench.standardize.name_affixes import has_affix
from workbench.standardize.people import (
    PATRONYMIC_PATTERN,
    find_syllabic_surnames,
    load_nickname_table,
)
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.text import fold_text, normalize_words
from workbench.standardize.words import TokenLists, is_in_set, split_tokens

_SAMPLE_SIZE = 300
MAX_NAME_ORGANIZATION_FRACTION = 0.12  # Of the values in a column of personal names.

_TITLE_LIKE_GIVEN_NAMES = ("dean", "duke", "earl", "king", "prince")
_ORGANIZATION_WORDS = COMMON_FORMS | frozenset(
    "academy agency and associates association auto bakery bank bar cafe capital care center "
    "centre church clinic club college consulting council dental department electric energy "
    "enterprises foods foundation fund grill group health holdings hospital hotel house "
    "industries institute insurance international laboratory labs library logistics market media "
    "medical motors museum of partners pharmacy plaza products restaurant school services shop "
    "society solutions store studio supply systems technologies the tower trading trust "
    "university works".split()
)
_INTERNATIONAL_STREET_PATTERN = (
    r"(?:strasse|str|weg|gasse|platz|allee|straat|laan|gatan|vej)\b|"
    r"\b(?:rue|avenida|avda|calle|paseo|via|viale|rua|chemin|box)\b|(?:^| )(?:ул|улица|пр) "
)

_MAX_VALUE_LENGTH = 300
_MIN_ROWS_PER_CATEGORY = 8
_MIN_CATEGORY_COLLISION_PROBABILITY = 0.01
_INVALID_DATE_WEIGHT = 0.5
_STREET_SUFFIX_WEIGHT = 0.3
_MAX_STREET_NAME_NUMBER_FRACTION = 0.1
_MIN_STREET_WORD_FRACTION = 0.4
_MIN_ALPHABETIC_FRACTION = 0.85
_MIN_NAME_TOKENS = 2
_MAX_NAME_TOKENS = 6
_MIN_NAME_LENGTH_FRACTION = 0.75


def sample_distinct_values(values: pa.Array) -> pa.Array:
    """Return a hash-based sample of the distinct `values`, trimmed and truncated."""
    if len(values) > _SAMPLE_SIZE:
        values = values.take(
            np.argpartition(hash_string_buffer(to_string_buffer(values)), _SAMPLE_SIZE)[
                :_SAMPLE_SIZE
            ]
        )
    return pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(values), 0, _MAX_VALUE_LENGTH)


class ColumnStatistics:
    """Fractions are of the sampled distinct values, excluding placeholders."""

    def __init__(self, column: EncodedColumn) -> None:
        self._column = column
        values = sample_distinct_values(column.values)
        is_filled = pc.binary_length(values).to_numpy() > 0
        self.values = values.filter(is_filled & ~is_placeholder(values))
        self.distinct_count = len(column.values) - (
            min(_SAMPLE_SIZE, len(column.values)) - len(self.values)
        )

    @cached_property
    def filled_count(self) -> int:
        """The number of non-missing rows."""
        return int(np.count_nonzero(self._column.codes >= 0))

    @property
    def is_unique(self) -> bool:
        """Whether no value repeats."""
        return len(self._column.values) == self.filled_count

    @cached_property
    def is_low_cardinality(self) -> bool:
        """Whether the rows fall into a few large classes."""
        frequencies = self._column.count_values() / self.filled_count
        return (
            self.filled_count >= _MIN_ROWS_PER_CATEGORY * self.distinct_count
            and float(frequencies @ frequencies) >= _MIN_CATEGORY_COLLISION_PROBABILITY
        )

    @cached_property
    def tokens(self) -> TokenLists:
        return split_tokens(normalize_words(self.values))

    @cached_property
    def token_counts(self) -> np.ndarray:
        return np.diff(self.tokens.offsets)

    def compute_match_fraction(self, pattern: str) -> float:
        """Return the fraction of folded values that contain a match of `pattern`."""
        return pc.mean(pc.match_substring_regex(self._folded, pattern)).as_py()

    def compute_token_fraction(self, token_mask: np.ndarray) -> float:
        """Return the fraction of values with a token selected by `token_mask`."""
        return float(np.mean(np.diff(self.tokens.filter_tokens(token_mask).offsets) > 0))

    @cached_property
    def _folded(self) -> pa.Array:
        return fold_text(self.values)

    @cached_property
    def date_fraction(self) -> float:
        dates = parse_dates(self.values)
        return float(np.mean(~np.isnat(dates.days) + _INVALID_DATE_WEIGHT * dates.is_invalid))

    @cached_property
    def is_row_number(self) -> bool:
        """Whether the values are whole numbers that count the rows, perhaps with gaps."""
        if not self.is_unique or self.compute_match_fraction(r"^(?:0|[1-9]\d{0,8})$") < 1:
            return False
        numbers = self.values.cast(pa.int64()).to_numpy()
        return bool(np.ptp(numbers) < 2 * self.filled_count)

    @cached_property
    def _street_suffix_fraction(self) -> float:
        """The fraction with a street suffix such as `Ave` after the first token."""
        return self.compute_token_fraction(
            self.tokens.is_in(STREET_SUFFIXES) & (self.tokens.get_positions()[0] > 0)
        )

    @cached_property
    def address_fraction(self) -> float:
        suffix_fraction = self._street_suffix_fraction
        number_fraction = self.compute_match_fraction(
            r"^\d+[a-z]?[-/\d]*,? .*\pL{2}|\pL\.?,? \d+ ?[a-z]?$"
        )
        street_fraction = min(
            max(suffix_fraction, self.compute_match_fraction(_INTERNATIONAL_STREET_PATTERN)) * 2,
            number_fraction + _STREET_SUFFIX_WEIGHT * suffix_fraction,
        )
        return max(street_fraction, self.compute_match_fraction(r"[市区町路街].*\d"))

    @cached_property
    def is_street_name_only(self) -> bool:
        """Whether the values are the names of streets, without house numbers."""
        return (
            self.compute_match_fraction(r"(?:^| )\d+(?: |$)") < _MAX_STREET_NAME_NUMBER_FRACTION
            and self._street_suffix_fraction
            + self.compute_match_fraction(_INTERNATIONAL_STREET_PATTERN)
            >= _MIN_STREET_WORD_FRACTION
        )

    @cached_property
    def street_type_fraction(self) -> float:
        """The fraction that consists of only a street suffix or direction."""
        return float(
            np.mean(
                is_in_set(
                    self.tokens.join_tokens(), [*STREET_SUFFIXES, *DIRECTIONS, *DIRECTIONS.values()]
                )
            )
        )

    @cached_property
    def given_name_fraction(self) -> float:
        """The fraction with a known given name, a title or a suffix such as Jr."""
        vocabulary = self.tokens.tokens.values
        known = pc.is_in(vocabulary, load_nickname_table()[0]).to_numpy(zero_copy_only=False)
        known = known | pc.match_substring_regex(vocabulary, f"{PATRONYMIC_PATTERN}$").to_numpy(
            False
        )
        is_name = known[self.tokens.tokens.codes] | find_syllabic_surnames(self.tokens)
        is_name |= self.tokens.is_in(_TITLE_LIKE_GIVEN_NAMES) & (
            self.tokens.get_positions()[0] == 0
        )
        has_known = np.diff(self.tokens.filter_tokens(is_name).offsets) > 0
        return float(np.mean(has_known | has_affix(self.values)))

    @cached_property
    def organization_fraction(self) -> float:
        """The fraction with a token typical of organization names."""
        in_suffix = self.tokens.is_in(["the"]) & np.roll(self.tokens.is_in(NAME_SUFFIXES), -1)
        return self.compute_token_fraction(self.tokens.is_in(_ORGANIZATION_WORDS) & ~in_suffix)

    @cached_property
    def state_fraction(self) -> float:
        return float(np.mean(is_in_set(self.tokens.join_tokens(), STATE_CODES)))

    @cached_property
    def is_alphabetic(self) -> bool:
        """Whether the values are words, with next to no digits."""
        return (
            self.compute_match_fraction(
                r"^[^\d@]*\pL[^\d@]*(?: (?:2nd|3rd|[45]th)(?:[.,][^\d@]*)?)?$"
            )
            >= _MIN_ALPHABETIC_FRACTION
        )

    def overlaps_column(self, other: ColumnStatistics) -> bool:
        """Return whether most rows contain the first token of their value in `other`."""
        left, right = self._column, other._column
        sampled = (
            hash_string_buffer(to_string_buffer(left.values))
            % np.uint64(1 + len(left.values) // _SAMPLE_SIZE)
            == 0
        )
        rows = np.flatnonzero(left.broadcast_to_rows(sampled, False) & (right.codes >= 0))
        codes = np.unique([left.codes[rows], right.codes[rows]], axis=1)[:, : 10 * _SAMPLE_SIZE]
        texts = (
            normalize_words(column.values.take(value_codes)).tolist()
            for column, value_codes in zip((left, right), codes, strict=True)
        )
        overlap_count = sum(
            part.partition(" ")[0] in whole for whole, part in zip(*texts, strict=True)
        )
        return 2 * overlap_count >= codes.shape[1]

    @cached_property
    def has_person_name_shape(self) -> bool:
        """Whether the values have 2 to 6 tokens and few organization words."""
        has_name_length = (
            np.mean(
                (self.token_counts >= _MIN_NAME_TOKENS) & (self.token_counts <= _MAX_NAME_TOKENS)
            )
            >= _MIN_NAME_LENGTH_FRACTION
        )
        return (
            self.is_alphabetic
            and bool(has_name_length)
            and self.organization_fraction < MAX_NAME_ORGANIZATION_FRACTION
        )
