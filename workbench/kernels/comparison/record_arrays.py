"""The array layout of standardized records, and the constants of the comparison kernels."""

from typing import NamedTuple

import numpy as np

# Comparison methods. Each field has one.
(
    METHOD_EXACT,
    METHOD_NAME,
    METHOD_CODE,
    METHOD_DATE,
    METHOD_EMAIL,
    METHOD_ADDRESS,
    METHOD_TOKENS,
    METHOD_EVENT_DATE,
    METHOD_CLOSENESS,
    METHOD_COORDINATES,
    METHOD_DIFFERENCE,  # This and the following methods are those of custom comparisons.
    METHOD_RATIO,
    METHOD_RADIUS,
    METHOD_CALLBACK,
) = range(14)

# Comparison levels, roughly from the strongest agreement to the weakest. Each method uses a subset.
(
    MISSING,
    EQUAL,
    VARIANT,
    TYPO,
    LOOKALIKE,
    NEAR,
    SWAPPED,
    PART,
    WEAK_PARTIAL,
    MOST,
    MANY,
    SOME,
    FEW,
    NUMBER_CONFLICT,
    DIFFERENT,
) = range(15)
LEVEL_COUNT = DIFFERENT + 1

# The graded levels of METHOD_COORDINATES, and the maximum distance of each.
DISTANCE_LEVELS = (VARIANT, TYPO, LOOKALIKE, NEAR, PART, MOST, MANY, SOME, FEW, NUMBER_CONFLICT)
MAX_DISTANCES_METERS = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000)
UNITS_PER_METER = 100
# The graded levels of METHOD_CLOSENESS, and the maximum gap of each, in years or log percent.
CLOSENESS_LEVELS = (NEAR, MOST, MANY, SOME, FEW)
MAX_GAPS = (1, 3, 10, 30, 100)
UNITS_PER_GAP = 1000
# The levels of a custom comparison, one for each of its thresholds, the strictest first.
THRESHOLD_LEVELS = (VARIANT, TYPO, LOOKALIKE, NEAR, PART, MOST)

# The columns of `ComparisonArrays.features`, by method. Zero means that a feature is absent.
FEATURE_COUNT = 4
FEATURE_NICKNAME, FEATURE_PREFIX = range(2)
FEATURE_ROW_COUNT = 3  # Of a name or a token list: see `ComparisonOptions.spelling_counts`.
FEATURE_SUBCODE = 0  # A postcode's district, or a phone number's last seven digits.
FEATURE_COUNTRY = 1  # A phone number's country calling code.
# The digits are yyyymmdd in binary-coded decimal.
FEATURE_YEAR, FEATURE_MONTH, FEATURE_DAY, FEATURE_DATE_DIGITS = range(4)
DIGITS_WITHOUT_CENTURY = 0xFFFFFF  # The century digits of a two-digit year are 0.
FEATURE_MAILBOX, FEATURE_EMAIL_LETTERS = range(2)
FEATURE_HOUSE_NUMBER, FEATURE_UNIT, FEATURE_DIRECTION, FEATURE_STREET_SUFFIX = range(4)
FEATURE_POSITION, FEATURE_SIGN = range(2)  # The position is in UNITS_PER_GAP.
# Columns 0 to 2 of a point are geocentric x, y and z. All four are in UNITS_PER_METER.
AXIS_COUNT = FEATURE_RESOLUTION = 3
FEATURE_LOW_BITS, FEATURE_HIGH_BITS = range(2)  # Of a float64 that is compared with a tolerance.
# The features of a token.
FEATURE_IS_NUMERIC, FEATURE_IS_MODEL_NUMBER, FEATURE_IS_GENERIC, FEATURE_IS_NGRAM = range(4)

# A value with more tokens is a long text, and its `token_codes` are sorted.
MAX_SHORT_TEXT_TOKENS = 32


class ComparisonArrays(NamedTuple):
    """Records as codes into one dictionary of values, shared by all fields and their tokens.

    The tokens of a METHOD_TOKENS value are its words. Under any other method, they are the
    elements of a multi-valued cell, and a single value has none.
    """

    codes: np.ndarray  # int32 (records, fields); -1 is missing
    methods: np.ndarray  # int64 (fields)
    swap_fields: np.ndarray  # int64 (fields): a later field that may hold this one's value, or -1
    is_multi_valued: np.ndarray  # bool (fields): whether any value has elements
    given_name_fields: np.ndarray  # int64: the fields of the given and the middle name, or empty
    data: np.ndarray  # The values' texts, as in `StringBuffer`.
    offsets: np.ndarray
    features: np.ndarray  # int32 (values, FEATURE_COUNT)
    character_masks: np.ndarray  # uint64 (values): see `strings.compute_character_masks`
    term_frequencies: np.ndarray  # float32 (values): relative frequency; for a word, its IDF weight
    is_known_name: np.ndarray  # bool (values): a valid name rather than a typo
    token_offsets: np.ndarray  # int64 (values + 1), into `token_codes`
    token_codes: np.ndarray  # int32 value codes
    nickname_pairs: np.ndarray  # int64, sorted: packed pairs of equivalent FEATURE_NICKNAME ids
    embedding_field: int = -1  # A name field that also holds values of other fields, or -1.
    tolerances: np.ndarray = np.empty((0, 0))  # (fields, THRESHOLD_LEVELS), ascending; NaN: unused
    callback_address: int = 0  # Of a `LevelCallback`. With 0, the caller computes those levels.
