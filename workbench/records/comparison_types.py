"""The comparison types: each has a method, and prior m and u probabilities for its levels."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from workbench.kernels.comparison import record_arrays as r

# The prior fraction of random point pairs within a distance grows as this power of the distance,
# up to MAX_DISTANCE_U_PRIOR at the last graded level. Settlements lie between lines and planes.
CORRELATION_DIMENSION = 1.4
MAX_DISTANCE_U_PRIOR = 0.5


class ComparisonLevel(NamedTuple):
    """A comparison level with its prior m and u probabilities."""

    m_probability: float
    u_probability: float
    description: str


class ComparisonSpec(NamedTuple):
    """The method and the priors of a comparison type.

    Attributes
    ----------
    levels : All levels except DIFFERENT, which has the remaining probability.
    correlation_group : Of the fields in one group, only the strongest evidence counts.
    related_level_probabilities : The probabilities of levels among related non-matches.
    max_disagreement_probability : The maximum total m probability of the levels from SOME on.
    """

    method: int
    levels: dict[int, ComparisonLevel]
    correlation_group: str = ""
    related_level_probabilities: Mapping[int, float] = {}
    max_disagreement_probability: float = 1.0

    def get_priors(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the prior m and u probabilities of each level."""
        table = np.zeros((2, r.LEVEL_COUNT))
        for index, level in self.levels.items():
            table[:, index] = level[:2]
        table[:, r.DIFFERENT] = 1 - table.sum(axis=1)
        return table[0], table[1]

    def clip_m_probabilities(self, learned: np.ndarray) -> np.ndarray:
        """Return the `learned` m probabilities within the bounds of this type.

        Without bounds, training classifies similar non-matches (members of a household, units of
        a building) as matches whose names or numbers differ.
        """
        clipped, disagreement_levels = learned.copy(), slice(r.SOME, None)
        for level, related_probability in self.related_level_probabilities.items():
            prior = self.levels[level].m_probability
            if related_probability > 2.5 * prior:
                clipped[level] = min(clipped[level], prior)
        clipped[disagreement_levels] *= min(
            1, self.max_disagreement_probability / clipped[disagreement_levels].sum()
        )
        if r.METHOD_DIFFERENCE <= self.method <= r.METHOD_RADIUS:  # Tolerances keep their ratios.
            clipped[: r.SOME] *= (1 - clipped[disagreement_levels].sum()) / clipped[: r.SOME].sum()
        clipped[r.EQUAL] += 1 - clipped.sum()
        return clipped

    def describe_level(self, level: int) -> str:
        """Return the user-facing description of `level`."""
        if level in self.levels:
            return self.levels[level].description
        return "missing" if level == r.MISSING else "different"


_SWAPPED = "found in the other column"


def _build_name_levels(
    equal: float, equal_u: float, nickname: float = 1e-4
) -> dict[int, ComparisonLevel]:
    return {
        r.EQUAL: ComparisonLevel(equal, equal_u, "the same"),
        r.VARIANT: ComparisonLevel(nickname, 2e-3, "forms of one name"),
        r.TYPO: ComparisonLevel(0.1, equal_u / 3, "one typing slip apart"),
        r.LOOKALIKE: ComparisonLevel(
            0.002 if nickname > 0.01 else 0.01, 4e-3, "one letter apart, but both may be real"
        ),
        r.NEAR: ComparisonLevel(0.02, 5e-3, "two letters apart"),
        r.SWAPPED: ComparisonLevel(0.01, equal_u / 3, _SWAPPED),
        r.PART: ComparisonLevel(0.02, equal_u / 2, "one is part of the other"),
        r.WEAK_PARTIAL: ComparisonLevel(0.02, 3e-3, "one is the other's initial"),
        r.SOME: ComparisonLevel(0.005 + nickname / 4, 0.02, "different, though they begin alike"),
    }


def _build_code_levels(
    equal: float, equal_u: float, typo_u: float, part: str = ""
) -> dict[int, ComparisonLevel]:
    return {
        r.EQUAL: ComparisonLevel(equal, equal_u, "the same"),
        r.TYPO: ComparisonLevel(0.04, typo_u, "one character apart"),
        r.NEAR: ComparisonLevel(0.005, min(0.1, typo_u * 10), "two characters apart"),
        r.SWAPPED: ComparisonLevel(0.01, equal_u, _SWAPPED),
        r.PART: ComparisonLevel(0.02, equal_u * 3, "one is the other cut short"),
        r.SOME: ComparisonLevel(0.01, min(0.1, equal_u * 10), part),
    }


