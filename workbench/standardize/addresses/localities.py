"""Detection of the city, state and ZIP code at the end of a one-line US address.

Tokens are removed only if they include a US state, so other addresses are unchanged.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from workbench.standardize.addresses.lexicon import (
    BOX_PHRASES,
    COUNTRY_PHRASES,
    DIRECTIONS,
    ROAD_SUFFIXES,
    STANDARD_FORMS,
    STATE_CODES,
    STREET_SUFFIXES,
    UNIT_DESIGNATORS,
)
from workbench.standardize.addresses.rules import (
    has_digit,
    is_grid_number,
    is_house_number,
    is_identifier,
    is_numbered_road,
    is_ordinal,
    is_zip,
    match_phrase_before,
)
from workbench.standardize.addresses.token_patterns import COMMA

_MAX_STATE_TOKENS = 3  # words
_MAX_TAGGED_TOKENS = 24  # tokens; a longer line is free text, and is not tagged


class LocalitySpans(NamedTuple):
    """Token index ranges. The street line is everything before the city."""

    city: range
    state: range
    postal_code: range
    is_resolved: bool = True  # If not, the city is a suffix of `city`, or there is no locality.


def find_locality(texts: Sequence[str]) -> LocalitySpans | None:
    """Return the locality at the end of a line's tokens; the first, if it is repeated."""
    locality = _find_locality_before(texts, len(texts))
    if locality and not locality.is_resolved:
        return locality if len(texts) <= _MAX_TAGGED_TOKENS else None
    while locality and (earlier := _find_locality_before(texts, locality.city.start)):
        a, b = (texts[spans.city.start : spans.state.stop] for spans in (earlier, locality))
        if not (earlier.is_resolved and (earlier.postal_code or a == b)):
            break
        locality = earlier
    return locality


def _skip_commas(texts: Sequence[str], end: int) -> int:
    while end and texts[end - 1] == COMMA:
        end -= 1
    return end


def _find_locality_before(texts: Sequence[str], end: int) -> LocalitySpans | None:
    end = _skip_commas(texts, end)
    end = _skip_commas(texts, end - match_phrase_before(texts, end, COUNTRY_PHRASES))
    postal_code = range(end - bool(end and is_zip(texts[end - 1])), end)
    end = _skip_commas(texts, postal_code.start)
    starts = range(max(end - _MAX_STATE_TOKENS, 1), end)
    state = next((range(s, end) for s in starts if " ".join(texts[s:end]) in STATE_CODES), None)
    if not state:
        return None
    city, is_resolved = _find_city_before(texts, _skip_commas(texts, state.start))
    locality = LocalitySpans(city, state, postal_code, is_resolved)
    return locality if city.start and _is_plausible_state(texts, locality) else None


def _find_city_before(texts: Sequence[str], end: int) -> tuple[range, bool]:
    """Return the tokens before `end` that are or contain the city, and which applies."""
    start = end
    while start and not _is_street_terminator(texts, start - 1):
        start -= 1
    leading_tokens = [text for text in texts[: min(start, 4)] if text not in (COMMA, "#")]
    if (
        start > 3
        or len(leading_tokens) > 1
        or (leading_tokens and not has_digit(leading_tokens[0]))
    ):
        is_unit = not has_digit(texts[start - 1]) or texts[start - 2] in (
            *UNIT_DESIGNATORS,
            "#",
            "box",
        )
        if is_unit or not any(t in STREET_SUFFIXES or t in DIRECTIONS for t in texts[start:end]):
            return range(start, end), True
    elif not (
        leading_tokens and is_ordinal(leading_tokens[0])
    ):  # What follows starts with the street's name.
        start += 1 + (start + 1 < end and texts[start] in DIRECTIONS)
    return _find_city_after_street(texts, range(start, end))


def _find_city_after_street(texts: Sequence[str], words: range) -> tuple[range, bool]:
    """Return as `_find_city_before`, for tokens that follow a street name without a comma."""
    roads = [index for index in words if _is_road(texts[index])]
    if roads:
        # A second `st` starts a name such as St Louis.
        start = 1 + max(index for index in roads if index == roads[0] or texts[index] != "st")
        following = texts[start] if start < words.stop else ""
        if following not in ("north", "south", "east", "west"):
            return range(start + (following in DIRECTIONS), words.stop), True
        return range(start, words.stop), False
    has_suffix = any(texts[index] in STREET_SUFFIXES for index in words)
    if not words or not (has_suffix or has_digit(texts[0])):
        return range(0), True
    return words, len(words) == 1 and not has_suffix and texts[words[0]] not in DIRECTIONS


