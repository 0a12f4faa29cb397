"""Rules that convert the tokens of one street line to its standard form.

They only select, order and mark tokens, so a result is valid for every line with the same token
pattern. Normalization that depends on the digits is in `normalize_house_number`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from workbench.standardize.addresses import lexicon
from workbench.standardize.addresses.lexicon import (
    DIRECTIONS,
    FRACTIONS,
    POSITIONS,
    STREET_SUFFIXES,
    UNIT_DESIGNATORS,
)

_DIGIT = re.compile(r"[0-9]")
_DIGITS = re.compile(r"[0-9]+")
_ORDINAL = re.compile(r"[0-9]+(st|nd|rd|th)")
_GRID_NUMBER = re.compile(r"[nsew][0-9]+([nsew][0-9]+)?")
_RANGE = re.compile(r"([0-9]+)(?: ?[-/\\] ?| )([0-9]+)")
_ZIP = re.compile(r"[0-9]{5}(-?[0-9]{4})?")
_UNIT_ORDER = {"building": 0, "floor": 1}


class AddressToken(NamedTuple):
    """An output token, and its position in the input line."""

    text: str
    position: int = -1  # Its position in the line; -1 for a word that the rules supply.
    use_standard_form: bool = False  # Whether to render its standard form from the lexicon.

    def to_standard_form(self) -> AddressToken:
        return AddressToken(self.text, self.position, True)


class StreetLine(NamedTuple):
    """Renders as `number street unit` if `is_number_first`, else `street number remainder unit`."""

    number: list[AddressToken]
    street: list[AddressToken]
    remainder: list[AddressToken]
    unit: list[AddressToken]
    is_number_first: bool
    is_parsed: bool
    has_prefix: bool = False  # Whether `street` names a building or a recipient, not the street.
    is_box: bool = False


PO_BOX_TOKENS = [AddressToken("po"), AddressToken("box")]


def has_digit(word: str) -> bool:
    return bool(_DIGIT.search(word))


def is_identifier(word: str) -> bool:
    """Return whether `word` can identify a unit or a road: it has a digit, or is one letter."""
    return has_digit(word) or (len(word) == 1 and word.isalpha())


def is_ordinal(word: str) -> bool:
    return bool(_ORDINAL.fullmatch(word))


def is_zip(word: str) -> bool:
    return bool(_ZIP.fullmatch(word))


def is_numbered_road(word: str) -> bool:
    return STREET_SUFFIXES.get(word) in lexicon.NUMBERED_ROAD_SUFFIXES


def is_house_number(word: str) -> bool:
    return bool(_DIGIT.match(word)) and not is_ordinal(word)


def is_grid_number(word: str) -> bool:
    """Return whether `word` is a grid house number, such as `w152n8140` or `n8140`."""
    return bool(_GRID_NUMBER.fullmatch(word))


def is_ascending_range(first: str, second: str) -> bool:
    """Return whether `first` and `second` are ascending numbers of equal length."""
    if not (_DIGITS.fullmatch(first) and _DIGITS.fullmatch(second)):
        return False
    first, second = first.lstrip("0"), second.lstrip("0")
    return len(first) == len(second) and first < second


def match_phrase_before(texts: Sequence[str], end: int, phrases: list[list[str]]) -> int:
    """Return the length of the first of `phrases` that ends just before `texts[end]`, or 0."""
    return next((len(p) for p in phrases if list(texts[max(end - len(p), 0) : end]) == p), 0)


def parse_street_line(words: list[AddressToken]) -> StreetLine:
    """Parse `words`, which contain no commas, into number, street and units."""
    texts = [word.text for word in words]
    box: list[AddressToken] = []
    if box_span := _find_box(texts):
        start, index = box_span
        if start == 0:
            return StreetLine(
                [words[index]], PO_BOX_TOKENS, [], words[index + 1 :], False, True, is_box=True
            )
        if index == len(words) - 1:
            box, words = [*PO_BOX_TOKENS, words[index]], words[:start]
    elif index := _find_route_box(texts):
        route = [word for word in words[:index] if word.text != "#"]
        return StreetLine([words[index]], route, [], words[index + 1 :], False, True, is_box=True)
    words, unit = _extract_units(words)
    texts = [word.text for word in words]
    count = _count_number_tokens(texts)
    street = _abbreviate_tokens(words[count:])
    if count:
        return StreetLine(words[:count], street, [], unit + box, True, bool(street))
    if index := _find_later_number(texts):
        return StreetLine(
            [street[index]], street[:index], street[index + 1 :], unit + box, False, True
        )
    is_road = len(street) > 1 and any(
        w.use_standard_form and w.text in STREET_SUFFIXES for w in street[1:]
    )
    return StreetLine([], street, [], unit + box, True, is_road or bool(box))


def _find_box(texts: list[str]) -> tuple[int, int] | None:
    """Return the start index of `po box`, in any spelling, and the index of its number."""
    for end in range(1, len(texts)):
        if "box" in texts[end - 1] and (
            length := match_phrase_before(texts, end, lexicon.BOX_PHRASES)
        ):
            index = end + (texts[end] == "#")
            if index < len(texts) and is_identifier(texts[index]):
                return end - length, index
    return None


def _find_route_box(texts: list[str]) -> int:
    """Return the index of the box number in `rr 2 box 15` or `psc 802 box # 74`, or 0."""
    words = [(index, text) for index, text in enumerate(texts[:6]) if text != "#"]
    if len(words) < 4 or words[2][1] != "box" or has_digit(words[0][1]):
        return 0
    return words[3][0] if has_digit(words[1][1]) and is_identifier(words[3][1]) else 0


def _extract_units(words: list[AddressToken]) -> tuple[list[AddressToken], list[AddressToken]]:
    """Return the words that belong to no unit, and the units' words in the standard order."""
    remaining: list[AddressToken] = []
    texts = [word.text for word in words]
    end, trailing_units = _extract_trailing_units(words, texts)
    units: list[list[AddressToken]] = []
    index = 0
    while index < end:
        unit, length = _read_inner_unit(words, texts, index, end)
        if unit:
            units.append(unit)
        else:
            remaining.append(words[index])
        index += length
    if not _is_number_and_street([word.text for word in remaining]) or any(
        len(unit) == 1 and unit[0].text in UNIT_DESIGNATORS for unit in trailing_units
    ):
        remaining, units = words[:end], []
    ordered = sorted(
        units + trailing_units,
        key=lambda unit: _UNIT_ORDER.get(UNIT_DESIGNATORS.get(unit[0].text, ""), 2),
    )
    return remaining, [word.to_standard_form() for unit in ordered for word in unit]


