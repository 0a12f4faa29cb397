"""Names, legal forms, phones and dates of birth in `dedupe` with default settings."""

import pandas as pd
import pytest

from tests.pair_outcomes import (
    DIFFERENT_CLUSTERS,
    SAME_CLUSTER,
    STREET_ADDRESS,
    add_common_locality,
    build_table,
    generate_people,
    get_pair_outcomes,
    match_organizations,
    match_people,
)


def test_shared_credential_does_not_match_different_people():
    assert match_people("Hardin Velloway, M.D.", "Odile Pruitt, M.D.") == DIFFERENT_CLUSTERS


def test_shared_title_does_not_match_different_people():
    assert match_people("Judge Hardin Velloway", "Judge Odile Velloway") == DIFFERENT_CLUSTERS


def test_surname_equal_to_title_is_kept():
    assert match_people("Hardin Lord", "Lord, Hardin") == SAME_CLUSTER


def test_different_ordinal_suffixes_do_not_match():
    assert match_people("Hardin Velloway 2nd", "Hardin Velloway 3rd") == DIFFERENT_CLUSTERS


def test_shared_multiword_legal_form_does_not_match_organizations():
    assert match_organizations("Brindle Sp. z o.o.", "Quince Sp. z o.o.") == DIFFERENT_CLUSTERS


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("03/14/28", "1928-03-14", SAME_CLUSTER),
        ("03/14/05", "1905-03-14", SAME_CLUSTER),
        ("03/14/05", "2005-03-14", SAME_CLUSTER),
        ("14-Mar-31", "2031-03-14", SAME_CLUSTER),
        ("03/14/28", "1961-11-02", DIFFERENT_CLUSTERS),
    ],
)
def test_two_digit_birth_year_matches_either_century(left, right, expected):
    table = build_table(
        "first_name|last_name|birth_date", f"Hardin|Velloway|{left}", f"Hardin|Velloway|{right}"
    )
    assert get_pair_outcomes(table, generate_people()) == expected


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Ki Nam Kim", "Ki Young Kim"),
        ("Rev. Dr. Hardin Velloway", "Rev. Dr. Odile Velloway"),
        ("Major General Hardin Velloway", "Major General Odile Velloway"),
        ("Hardin Velloway, RN, BSN", "Odile Velloway, RN, BSN"),
        ("Hardin Velloway, Junior", "Hardin Velloway, Senior"),
        ("Hardin Velloway the Third", "Hardin Velloway II"),
        ("Velloway, Jr., Hardin", "Velloway, Sr., Hardin"),
    ],
)
def test_different_people_are_not_matched(left, right):
    assert match_people(left, right) == DIFFERENT_CLUSTERS


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Ki Nam Kim", "Kim, Ki-Nam"),
        ("Hardin Velloway 2nd", "Hardin Velloway II"),
        ("Hardin Velloway, Ph.D.", "Professor Hardin Velloway"),
        ("Judge Hardin Velloway", "Velloway, Hardin"),
        ("Dean Velloway", "Dean A. Velloway"),
        ("Dean Velloway", "Dean Alan Velloway"),
        ("Odile Judge", "Judge, Odile"),
    ],
)
def test_name_variants_of_one_person_are_matched(left, right):
    assert match_people(left, right) == SAME_CLUSTER


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("Judge Hardin|Velloway|", "Hardin|Velloway, M.D.|", SAME_CLUSTER),
        ("Hardin|Lord|2nd", "Hardin|Lord|II", SAME_CLUSTER),
        ("Hardin|Lord|Junior", "Hardin|Lord|Jr.", SAME_CLUSTER),
        ("Hardin|Lord|M.D.", "Hardin|Lord|PhD", SAME_CLUSTER),
        ("Hardin|Lord|2nd", "Hardin|Lord|Third", DIFFERENT_CLUSTERS),
        ("Hardin|Lord 2nd|", "Hardin|Lord, 3rd|", DIFFERENT_CLUSTERS),
        ("Pastor Hardin|Velloway|", "Pastor Odile|Velloway|", DIFFERENT_CLUSTERS),
    ],
)
def test_affixes_in_separate_name_columns_are_standardized(left, right, expected):
    context = generate_people().assign(suffix=pd.Series(dtype="str"))
    pair = build_table("first_name|last_name|suffix", left, right).assign(address=STREET_ADDRESS)
    assert get_pair_outcomes(add_common_locality(pair, context), context) == expected


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("Brindle Sp. z o.o.", "Brindle", SAME_CLUSTER),
        ("PT Brindle Tbk", "Brindle", SAME_CLUSTER),
        ("Brindle S.A. de C.V.", "Quince S.A. de C.V.", DIFFERENT_CLUSTERS),
        ("О.О.О. Ромашка", "О.О.О. Василек", DIFFERENT_CLUSTERS),
    ],
)
def test_legal_forms_are_ignored_in_matching(left, right, expected):
    assert match_organizations(left, right) == expected
