"""The settings with which Splink runs on each labelled table.

Training is unsupervised; the model never sees `entity`. A recipe marked `from_demo` uses the
parameters that Splink's authors chose for that table in their documentation. The others were
written for this comparison by looking at the data, not at the scores.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import splink.comparison_level_library as level_library
import splink.comparison_library as comparison_library

from workbench.datasets.words import parse_word_list

# A tuple lists expressions that must be equal on both sides. A string is raw SQL over l and r.
BlockingRule = tuple[str, ...] | str


@dataclass(frozen=True)
class Recipe:
    """The settings that Splink requires for one table."""

    comparisons: Sequence[Any]
    blocking_rules: Sequence[BlockingRule]
    em_blocking_rules: Sequence[BlockingRule]
    deterministic_rules: Sequence[BlockingRule]  # used to estimate the prior
    deterministic_recall: float  # assumed recall of `deterministic_rules`
    derived_columns: Mapping[str, str] = field(
        default_factory=dict
    )  # new column -> DuckDB expression
    u_sample_pair_count: float = 1e6
    em_uses_term_frequencies: bool = False
    one_to_one: bool = False  # link tasks: at most one row of each source in a cluster
    thresholds: Sequence[float] = (0.5, 0.95)
    from_demo: bool = False


def build_normalized_sql(column: str) -> str:
    """Return SQL that lower-cases `column` and removes accents and punctuation."""
    words = f"""regexp_replace(lower(strip_accents("{column}")), '[^a-z0-9]+', ' ', 'g')"""
    return f"nullif(trim({words}), '')"


def build_word_set_sql(column: str) -> str:
    """Return SQL for the list of distinct words in `column`."""
    return f"list_distinct(string_split({build_normalized_sql(column)}, ' '))"


def build_exact_comparison(column: str) -> Any:
    """Return an exact-match comparison of `column` with term-frequency adjustments."""
    return comparison_library.ExactMatch(column).configure(term_frequency_adjustments=True)


def build_comparison(column: str, *levels: Any) -> Any:
    """Return a comparison of `column` with a null level, `levels` in order, and an else level."""
    return comparison_library.CustomComparison(
        [level_library.NullLevel(column), *levels, level_library.ElseLevel()],
        output_column_name=column,
    )


def build_jaccard_levels(column: str, *thresholds: float) -> list[Any]:
    """Return Jaccard levels for the list `column`. Splink's built-in Jaccard is on characters."""
    intersection_size = f"len(list_intersect({column}_l, {column}_r))"
    jaccard = f"{intersection_size} / (len({column}_l) + len({column}_r) - {intersection_size})"
    return [level_library.CustomLevel(f"{jaccard} >= {threshold}") for threshold in thresholds]


def _build_exact_level(column: str) -> Any:
    return level_library.ExactMatchLevel(column, term_frequency_adjustments=True)


def _build_edit_comparison(column: str, *max_distances: int) -> Any:
    edit_levels = [
        level_library.DamerauLevenshteinLevel(column, distance) for distance in max_distances
    ]
    return build_comparison(column, _build_exact_level(column), *edit_levels)


def _build_febrl_name_comparison() -> Any:
    """Return a joint comparison of given name and surname that allows them to be swapped."""
    columns = ("given_name", "surname")
    swapped_pairs = [(f"{left}_l", f"{right}_r") for left, right in (columns, columns[::-1])]
    swapped_similarity = " + ".join(
        f"jaro_winkler_similarity({left}, {right})" for left, right in swapped_pairs
    )
    levels = [
        level_library.And(*(level_library.NullLevel(column) for column in columns)),
        _build_exact_level("full_name"),
        *(level_library.JaroWinklerLevel("full_name", threshold) for threshold in (0.9, 0.7)),
        level_library.ColumnsReversedLevel(*columns),
        *(
            level_library.CustomLevel(f"{swapped_similarity} >= {threshold}")
            for threshold in (1.8, 1.4)
        ),
        *(_build_exact_level(column) for column in columns),
        level_library.CustomLevel(
            " or ".join(f"{left} = {right}" for left, right in swapped_pairs)
        ),
        *(level_library.JaroWinklerLevel(column, 0.9) for column in columns),
        level_library.ElseLevel(),
    ]
    return comparison_library.CustomComparison(levels, output_column_name="name")


def _build_edit_distance_rule(equal_column: str, similar_column: str, max_distance: int) -> str:
    distance = f"levenshtein(l.{similar_column}, r.{similar_column})"
    return f"l.{equal_column} = r.{equal_column} and {distance} <= {max_distance}"