def _build_date_levels(equal: float, typo_m: float, distant_m: float) -> dict[int, ComparisonLevel]:
    return {
        r.EQUAL: ComparisonLevel(equal, 1e-4, "the same"),
        r.VARIANT: ComparisonLevel(typo_m / 4, 1e-4, "day and month swapped"),
        r.TYPO: ComparisonLevel(typo_m, 1.5e-3, "one digit apart"),
        r.NEAR: ComparisonLevel(typo_m / 5, 0.015, "two digits apart"),
        r.PART: ComparisonLevel(
            typo_m / 4, 1e-3, "the same year, which is all that one of them gives"
        ),
        r.SOME: ComparisonLevel(distant_m, 0.03, "different, in the same or the next year"),
        r.FEW: ComparisonLevel(distant_m, 0.25, "years apart"),
    }


def _build_token_levels(*m_probabilities: float) -> dict[int, ComparisonLevel]:
    levels = {
        r.EQUAL: (1e-5, "the same"),
        r.VARIANT: (2e-5, "the same words in another order"),
        r.TYPO: (2e-5, "one typing slip apart"),
        r.NEAR: (5e-5, "the same words, some shortened or misspelt"),
        r.LOOKALIKE: (1e-3, "alike, but too short to be sure"),
        r.PART: (8e-4, "one has all the other's words and little more"),
        r.WEAK_PARTIAL: (2e-3, "one has all the other's words and many more"),
        r.MOST: (8e-4, "most words shared"),
        r.MANY: (3e-3, "more than half the words shared"),
        r.SOME: (0.02, "some words shared"),
        r.FEW: (0.05, "few words shared"),
        r.NUMBER_CONFLICT: (3e-3, "alike, but with different numbers"),
    }
    return {
        level: ComparisonLevel(m_probability, *levels[level])
        for level, m_probability in zip(levels, m_probabilities, strict=True)
    }


def _build_exact_levels(equal: float, equal_u: float) -> dict[int, ComparisonLevel]:
    return {r.EQUAL: ComparisonLevel(equal, equal_u, "the same")}


def _build_closeness_levels(
    descriptions: list[str], probabilities: list[tuple[float, float]]
) -> dict[int, ComparisonLevel]:
    """Return EQUAL and the CLOSENESS_LEVELS, given the (m, u) `probabilities` of each."""
    rows = zip(
        (r.EQUAL, *r.CLOSENESS_LEVELS), probabilities, ["the same", *descriptions], strict=True
    )
    return {level: ComparisonLevel(m, u, description) for level, (m, u), description in rows}


def _build_distance_levels() -> dict[int, ComparisonLevel]:
    """Return levels whose m priors assume no distance scale: entities may be shops or towns."""
    m_priors = (0.15, 0.12, 0.12, 0.12, 0.1, 0.06, 0.03, 0.01, 0.005, 0.005)
    cumulative_u_priors = MAX_DISTANCE_U_PRIOR * (
        np.divide(r.MAX_DISTANCES_METERS, r.MAX_DISTANCES_METERS[-1]) ** CORRELATION_DIMENSION
    )
    u_priors = np.diff(cumulative_u_priors, prepend=0).tolist()
    rows = zip(r.DISTANCE_LEVELS, m_priors, u_priors, r.MAX_DISTANCES_METERS, strict=True)
    return {
        r.EQUAL: ComparisonLevel(0.25, 1e-6, "the same point"),
        **{
            level: ComparisonLevel(
                m, u, f"within {meters} m" if meters < 1000 else f"within {meters // 1000} km"
            )
            for level, m, u, meters in rows
        },
        r.WEAK_PARTIAL: ComparisonLevel(0.02, 0.005, "the same after rounding"),
    }


