"""Header matching: headers against a list of targets, and against one another."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

HEADER_ALIASES = {
    "zip": "postal_code",
    "zip_code": "postal_code",
    "gba": "gross_floor_area",
    "building_address": "address_line_1",
    "ubi": "tax_lot_id",
}
_MAX_SUGGESTIONS = 5
_UNINFORMATIVE_HEADER = re.compile(r"(col|column|field|var|unnamed|[a-z])?_?[0-9]*")


class MappingSuggestion(NamedTuple):
    """A target for a header, and why: `previous`, `default` or `similarity`."""

    raw_column: Hashable
    target: str
    confidence: int
    source: str


def to_header_key(header: Hashable) -> str:
    """Return `header` in lower case, with `_` for each non-alphanumeric run."""
    return re.sub(r"[\W_]+", "_", str(header).strip().lower())


def _select_one_to_one(ranked_choices: Iterable[MappingSuggestion]) -> list[MappingSuggestion]:
    """Select greedily from `ranked_choices`, using each side at most once."""
    chosen, lefts, rights = [], set(), set()
    for choice in ranked_choices:
        if choice[0] not in lefts and choice[1] not in rights:
            chosen.append(choice)
            lefts.add(choice[0])
            rights.add(choice[1])
    return chosen


def suggest_targets(
    headers: Sequence[Hashable],
    targets: Sequence[str],
    known: Mapping[str, Mapping[Hashable, str | None]],
    aliases: Mapping[str, str],
    threshold: float,
) -> list[MappingSuggestion]:
    """Return a one-to-one assignment of `headers` to `targets`.

    `known` holds mappings by source, in order of precedence. A target of None excludes the header.
    """
    aliases = {to_header_key(alias).strip("_"): target for alias, target in aliases.items()}
    by_key = {
        source: {to_header_key(h): t for h, t in mapping.items()}
        for source, mapping in known.items()
    }
    choices: list[MappingSuggestion] = []
    for header in headers:
        stored_targets = [
            (source, known[source].get(header, mapping[to_header_key(header)]))
            for source, mapping in by_key.items()
            if to_header_key(header) in mapping
        ]
        if stored_targets and stored_targets[0][1] is None:
            continue
        choices += [
            MappingSuggestion(header, t, 100, source)
            for source, t in stored_targets
            if t and t in targets
        ]
        choices += _rank_similar_targets(header, targets, aliases)
    source_order = [*known, "similarity"]
    choices.sort(
        key=lambda c: (source_order.index(c.source), -c.confidence, str(c.raw_column), c.target)
    )
    return _select_one_to_one(choice for choice in choices if choice.confidence >= threshold)


def _rank_similar_targets(
    header: Hashable, targets: Sequence[str], aliases: Mapping[str, str]
) -> list[MappingSuggestion]:
    from rapidfuzz.distance import JaroWinkler

    header_key, keys = to_header_key(header), [to_header_key(target) for target in targets]
    alias = to_header_key(aliases.get(header_key.strip("_"), header_key))
    spellings = {alias} if alias in keys and header_key not in keys else {alias, header_key}
    choices = []
    for target, key in zip(targets, keys, strict=True):
        best = max(
            JaroWinkler.similarity(spelling, key, prefix_weight=0.1) for spelling in spellings
        )
        choices.append(MappingSuggestion(header, target, int(100 * best + 1e-9), "similarity"))
    return sorted(choices, key=lambda choice: (-choice.confidence, choice.target))[
        :_MAX_SUGGESTIONS
    ]


def compute_header_similarity(left: Hashable, right: Hashable) -> float:
    """Return 1 for equal words, at least 0.9 for a subset, 0 for an uninformative header."""
    from rapidfuzz import fuzz

    left_words, right_words = _to_header_words(str(left)), _to_header_words(str(right))
    if not (left_words and right_words):
        return 0
    if left_words.replace(" ", "") == right_words.replace(" ", ""):
        return 1
    subset_ratio = fuzz.token_set_ratio(left_words, right_words)
    return (9 * subset_ratio + fuzz.token_sort_ratio(left_words, right_words)) / 1000


@lru_cache(maxsize=4096)
def _to_header_words(header: str) -> str:
    """Return the words of `header`, or of the last segment of a URI; "" if uninformative."""
    header = re.sub(r"^\w+://.*[/#](?=.)", "", header)
    key = to_header_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)).strip("_")
    if _UNINFORMATIVE_HEADER.fullmatch(key):
        return ""
    return HEADER_ALIASES.get(key, key).replace("_", " ")