def _is_number_and_street(texts: list[str]) -> bool:
    """Return whether `texts` is a house number and a street, with no remaining unit token."""
    number_length = _count_number_tokens(texts)
    street = texts[number_length:]
    if len(texts) > 1 and is_house_number(texts[1]) and is_house_number(texts[-1]):
        return False  # Removing a unit must not create a range of house numbers.
    return bool(number_length and street) and not _has_unit_word(texts) and "-" not in street


def _has_unit_word(texts: list[str]) -> bool:
    return any(text in UNIT_DESIGNATORS or text in ("#", "box") for text in texts)


def _read_inner_unit(
    words: list[AddressToken], texts: list[str], index: int, end: int
) -> tuple[list[AddressToken], int]:
    """Return the unit that starts at `index` (empty if none) and the number of words read."""
    first, second, third = [*texts[index : min(index + 3, end)], "", ""][:3]
    if first in UNIT_DESIGNATORS and second == "#" and is_identifier(third):
        return [words[index], words[index + 2]], 3
    if second and _is_nth_floor(texts, index + 2):
        return [words[index + 1], words[index]], 2
    # In `# 4 Mill Rd`, 4 is the house number.
    is_leading = index == 0 and is_house_number(third)
    is_unit_sign = first == "#" and (is_leading or is_house_number(texts[0]))
    if (first in UNIT_DESIGNATORS or is_unit_sign) and is_identifier(second):
        return words[index : index + 2], 2
    return [], 1


def _extract_trailing_units(
    words: list[AddressToken], texts: list[str]
) -> tuple[int, list[list[AddressToken]]]:
    """Return the start index of the trailing units, and the tokens of each."""
    units: list[list[AddressToken]] = []
    end = len(words)
    while end >= 2:
        before, last = texts[end - 2], texts[end - 1]
        has_unit_word = (
            end > 2 and texts[end - 3] in UNIT_DESIGNATORS and not _is_nth_floor(texts, end - 2)
        )
        is_unit_identifier = is_identifier(
            DIRECTIONS.get(last, last)
        )  # `Suite North` is `suite n`.
        if (
            not is_unit_identifier
            and last.isalpha()
            and last not in UNIT_DESIGNATORS
            and last not in STREET_SUFFIXES
        ):
            is_unit_identifier = _ends_with_road(texts, end - 2 - (before == "#" and has_unit_word))
        if is_unit_identifier and before == "#" and has_unit_word:
            unit, length = [words[end - 3], words[end - 1]], 3
        elif is_unit_identifier and (before == "#" or before in UNIT_DESIGNATORS):
            unit, length = [words[end - 2], words[end - 1]], 2
        elif _is_nth_floor(texts, end):
            unit, length = [words[end - 1], words[end - 2]], 2
        elif before == "box" and has_digit(last) and _ends_with_road(texts, end - 2):
            unit, length = [words[end - 2], words[end - 1]], 2
        elif last in POSITIONS and _ends_with_road(texts, end - 1):
            unit, length = [words[end - 1]], 1
        elif last in UNIT_DESIGNATORS and before in STREET_SUFFIXES and end > 3 and not units:
            unit, length = [words[end - 1]], 1  # Its identifier was left out.
        else:
            break
        units.append(unit)
        end -= length
    return end, units[::-1]