_MEASURE_LEVELS = _build_closeness_levels(
    ["within 1%", "within 3%", "within 10%", "within 35%", "within a factor of 2.7"],
    [(0.35, 0.01), (0.1, 0.01), (0.08, 0.02), (0.12, 0.07), (0.15, 0.19), (0.12, 0.35)],
)
_YEAR_LEVELS = _build_closeness_levels(
    ["one year apart", *(f"within {gap} years" for gap in r.MAX_GAPS[1:])],
    [(0.6, 0.02), (0.1, 0.04), (0.06, 0.07), (0.1, 0.22), (0.08, 0.35), (0.05, 0.25)],
)
_EVENT_DATE_LEVELS = _build_date_levels(0.3, 0.01, 0.18) | {
    r.MOST: ComparisonLevel(0.03, 1e-3, "within three days"),
    r.MANY: ComparisonLevel(0.03, 0.01, "within a month"),
}
# Neighbors are in one building, one street or one town.
_NEIGHBOR_DISTANCES = dict.fromkeys((r.TYPO, r.LOOKALIKE), 0.02) | {
    r.NEAR: 0.05,
    r.PART: 0.1,
    r.MOST: 0.14,
    r.MANY: 0.07,
}
_MISSPELLING = {r.VARIANT: ComparisonLevel(0.1, 1e-6, "a rare misspelling of a frequent value")}
_ADDRESS = {
    r.EQUAL: ComparisonLevel(0.65, 1e-5, "the same"),
    r.VARIANT: ComparisonLevel(0.1, 1e-5, "the same but for a missing suffix or direction"),
    r.TYPO: ComparisonLevel(0.07, 5e-5, "the same number, and a slip in the street"),
    r.NEAR: ComparisonLevel(0.02, 1e-4, "the same number, and one street is part of the other"),
    r.LOOKALIKE: ComparisonLevel(
        0.01, 2e-3, "the same number and street, but another suffix or direction"
    ),
    r.SWAPPED: ComparisonLevel(0.005, 1e-4, _SWAPPED),
    r.PART: ComparisonLevel(0.06, 1e-3, "the same building, but only one gives a unit"),
    r.WEAK_PARTIAL: ComparisonLevel(0.01, 2e-3, "the same street, but only one gives a number"),
    r.SOME: ComparisonLevel(0.01, 0.02, "different numbers on the same street"),
    r.FEW: ComparisonLevel(0.01, 5e-3, "the same number on different streets"),
    r.NUMBER_CONFLICT: ComparisonLevel(0.001, 2e-3, "different units of the same building"),
}
_EMAIL = {
    r.EQUAL: ComparisonLevel(0.7, 1e-6, "the same"),
    r.VARIANT: ComparisonLevel(0.04, 1e-3, "the same name at another domain"),
    r.TYPO: ComparisonLevel(0.06, 1e-4, "a typing slip apart"),
    r.NEAR: ComparisonLevel(0.02, 1e-3, "alike, with another initial or two other characters"),
    r.LOOKALIKE: ComparisonLevel(0.005, 2e-3, "the same but for digits or dots"),
    r.SWAPPED: ComparisonLevel(0.01, 1e-6, _SWAPPED),
}

_NAME_WORDS = _build_token_levels(
    0.5, 0.04, 0.1, 0.07, 0.02, 0.1, 0.04, 0.03, 0.03, 0.03, 0.01, 1e-3
)
_TEXT_WORDS = _build_token_levels(
    0.3, 0.02, 0.02, 0.02, 0.01, 0.04, 0.02, 0.02, 0.03, 0.04, 0.05, 3e-3
)
_LABEL_WORDS = _build_token_levels(
    0.5, 0.01, 0.01, 0.01, 0.01, 0.02, 0.02, 0.01, 0.01, 0.02, 0.02, 1e-3
)
_RELATED_ADDRESSES = {
    r.SOME: 0.4,
    r.NUMBER_CONFLICT: 0.15,
    r.PART: 0.03,
    r.LOOKALIKE: 0.02,
    r.WEAK_PARTIAL: 0.01,
    r.FEW: 0.02,
}
_RELATED_NAMES = {
    r.PART: 0.02,
    r.WEAK_PARTIAL: 0.03,
    r.MOST: 0.08,
    r.MANY: 0.08,
    r.SOME: 0.15,
    r.FEW: 0.15,
    r.NUMBER_CONFLICT: 0.08,
}
_RELATED_EMAILS = {r.VARIANT: 0.03, r.TYPO: 0.005, r.NEAR: 0.15, r.LOOKALIKE: 0.1}
_RELATED_CODES = {r.TYPO: 0.05, r.NEAR: 0.1}

