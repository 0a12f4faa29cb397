"""Reference comparison levels of parsed names, phones, dates and addresses."""

import math
from collections import Counter
from typing import NamedTuple

from rapidfuzz.distance import OSA

from workbench.kernels.comparison import record_arrays as r


class ParsedValue(NamedTuple):
    """An ASCII text and its features, in which 0 means absent."""

    text: str
    features: tuple = (0, 0, 0, 0)
    frequency: float = 1.0
    is_known_name: bool = False


def sort_texts(left, right):
    return sorted((left.text, right.text), key=lambda text: (len(text), text))


def is_affix(short, long):
    return long.startswith(short) or long.endswith(short)


def is_conflict(left, right):
    return bool(left and right and left != right)


def compare_names(left, right, nickname_pairs):
    short, long = sort_texts(left, right)
    edits = OSA.distance(short, long)
    nicknames, prefixes, _, _ = zip(left.features, right.features, strict=True)
    if edits == 0:
        return r.EQUAL
    if len(short) == 1:
        return r.WEAK_PARTIAL if long.startswith(short) else r.DIFFERENT
    if tuple(sorted(nicknames)) in nickname_pairs:
        return r.VARIANT
    if edits == 1:
        low, high = sorted((left.frequency, right.frequency))
        distinct_names = left.is_known_name and right.is_known_name and high / low < 40
        return r.LOOKALIKE if distinct_names or len(long) < 4 else r.TYPO
    if len(short) >= 3 and is_affix(short, long):
        return r.PART
    if edits == 2 and len(long) >= 5:
        return r.NEAR
    abbreviated = short[0] == long[0] and Counter(short) <= Counter(long)
    return r.SOME if abbreviated or prefixes[0] == prefixes[1] != 0 else r.DIFFERENT


def compare_phones(left, right):
    short, long = sort_texts(left, right)
    edits = OSA.distance(short, long)
    local_numbers, countries, _, _ = zip(left.features, right.features, strict=True)
    if is_conflict(*countries):
        return r.DIFFERENT
    if edits == 0:
        return r.EQUAL
    if local_numbers[0] == local_numbers[1] != 0:
        return r.PART if is_affix(short, long) else r.TYPO if edits == 1 else r.SOME
    if edits == 1 and len(short) >= 3:
        return r.TYPO
    return r.NEAR if edits == 2 and len(short) >= 6 else r.DIFFERENT


def compare_dates(left, right):
    """Compare texts of the form yyyymmdd, in which the century 00 means unknown."""
    a, b = left.text, right.text
    gap = abs(int(a[:4]) - int(b[:4]))
    if "00" in (a[:2], b[:2]):
        a, b = a[2:], b[2:]
        gap = min(abs(int(a[:2]) - int(b[:2]) + shift) for shift in (-100, 0, 100))
    if a == b:
        return r.EQUAL
    if gap == 0 and a[-4:] == b[-2:] + b[-4:-2]:
        return r.VARIANT
    if gap == 0 and "0101" in (a[-4:], b[-4:]):
        return r.PART
    if OSA.distance(a, b) == 1:
        return r.TYPO
    if sum(x != y for x, y in zip(a, b, strict=True)) == 2 and (gap <= 10 or a[-4:] != b[-4:]):
        return r.NEAR
    return r.SOME if gap <= 1 else r.FEW if gap <= 10 else r.DIFFERENT


def is_street_typo(short, long):
    edits = OSA.distance(short, long)
    if edits == 2:
        return len(short) >= 8 and short[0] == long[0]
    if edits != 1:
        return False
    if len(short) == len(long) and sorted(short) != sorted(long):
        return len(short) >= (4 if short[0] == long[0] else 5)
    return len(short) >= 3


def compare_addresses(left, right):
    short, long = sort_texts(left, right)
    houses, units, directions, suffixes = zip(left.features, right.features, strict=True)
    typo = is_street_typo(short, long)
    truncated = not all(suffixes) and len(short) >= 4 and is_affix(short, long)
    designators_differ = any(
        is_conflict(list(filter(predicate, short)), list(filter(predicate, long)))
        for predicate in (str.isdigit, str.isupper)
    )
    if designators_differ or not (short == long or typo or truncated):
        return r.FEW if houses[0] == houses[1] != 0 else r.DIFFERENT
    if houses[0] != houses[1]:
        return r.SOME if all(houses) else r.WEAK_PARTIAL
    if is_conflict(*units):
        return r.NUMBER_CONFLICT
    if is_conflict(*directions) or is_conflict(*suffixes):
        return r.LOOKALIKE
    if units[0] != units[1]:
        return r.PART
    return r.VARIANT if short == long else r.TYPO if typo else r.NEAR


def compute_great_circle_distance(left, right):
    """Return the haversine distance in meters of two (latitude, longitude) pairs."""
    (lat_a, lon_a), (lat_b, lon_b) = (map(math.radians, point) for point in (left, right))
    haversine = math.sin((lat_a - lat_b) / 2) ** 2
    haversine += math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_a - lon_b) / 2) ** 2
    return 2 * 6_371_009 * math.asin(math.sqrt(haversine))


def find_graded_level(gap, levels, limits):
    return next(
        (level for level, limit in zip(levels, limits, strict=True) if gap <= limit), r.DIFFERENT
    )


def compare_points(left, right):
    distance = compute_great_circle_distance(left, right)
    return find_graded_level(distance, r.DISTANCE_LEVELS, r.MAX_DISTANCES_METERS)


def compare_measures(left, right):
    return find_graded_level(100 * abs(math.log(left / right)), r.CLOSENESS_LEVELS, r.MAX_GAPS)
