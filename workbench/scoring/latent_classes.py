"""The latent classes of a pair of records. Most are non-matches that still share several fields.

With only two classes, EM separates pairs of one household from unrelated pairs, instead of matches
from non-matches. Class names are stored in models.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from workbench.records.comparison_types import (
    COMPARISON_SPECS,
    LOCALITY_TYPES,
    NON_IDENTIFYING_TYPES,
)

_SITE_TYPES = ("address", "coordinates")
_LOCATION_TYPES = (*_SITE_TYPES, *LOCALITY_TYPES)
_PERSONAL_TYPES = ("given", "middle", "birth", "gender", "suffix")
# The type in which each class differs. A class that could share both would equal a match.
EVENT_CLASSES = {"other_date": "event_date", "other_amount": "measure"}


class RateBounds(NamedTuple):
    """Limits on a class's `pairs_per_row`, as multiples of that of `reference_class`."""

    reference_class: str
    min_ratio: float
    max_ratio: float


class LatentClass(NamedTuple):
    """One way in which two records can be related.

    Attributes
    ----------
    pairs_per_row : The prior number of pairs of this class per row.
    share_probabilities : Per comparison type, the probability that the two records have the same
        true value. Training refines those strictly between 0 and 1.
    related_probability : The probability that an unshared field holds related values, such as
        adjacent house numbers, rather than independent ones.
    rate_bounds : Set for a class that the data cannot distinguish from another class.
    """

    name: str
    description: str
    pairs_per_row: float
    share_probabilities: dict[str, float]
    related_probability: float = 1.0
    is_match: bool = False
    rate_bounds: RateBounds | None = None


def _build_shares(
    *, default: float, always: Iterable[str] = (), never: Iterable[str] = (), **overrides: float
) -> dict[str, float]:
    """Return a share probability per comparison type: 1 for `always` and 0 for `never`."""
    return (
        dict.fromkeys(COMPARISON_SPECS, default)
        | dict.fromkeys(always, 1.0)
        | dict.fromkeys(never, 0.0)
        | overrides
    )


_HOUSEHOLD_SHARES = _build_shares(
    default=0.3,
    always=_LOCATION_TYPES,
    never=_PERSONAL_TYPES,
    middle=0.05,  # Siblings share a patronymic, and some families an initial.
    surname=0.8,
    phone=0.5,
    email=0.05,
    identifier=0.01,
)
_CLASSES = [
    LatentClass(
        "same",
        "one entity",
        pairs_per_row=0.5,
        share_probabilities=_build_shares(default=1),
        is_match=True,
    ),
    LatentClass(
        "moved",
        "one entity that has moved",
        pairs_per_row=0.05,
        share_probabilities=_build_shares(default=1, never=_LOCATION_TYPES),
        related_probability=0.1,
        is_match=True,
        rate_bounds=RateBounds("same", min_ratio=0.01, max_ratio=0.5),
    ),
    LatentClass(
        "readdressed",
        "one entity under two addresses in one locality",
        pairs_per_row=0.05,
        share_probabilities=_build_shares(default=1, never=_SITE_TYPES),
        related_probability=0.1,
        is_match=True,
    ),
    LatentClass(
        "strangers",
        "strangers",
        pairs_per_row=0,
        share_probabilities=_build_shares(default=0),
        related_probability=0,
    ),
    LatentClass(
        "neighbours",
        "strangers of one place or kind",
        pairs_per_row=0.75,
        share_probabilities=_build_shares(default=0, always=NON_IDENTIFYING_TYPES),
        related_probability=0.1,
        rate_bounds=RateBounds("same", min_ratio=1.5, max_ratio=1.5),
    ),
    LatentClass(
        "household",
        "two people of one household",
        pairs_per_row=0.3,
        share_probabilities=_HOUSEHOLD_SHARES,
        related_probability=0.5,
    ),
    LatentClass(
        "twins",
        "twins",
        pairs_per_row=0.09,
        share_probabilities=_HOUSEHOLD_SHARES | {"birth": 1},
        related_probability=0.1,
        rate_bounds=RateBounds("household", min_ratio=0.05, max_ratio=0.5),
    ),
    LatentClass(
        "namesakes",
        "a parent and a child of one name",
        pairs_per_row=0.03,
        share_probabilities=_HOUSEHOLD_SHARES | {"given": 1, "gender": 1, "middle": 0.7},
        related_probability=0.1,
        rate_bounds=RateBounds("household", min_ratio=0.05, max_ratio=0.3),
    ),
    LatentClass(
        "homonyms",
        "strangers of one name",
        pairs_per_row=0.03,
        share_probabilities=_build_shares(default=0, always=("given", "surname", "gender")),
        related_probability=0.5,
        rate_bounds=RateBounds("same", min_ratio=0.001, max_ratio=0.1),
    ),
    LatentClass(
        "colleagues",
        "colleagues",
        pairs_per_row=0.3,
        share_probabilities=_build_shares(
            default=0.5,
            always=("name", "website"),
            never=(*_PERSONAL_TYPES, "surname"),
            email=0.02,
            identifier=0.01,
        ),
    ),
    LatentClass(
        "tenants",
        "two that share premises or an owner",
        pairs_per_row=0.25,
        share_probabilities=_build_shares(
            default=0.3, always=_LOCATION_TYPES, never=("name",), identifier=0.02, email=0.1
        ),
        related_probability=0.5,
    ),
    LatentClass(
        "sisters",
        "relatives, alike in name or close by",
        pairs_per_row=0.1,
        share_probabilities=_build_shares(
            default=0.5, never=("name", *_SITE_TYPES), identifier=0.02, phone=0.1, email=0.1
        ),
    ),
    LatentClass(
        "nearby",
        "two addresses in one locality",
        pairs_per_row=1.0,
        share_probabilities=_build_shares(default=0, always=NON_IDENTIFYING_TYPES),
        rate_bounds=RateBounds("same", min_ratio=2, max_ratio=2),
    ),
    LatentClass(
        "branches",
        "two branches of one organisation",
        pairs_per_row=0.2,
        share_probabilities=_build_shares(
            default=0.6,
            always=("name",),
            never=_SITE_TYPES,
            phone=0.15,
            email=0.3,
            identifier=0.1,
            **dict.fromkeys(LOCALITY_TYPES, 0.2),
        ),
        related_probability=0.1,
    ),
    *(
        LatentClass(
            name,
            "two events of one party",
            pairs_per_row=0.15,
            share_probabilities=_build_shares(default=1, measure=0.1, event_date=0.1)
            | {differing: 0},
            related_probability=0,
            # Bounded, so that rows within the tolerances match however many events a party has.
            rate_bounds=RateBounds("same", min_ratio=0.3, max_ratio=2),
        )
        for name, differing in EVENT_CLASSES.items()
    ),
]
LATENT_CLASSES = {latent_class.name: latent_class for latent_class in _CLASSES}


