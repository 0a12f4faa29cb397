import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.naive.embedded_values import has_only_embedded_differences
from workbench.comparison.comparator import RecordComparator
from workbench.comparison.term_frequencies import compute_field_frequencies
from workbench.kernels.comparison import record_arrays as r
from workbench.records.embedded_values import has_embedded_values
from workbench.records.fields import ComparisonField, FieldSource
from workbench.records.table import TableSchema, build_record_table

SCHEMA = TableSchema(
    {"title": "text", "artist": "text", "track": "number"},
    (
        ComparisonField(FieldSource("text", ("title",)), "text", "name", embeds_values=True),
        ComparisonField(FieldSource("text", ("artist",)), "text", "text"),
        ComparisonField(FieldSource("number", ("track",)), "number", "number"),
    ),
)
WORD_SETS = st.frozensets(
    st.sampled_from(["alder", "birch", "crown", "fjord", "gusty"]), min_size=1, max_size=4
)


def build_records(rows):
    return build_record_table(pd.DataFrame(rows, columns=list(SCHEMA.roles)), schema=SCHEMA)


def compute_levels(*rows):
    records = build_records(rows)
    comparator = RecordComparator(records, compute_field_frequencies(records))
    return comparator.compare_pairs(*records.row_to_record[:, np.newaxis]).levels[0].tolist()


def generate_tracks(track_count):
    """Return albums of eight tracks, each listed in one to four notations, and the true labels."""
    generator = random.Random(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = ["".join(generator.sample(syllables, 3)) for _ in range(2 * track_count)]

    def draw_phrase():
        return " ".join(generator.sample(words, generator.randint(2, 3)))

    albums, rows = [(draw_phrase(), draw_phrase()) for _ in range(track_count // 8)], []
    for entity in range(track_count):
        (artist, album), title = albums[entity // 8], draw_phrase()
        notations = [
            (title, artist, album, entity),
            (f"{artist} - {title}", None, album, entity),
            (f"{title} - {album}", artist, None, entity),
            (f"{title} ({album})", artist, album, entity),
        ]
        rows += generator.sample(notations, generator.randint(1, 4))
    table = pd.DataFrame(rows, columns=["title", "artist", "album", "entity"])
    return table, table.pop("entity")


@given(WORD_SETS, WORD_SETS, WORD_SETS, WORD_SETS)
def test_title_agreement_matches_reference(left, right, left_artist, right_artist):
    rows = [(left, left_artist), (right, right_artist)]
    levels = compute_levels(*([*(" ".join(sorted(cell)) for cell in row), None] for row in rows))
    expected = left == right or has_only_embedded_differences(
        left, right, [left_artist, right_artist]
    )
    assert (levels[0] in (r.EQUAL, r.VARIANT)) == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("Marlow Quintet - Winter Harbor", None, "7"), [r.VARIANT, r.EQUAL, r.EQUAL]),
        (("Marlwo Quintet - Winter Harbor", None, None), [r.VARIANT, r.EQUAL, r.MISSING]),
        (("007 Winter Harbor", None, None), [r.VARIANT, r.MISSING, r.EQUAL]),
        (("017 Winter Harbor", None, None), [r.PART, r.MISSING, r.MISSING]),
        (("Marlow Quintet - Glass Orchid", None, "8"), [r.DIFFERENT, r.EQUAL, r.DIFFERENT]),
    ],
)
def test_value_in_title_is_credited_to_its_own_field(row, expected):
    assert compute_levels(("Winter Harbor", "Marlow Quintet", "7"), row) == expected


@pytest.mark.parametrize("is_moved", [False, True])
def test_missing_values_are_embedded_only_if_names_are_longer(is_moved):
    rows = [(f"title{index} song", f"artist{index} band", None) for index in range(100)]
    rows[:30] = [(f"{title} {artist * is_moved}", None, None) for title, artist, _ in rows[:30]]
    titles, *others = build_records(rows).columns
    assert has_embedded_values(titles, others) == is_moved


def test_tracks_match_across_notations_with_trained_and_stored_model():
    table, entities = generate_tracks(800)
    matches = wb.dedupe(table)
    assert matches.evaluate(entities).f1 > 0.95
    model = wb.Model.from_dict(matches.model.to_dict(frequencies=True))
    pd.testing.assert_series_equal(wb.dedupe(table, model=model).labels, matches.labels)