COMPARISON_SPECS = {
    "given": ComparisonSpec(
        r.METHOD_NAME,
        _build_name_levels(0.755, 4e-3, nickname=0.04),
        max_disagreement_probability=0.25,
    ),
    "middle": ComparisonSpec(
        r.METHOD_NAME,
        _build_name_levels(0.6, 0.02)
        | {r.WEAK_PARTIAL: ComparisonLevel(0.2, 0.03, "an initial fits")},
    ),
    "surname": ComparisonSpec(
        r.METHOD_NAME, _build_name_levels(0.795, 5e-4), max_disagreement_probability=0.15
    ),
    "suffix": ComparisonSpec(
        r.METHOD_EXACT, _build_exact_levels(0.998, 0.4), max_disagreement_probability=0.02
    ),
    "gender": ComparisonSpec(
        r.METHOD_EXACT, _build_exact_levels(0.98, 0.5), max_disagreement_probability=0.1
    ),
    "birth": ComparisonSpec(
        r.METHOD_DATE, _build_date_levels(0.9, 0.05, 0.005), max_disagreement_probability=0.12
    ),
    "date": ComparisonSpec(
        r.METHOD_DATE, _build_date_levels(0.3, 0.01, 0.2), "date"
    ),  # In stored models.
    "event_date": ComparisonSpec(r.METHOD_EVENT_DATE, _EVENT_DATE_LEVELS, "date"),
    "year": ComparisonSpec(r.METHOD_CLOSENESS, _YEAR_LEVELS),
    "measure": ComparisonSpec(r.METHOD_CLOSENESS, _MEASURE_LEVELS, "measure"),
    "coordinates": ComparisonSpec(
        r.METHOD_COORDINATES,
        _build_distance_levels(),
        "coordinates",
        _NEIGHBOR_DISTANCES,
        max_disagreement_probability=0.25,
    ),
    "name": ComparisonSpec(
        r.METHOD_TOKENS,
        _NAME_WORDS,
        related_level_probabilities=_RELATED_NAMES,
        max_disagreement_probability=0.2,
    ),
    "text": ComparisonSpec(r.METHOD_TOKENS, _TEXT_WORDS, "text", _RELATED_NAMES),
    "address": ComparisonSpec(
        r.METHOD_ADDRESS,
        _ADDRESS,
        related_level_probabilities=_RELATED_ADDRESSES,
        max_disagreement_probability=0.15,
    ),
    "place": ComparisonSpec(r.METHOD_NAME, _build_name_levels(0.775, 0.03), "place"),
    # A place or a category that is the only field, and is therefore the entity.
    "place_spelling": ComparisonSpec(
        r.METHOD_NAME, _build_name_levels(0, 0.03) | _build_exact_levels(0.675, 1e-6) | _MISSPELLING
    ),
    "category_spelling": ComparisonSpec(
        r.METHOD_NAME,
        {
            level: entry._replace(m_probability=1e-4)
            for level, entry in _build_name_levels(0, 0.03).items()
        }
        | _build_exact_levels(0.85, 1e-6)
        | _MISSPELLING,
    ),
    "region": ComparisonSpec(r.METHOD_EXACT, _build_exact_levels(0.97, 0.2), "place"),
    "postcode": ComparisonSpec(
        r.METHOD_CODE,
        _build_code_levels(0.87, 2e-3, 0.02, "in the same district"),
        "place",
        max_disagreement_probability=0.3,
    ),
    "phone": ComparisonSpec(
        r.METHOD_CODE,
        _build_code_levels(0.7, 1e-6, 2e-3, "the same but for the area code"),
        related_level_probabilities=_RELATED_CODES,
        max_disagreement_probability=0.35,
    ),
    "email": ComparisonSpec(
        r.METHOD_EMAIL,
        _EMAIL,
        related_level_probabilities=_RELATED_EMAILS,
        max_disagreement_probability=0.5,
    ),
    "website": ComparisonSpec(
        r.METHOD_CODE, _build_code_levels(0.8, 1e-4, 1e-3), max_disagreement_probability=0.3
    ),
    "identifier": ComparisonSpec(
        r.METHOD_CODE,
        _build_code_levels(0.8, 1e-6, 0.05),
        related_level_probabilities=_RELATED_CODES,
        max_disagreement_probability=0.25,
    ),
    "number": ComparisonSpec(r.METHOD_EXACT, _build_exact_levels(0.6, 0.02)),
    "category": ComparisonSpec(r.METHOD_EXACT, _build_exact_levels(0.6, 0.2), "category"),
    "label": ComparisonSpec(r.METHOD_TOKENS, _LABEL_WORDS, "category"),
}

# Agreement on these types alone never produces a match, unless there are no other fields.
NON_IDENTIFYING_TYPES = frozenset(
    {"place", "region", "postcode", "category", "label", "gender", "suffix", "number", "date"}
    | {"event_date", "year", "measure"}
)
LOCALITY_TYPES = ("place", "region", "postcode")
_CONTACT_TYPES = frozenset(
    {
        "given",
        "surname",
        "birth",
        "address",
        "coordinates",
        "place",
        "region",
        "postcode",
        "phone",
        "email",
    }
)


def describes_items(comparison_types: Collection[str]) -> bool:
    """Return whether the fields describe named works or products, not people or sites."""
    return "name" in comparison_types and _CONTACT_TYPES.isdisjoint(comparison_types)
