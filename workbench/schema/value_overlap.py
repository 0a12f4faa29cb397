"""Value overlap between two columns. Sampling is by hash, independent of row order."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.text.buffers import hash_string_buffer
from workbench.schema.column_statistics import sample_distinct_values
from workbench.standardize.dates import parse_dates, parse_serial_dates
from workbench.standardize.encoding import EncodedColumn, to_string_buffer
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.text import keep_alphanumeric
from workbench.standardize.text_conversion import TEXT_TYPE

_SAMPLE_SIZE = 1000
_MAX_VALUES_FOR_PLACEHOLDER_CHECK = 5000  # Among more values, a shared `n/a` is negligible.
_MIN_NUMERIC_FRACTION = 0.8
_MIN_DATE_FRACTION = 0.7
_MIN_VARIED_COUNT = 15
_MIN_KEY_DISTINCT_FRACTION = 0.9
_MAX_GUESSABLE_RANGE_RATIO = 100
_PHONE_SUFFIX_LENGTH = 7
_POSTCODE_PREFIX_LENGTH = 5


def hash_texts(texts: pa.Array) -> np.ndarray:
    """Return a uint64 hash of each of `texts`, or 0 for an empty text. None may be null."""
    return hash_string_buffer(to_string_buffer(texts)) * (pc.binary_length(texts).to_numpy() > 0)


def format_iso_dates(values: pa.Array, order: str | None = None) -> pa.Array:
    """Return the distinct `values` as ISO 8601 dates. Other values are unchanged."""
    dates = parse_dates(values, order=order)
    days = dates.days.copy()
    days[dates.is_serial] = parse_serial_dates(values.filter(dates.is_serial))
    return pc.coalesce(pa.array(days, from_pandas=True).cast(TEXT_TYPE), values)


def hash_comparison_keys(texts: pa.Array, role: str | None = None) -> np.ndarray:
    """Hash `texts` without the formatting differences typical of `role`. Empty text gives 0."""
    keys = keep_alphanumeric(texts)
    if role == "phone":
        keys = pc.utf8_slice_codeunits(keys, -_PHONE_SUFFIX_LENGTH)
    elif role == "postcode":
        keys = pc.utf8_slice_codeunits(keys, 0, _POSTCODE_PREFIX_LENGTH)
    unpadded = pc.ascii_ltrim(keys, "0")
    is_zero = pc.and_(pc.equal(unpadded, ""), pc.not_equal(keys, ""))
    return hash_texts(pc.if_else(is_zero, "0", unpadded))


class ColumnProfile:
    """An encoded column with its inferred role, and lazy statistics of its values."""

    def __init__(
        self, encoded: EncodedColumn, role: str | None, is_shared_party: bool = False
    ) -> None:
        self.encoded, self.role, self.is_shared_party = encoded, role, is_shared_party

    @cached_property
    def counts(self) -> np.ndarray:
        """The row count of each value."""
        return self.encoded.count_values()

    @cached_property
    def filled_fraction(self) -> float:
        """The fraction of non-missing rows."""
        return int(self.counts.sum()) / max(len(self.encoded.codes), 1)

    @cached_property
    def _sample(self) -> pa.Array:
        return sample_distinct_values(self.encoded.values)

    @cached_property
    def is_date(self) -> bool:
        """Whether the values are dates, including timestamps that have no role."""
        if self.role not in (None, "category", "identifier", "number"):
            return self.role == "date"
        is_parsed = ~np.isnat(parse_dates(self._sample).days)
        return is_parsed.sum() > _MIN_DATE_FRACTION * len(is_parsed)

    @cached_property
    def _sampled_integers(self) -> np.ndarray:
        """The sampled values' integers, ignoring a prefix such as `ID-`."""
        digits = pc.extract_regex(self._sample, r"^[A-Za-z#_-]*(?P<digits>[0-9]{1,18})$")
        return digits.drop_null().field("digits").cast(pa.int64()).to_numpy()

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the values consist of digits and punctuation."""
        is_decimal = np.asarray(pc.ascii_is_decimal(keep_alphanumeric(self._sample)))
        return bool(is_decimal.sum() > _MIN_NUMERIC_FRACTION * len(is_decimal))

    @cached_property
    def is_guessable(self) -> bool:
        """Whether the values are integers so dense that an unrelated column would share many."""
        integers = self._sampled_integers
        if len(integers) <= _MIN_NUMERIC_FRACTION * len(self._sample) or self.is_date:
            return False
        return int(np.ptp(integers)) < _MAX_GUESSABLE_RANGE_RATIO * len(self.counts)

    def holds_integers(self, minimum: int, maximum: int) -> bool:
        """Return whether the values are varied integers, mostly from `minimum` to `maximum`."""
        integers = self._sampled_integers
        count = int(np.count_nonzero((minimum <= integers) & (integers <= maximum)))
        return count >= max(_MIN_VARIED_COUNT, _MIN_NUMERIC_FRACTION * len(self._sample))

    @property
    def is_serial_key(self) -> bool:
        """Whether the values number the rows, so that those of two systems coincide."""
        is_key = len(self.counts) >= _MIN_KEY_DISTINCT_FRACTION * self.counts.sum()
        return bool(is_key) and self.is_guessable

    def normalize_values(self, values: pa.Array) -> pa.Array:
        """Return distinct `values` of this column with ISO dates, and "" for placeholders."""
        if self.is_date:
            return format_iso_dates(values)
        if len(values) > _MAX_VALUES_FOR_PLACEHOLDER_CHECK or self.is_guessable:
            return values
        return pc.if_else(is_placeholder(values, kind=self.role or "text"), "", values)

    @cached_property
    def key_hashes(self) -> np.ndarray:
        """The comparison key hash of each value; 0 for a placeholder."""
        return hash_comparison_keys(self.normalize_values(self.encoded.values), self.role)

    @cached_property
    def sorted_hashes(self) -> np.ndarray:
        """The nonzero `key_hashes` in ascending order."""
        return np.sort(self.key_hashes[self.key_hashes != 0])

    def contains_hashes(self, hashes: np.ndarray) -> np.ndarray:
        """Return which of `hashes` occur in this column."""
        first, last = (np.searchsorted(self.sorted_hashes, hashes, s) for s in ("left", "right"))
        return last > first


def compute_value_overlap(left: ColumnProfile, right: ColumnProfile) -> float:
    """Return the fraction of the smaller set of distinct values that is in the larger."""
    smaller, larger = sorted((left, right), key=lambda column: len(column.sorted_hashes))
    sample = smaller.sorted_hashes[:_SAMPLE_SIZE]
    return np.count_nonzero(larger.contains_hashes(sample)) / max(len(sample), 1)