def _ends_with_road(texts: list[str], end: int) -> bool:
    """Return whether `texts[:end]` has a number, a name, a suffix and an optional direction."""
    end -= end > 0 and texts[end - 1] in DIRECTIONS
    return end > 2 and texts[end - 1] in STREET_SUFFIXES


def _is_nth_floor(texts: list[str], end: int) -> bool:
    return (
        end > 1 and UNIT_DESIGNATORS.get(texts[end - 1]) == "floor" and is_ordinal(texts[end - 2])
    )


def _count_number_tokens(texts: list[str]) -> int:
    """Return the number of leading tokens that form the house number."""
    if len(texts) > 2 and is_grid_number(texts[0]):
        return 1
    if not texts or not is_house_number(texts[0]):
        return 0
    count = 1
    if len(texts) > 2 and texts[1] in ("-", "/", "\\") and _RANGE.fullmatch(" ".join(texts[:3])):
        count = 3
    elif len(texts) > 1 and texts[1] not in FRACTIONS and _RANGE.fullmatch(" ".join(texts[:2])):
        has_separator = not (_DIGITS.fullmatch(texts[0]) and _DIGITS.fullmatch(texts[1]))
        if has_separator or (
            is_ascending_range(texts[0], texts[1]) and _find_name_end(texts[1:]) > 1
        ):
            count = 2
    return count + (count < len(texts) and texts[count] in FRACTIONS)


def _find_name_end(texts: list[str]) -> int:
    """Return the end index of a street name, before its final suffix and direction."""
    end = len(texts)
    end -= end > 1 and texts[end - 1] in DIRECTIONS
    return end - (end > 0 and texts[end - 1] in STREET_SUFFIXES)


def _abbreviate_tokens(street: list[AddressToken]) -> list[AddressToken]:
    texts = [word.text for word in street]
    end = _find_name_end(texts)
    start = int(end > 1 and texts[0] in DIRECTIONS)
    abbreviated_indices = {*range(start), *range(end, len(texts))}
    if start < end and texts[start] == "saint":
        abbreviated_indices.add(start)
    has_suffix = end < len(texts) and texts[end] in STREET_SUFFIXES
    if (
        not has_suffix
        and end > 1
        and is_identifier(texts[end - 1])
        and texts[end - 2] in STREET_SUFFIXES
    ):
        abbreviated_indices.add(end - 2)
    return [
        word.to_standard_form() if index in abbreviated_indices else word
        for index, word in enumerate(street)
    ]


def _find_later_number(texts: list[str]) -> int:
    """Return the index of a house number after its street, as in `Hauptstraße 12`, or 0."""
    for index in range(1, len(texts)):
        before = texts[index - 1]
        if is_numbered_road(before) or is_zip(texts[index]):
            break
        if is_house_number(texts[index]) and before != "#" and before not in UNIT_DESIGNATORS:
            return index
    return 0


def read_prefixed_line(words: list[AddressToken], start: int) -> StreetLine | None:
    """Read a line whose house number is `words[start]`, after a building's or recipient's name."""
    line = parse_street_line(words[start:])
    if not (line.is_number_first and line.number and line.street) or len(line.number) > 1:
        return None
    prefix, unit = _extract_units(words[:start])
    texts = [word.text for word in prefix]
    if (
        not prefix
        or prefix[0].text in DIRECTIONS
        or _has_unit_word(texts)
        or any(map(is_identifier, texts))
    ):
        return None  # An identifier may distinguish two addresses, so it stays in the street.
    return StreetLine(line.number, prefix, line.street, unit + line.unit, False, True, True)


def normalize_house_number(number: str) -> str:
    """Normalize a leading house number: `048-b` is `48b`, and `510 / 38` is `510-538`."""
    if number in FRACTIONS:
        return number
    if number[-3:] in FRACTIONS and number[-4] in " -":
        return f"{normalize_house_number(number[:-4])} {number[-3:]}"
    number = strip_leading_zeros(number)
    range_match = _RANGE.fullmatch(number)
    if not range_match:
        return re.sub(r"^([0-9]+)-([^\W\d_])$", r"\1\2", number) if "-" in number else number
    start, end = range_match.groups()
    expanded_end = strip_leading_zeros(start[: max(len(start) - len(end), 0)] + end)
    is_ascending = (len(expanded_end), expanded_end) > (len(start), start)
    return f"{start}-{expanded_end if is_ascending else end}"


def strip_leading_zeros(number: str) -> str:
    return re.sub(r"^0+(?=[0-9])", "", number) if number.startswith("0") else number


def normalize_unit_identifiers(units: str) -> str:
    """Normalize the identifiers in `units`: `floor 2nd apt 4-b` is `floor 2 apt 4b`."""
    units = re.sub(r"(?<![0-9])-|-(?![0-9])", "", units)  # `1-23` differs from `12-3`.
    units = re.sub(r"(?<=\bfloor )([0-9]+)(st|nd|rd|th)\b", r"\1", units)
    return re.sub(r"(?<=\bbox )0+(?=[0-9])", "", units)