def select_latent_classes(
    comparison_types: Sequence[str], *, linking: bool, tolerance_types: Collection[str] = ()
) -> list[LatentClass]:
    """Return the classes that fields of `comparison_types` can distinguish, match classes first.

    Within one table, an organisation at two addresses has two sites. With `linking`, the two tables
    may also list one organisation under different addresses. If `tolerance_types` has that of
    an amount or a date, rows of one party beyond the user's tolerance are different.
    """
    types = set(comparison_types)

    def has_any(*names: str) -> bool:
        return not types.isdisjoint(names)

    is_person = has_any("given", "surname", "birth")
    is_organization = "name" in types and not is_person
    has_household = is_person and has_any(*_SITE_TYPES, "place", "postcode", "phone", "email")
    has_full_name = {"given", "surname"} <= types
    has_several_fields = len(comparison_types) > 1
    identifying_types = types - NON_IDENTIFYING_TYPES
    is_selected = {
        "same": True,
        "moved": has_any(*_LOCATION_TYPES) and (is_person or (is_organization and linking)),
        "readdressed": False,  # Only a second start of training adds it.
        "strangers": True,
        "neighbours": has_any(*NON_IDENTIFYING_TYPES) and bool(identifying_types),
        "household": (has_household and has_any("given", "birth")) or has_full_name,
        "twins": has_household and {"given", "birth"} <= types,
        "namesakes": has_household and "given" in types and has_any("birth", "suffix"),
        "homonyms": has_full_name and has_any("birth", "phone", "email", "identifier"),
        "colleagues": is_person and "name" in types,
        "tenants": is_organization and bool(identifying_types - {"name"}),
        "sisters": not is_person and has_any("name", *_SITE_TYPES) and has_several_fields,
        "nearby": set() < identifying_types <= set(_SITE_TYPES) and has_several_fields,
        "branches": is_organization and has_any(*_LOCATION_TYPES),
        **{
            name: differing in tolerance_types and bool(identifying_types)
            for name, differing in EVENT_CLASSES.items()
        },
    }
    return [latent_class for latent_class in _CLASSES if is_selected[latent_class.name]]