def _is_road(word: str) -> bool:
    return STREET_SUFFIXES.get(word) in ROAD_SUFFIXES


def _is_street_terminator(texts: Sequence[str], index: int) -> bool:
    """Return whether the token at `index` cannot be part of a city name."""
    word, before = texts[index], texts[index - 1] if index else ""
    # `flat` can be part of a city name: Big Flat, AR.
    if word == COMMA or has_digit(word) or (word in UNIT_DESIGNATORS and word != "flat"):
        return True
    is_road_letter = is_numbered_road(before) and word not in DIRECTIONS
    return is_identifier(word) and (
        is_road_letter or before in UNIT_DESIGNATORS or before in ("#", "box")
    )


def _is_plausible_state(texts: Sequence[str], locality: LocalitySpans) -> bool:
    """Return False where the state is the end of `Oak Ct`, `Elm St NE` or `N Washington`."""
    first = locality.state.start
    after_comma = texts[first - 1] == COMMA
    has_suffix = any(text in STREET_SUFFIXES for text in texts[max(first - 8, 1) : first - 1])
    if locality.postal_code:
        is_street_word = texts[first] in STREET_SUFFIXES or texts[first] in DIRECTIONS
        if after_comma or not is_street_word:
            return True
        return has_suffix and bool(locality.city) and not _is_road(texts[first - 1])
    is_box = "box" in texts[:4] or any(list(texts[: len(p)]) == p for p in BOX_PHRASES)
    if not locality.city or not (is_box or is_house_number(texts[0]) or is_grid_number(texts[0])):
        return False
    is_code = len(locality.state) == 1 and len(texts[first]) == 2
    is_plain_code = is_code and texts[first] not in STANDARD_FORMS
    if after_comma:
        return is_plain_code or locality.is_resolved
    return is_plain_code and (has_suffix or is_box)


def resolve_city_start(
    texts: Sequence[str], pattern: Sequence[str], locality: LocalitySpans
) -> int | None:
    """Return the start of an unresolved city according to usaddress, or None if it finds none.

    Tokens that cannot affect the result are replaced by their representatives in `pattern`, so the
    tagger runs once per town rather than once per address.
    """
    relevant_indices = range(max(locality.city.start, locality.city.stop - 2), locality.state.stop)
    end = max(locality.state.stop, locality.postal_code.stop)
    labels = _tag_tokens(
        tuple(texts[index] if index in relevant_indices else pattern[index] for index in range(end))
    )
    city = next(
        (index for index in locality.city if labels[index] == "PlaceName"), locality.city.stop
    )
    return city if labels[locality.state.stop - 1] == "StateName" else None


def find_house_number(pattern: tuple[str, ...]) -> int | None:
    """Return the index that usaddress gives a house number after a building's or recipient's name.

    Only a `pattern` with a number, a name and then a road suffix is tagged. Its tokens are
    representatives, so usaddress runs once for all lines with that pattern.
    """
    if len(pattern) > _MAX_TAGGED_TOKENS:
        return None
    candidates = [
        index
        for index in range(1, len(pattern))
        if is_house_number(pattern[index]) and any(map(_is_road, pattern[index + 2 :]))
    ]
    if not candidates:
        return None
    labels = _tag_tokens(pattern)
    return next((index for index in candidates if labels[index] == "AddressNumber"), None)


@lru_cache(maxsize=1 << 16)
def _tag_tokens(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Return usaddress's label per token: "" for punctuation, or for all if it splits otherwise."""
    import usaddress

    is_word = [any(map(str.isalnum, text)) for text in texts]
    tagger_input = (
        text for text, word in zip(texts, is_word, strict=True) if word or text == COMMA
    )
    tagged = usaddress.parse(" ".join(tagger_input).replace(" ,", ","))
    if len(tagged) != sum(is_word):
        return ("",) * len(texts)
    labels = (label for _, label in tagged)
    return tuple(next(labels) if word else "" for word in is_word)