_SWAPPED_NAMES_RULE = "l.surname = r.given_name and r.surname = l.given_name"
_FEBRL_BIRTH_DATE_COMPARISON = comparison_library.DateOfBirthComparison(
    "date_of_birth", input_is_string=True, datetime_format="%Y%m%d"
)
_FEBRL_DETERMINISTIC_RULES: list[BlockingRule] = [
    ("soc_sec_id",),
    ("given_name", "surname", "date_of_birth"),
]
_POSTCODE_AREA_SQL = "left(postcode_fake, 3)"
# Words that do not identify an institution.
_STOP_WORDS = parse_word_list("""
    of the and for de at in department dept computer science sciences cs engineering school
    university univ institute inc corp corporation usa
""")
_AFFILIATION_WORDS_SQL = build_word_set_sql("affil1")
_KEYWORDS_SQL = (
    f"list_sort(list_filter({_AFFILIATION_WORDS_SQL}, lambda word: word not in {_STOP_WORDS}))"
)

RECIPES: dict[str, Recipe] = {
    "febrl3": Recipe(
        from_demo=True,
        comparisons=[
            *(comparison_library.NameComparison(column) for column in ("given_name", "surname")),
            _FEBRL_BIRTH_DATE_COMPARISON,
            comparison_library.DamerauLevenshteinAtThresholds("soc_sec_id", 2),
            *(build_exact_comparison(column) for column in ("street_number", "postcode")),
        ],
        blocking_rules=[
            (column,)
            for column in ("soc_sec_id", "given_name", "surname", "date_of_birth", "postcode")
        ],
        deterministic_rules=[
            *_FEBRL_DETERMINISTIC_RULES,
            f"{_SWAPPED_NAMES_RULE} and l.date_of_birth = r.date_of_birth",
        ],
        deterministic_recall=0.9,
        em_blocking_rules=[("date_of_birth",), ("postcode",)],
        em_uses_term_frequencies=True,
    ),
    "febrl4": Recipe(
        from_demo=True,
        derived_columns={"full_name": "given_name || '_' || surname"},
        comparisons=[
            _build_febrl_name_comparison(),
            _FEBRL_BIRTH_DATE_COMPARISON,
            _build_edit_comparison("soc_sec_id", 1, 2),
            _build_edit_comparison("street_number", 1),
            _build_edit_comparison("postcode", 1, 2),
        ],
        blocking_rules=[
            ("given_name", "surname"),
            _SWAPPED_NAMES_RULE,
            *((column,) for column in ("date_of_birth", "soc_sec_id", "postcode")),
            *((column, "address_1") for column in ("state", "street_number")),
        ],
        deterministic_rules=_FEBRL_DETERMINISTIC_RULES,
        deterministic_recall=0.8,
        em_blocking_rules=[("date_of_birth",), ("postcode",)],
        u_sample_pair_count=1e7,
        thresholds=(0.99,),
    ),
    "fake_1000": Recipe(
        from_demo=True,
        comparisons=[
            comparison_library.ForenameSurnameComparison("first_name", "surname"),
            comparison_library.DateOfBirthComparison("dob", input_is_string=True),
            build_exact_comparison("city"),
            comparison_library.EmailComparison("email"),
        ],
        blocking_rules=[(column,) for column in ("first_name", "surname", "dob", "email")],
        deterministic_rules=[
            _build_edit_distance_rule("first_name", "dob", 1),
            _build_edit_distance_rule("surname", "dob", 1),
            _build_edit_distance_rule("first_name", "surname", 2),
            ("email",),
        ],
        deterministic_recall=0.7,
        em_blocking_rules=[("dob",), ("email",), ("first_name", "surname")],
        thresholds=(0.5,),
    ),
    "historical_50k": Recipe(
        from_demo=True,
        derived_columns={"both_names": "first_name || ' ' || surname"},
        comparisons=[
            comparison_library.ForenameSurnameComparison(
                "first_name", "surname", forename_surname_concat_col_name="both_names"
            ),
            comparison_library.DateOfBirthComparison("dob", input_is_string=True),
            comparison_library.PostcodeComparison("postcode_fake"),
            *(build_exact_comparison(column) for column in ("birth_place", "occupation")),
        ],
        blocking_rules=[
            ("left(first_name, 3)", "left(surname, 4)"),
            *(("dob", column) for column in ("surname", "first_name", "birth_place")),
            *(("postcode_fake", column) for column in ("first_name", "surname")),
            *((_POSTCODE_AREA_SQL, column) for column in ("dob", "first_name", "surname")),
            ("left(first_name, 2)", "left(surname, 2)", "left(dob, 4)"),
        ],
        deterministic_rules=[
            ("first_name", "surname", "dob"),
            ("left(first_name, 2)", "surname", "left(postcode_fake, 2)"),
            ("dob", "postcode_fake"),
        ],
        deterministic_recall=0.6,
        em_blocking_rules=[("first_name", "surname"), ("dob",)],
        u_sample_pair_count=1e7,
        thresholds=(0.95,),
    ),
    "chicago_sites": Recipe(
        derived_columns={
            "site": build_normalized_sql("Site name"),
            "site_words": build_word_set_sql("Site name"),
            "street": build_normalized_sql("Address"),
            "house": "nullif(regexp_extract(Address, '[0-9]+'), '')",
        },
        comparisons=[
            build_comparison(
                "site",
                _build_exact_level("site"),
                *build_jaccard_levels("site_words", 0.7, 0.4, 0.2),
            ),
            build_comparison(
                "street",
                level_library.ExactMatchLevel("street"),
                level_library.And(
                    level_library.ExactMatchLevel("house"),
                    level_library.JaroWinklerLevel("street", 0.8),
                ),
                level_library.JaroWinklerLevel("street", 0.9),
            ),
            _build_edit_comparison("Phone", 1),
            build_exact_comparison("Zip"),
        ],
        blocking_rules=[("house",), ("Phone",), ("site",), ("Zip", "left(site, 5)")],
        deterministic_rules=[("street",), ("house", "Phone")],
        deterministic_recall=0.8,
        em_blocking_rules=[("Phone",), ("street",)],
    ),
    "restaurants": Recipe(
        derived_columns={
            "place": build_normalized_sql("name"),
            "place_words": build_word_set_sql("name"),
            "street": build_normalized_sql("addr"),
            "digits": "nullif(left(regexp_replace(phone, '[^0-9]', '', 'g'), 10), '')",
        },
        comparisons=[
            build_comparison(
                "place",
                level_library.ExactMatchLevel("place"),
                level_library.JaroWinklerLevel("place", 0.9),
                *build_jaccard_levels("place_words", 0.3),
            ),
            comparison_library.JaroWinklerAtThresholds("street", [0.9, 0.8]),
            build_exact_comparison("digits"),
            build_exact_comparison("city"),
            comparison_library.JaroWinklerAtThresholds("type", 0.85),
        ],
        blocking_rules=[("digits",), ("left(place, 4)",), ("left(street, 5)",)],
        deterministic_rules=[("place", "digits")],
        deterministic_recall=0.7,
        em_blocking_rules=[("digits",), ("place",)],
    ),
    "dblp_acm": Recipe(
        derived_columns={
            "heading": build_normalized_sql("title"),
            "heading_words": build_word_set_sql("title"),
            "author_words": (
                f"list_filter({build_word_set_sql('authors')}, lambda word: len(word) > 1)"
            ),
        },
        comparisons=[
            build_comparison(
                "heading",
                _build_exact_level("heading"),
                *build_jaccard_levels("heading_words", 0.8, 0.6, 0.4),
            ),
            build_comparison("author_words", *build_jaccard_levels("author_words", 0.8, 0.5, 0.2)),
            comparison_library.ExactMatch("year"),
        ],
        blocking_rules=[("year",), ("left(heading, 12)",)],
        deterministic_rules=[("heading", "year")],
        deterministic_recall=0.9,
        em_blocking_rules=[("heading",), ("authors",)],
        one_to_one=True,
    ),
    "affiliations": Recipe(
        derived_columns={"words": _AFFILIATION_WORDS_SQL, "keywords": _KEYWORDS_SQL},
        comparisons=[
            build_comparison("words", *build_jaccard_levels("words", 0.8, 0.6, 0.4, 0.2)),
            build_comparison("keywords", *build_jaccard_levels("keywords", 0.99, 0.6, 0.4, 0.2)),
        ],
        blocking_rules=["list_has_any(l.keywords, r.keywords)"],
        deterministic_rules=[("keywords",)],
        deterministic_recall=0.2,
        em_blocking_rules=[("left(affil1, 15)",)],
    ),
    # For the table of people.py.
    "people": Recipe(
        derived_columns={
            "born": "nullif(birth_date, '1900-01-01')",
            "line": "nullif(phone, '0000000000')",
            "street": build_normalized_sql("address"),
        },
        comparisons=[
            *(_build_edit_comparison(column, 1, 2) for column in ("first_name", "last_name")),
            *(_build_edit_comparison(column, 1) for column in ("born", "line")),
            comparison_library.JaroWinklerAtThresholds("street", [0.92]),
        ],
        blocking_rules=[
            ("first_name", "last_name"),
            *(("born", column) for column in ("first_name", "last_name", "zip")),
            *(("zip", column) for column in ("first_name", "last_name")),
            ("line",),
            ("street",),
        ],
        deterministic_rules=[("first_name", "last_name", "born")],
        deterministic_recall=0.55,
        em_blocking_rules=[("first_name", "born"), ("first_name", "line"), ("born", "street")],
        u_sample_pair_count=1e7,
        thresholds=(0.95, 0.5),
    ),
}
