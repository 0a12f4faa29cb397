"""Pairs of street lines through every entry point, with default settings."""

import pandas as pd
import pytest

import workbench as wb
from tests.pair_outcomes import (
    CONTEXT_ROW_COUNT,
    DIFFERENT_CLUSTERS,
    SAME_CLUSTER,
    add_common_locality,
    get_canonical_status,
    get_pair_outcomes,
    match_addresses,
)


def parse_pairs(lines):
    return [tuple(line.strip().split(" | ")) for line in lines.strip().splitlines()]


DIFFERENT_PAIRS = parse_pairs("""
    12 Alder St | 12 Birch St
    12 Pine St | 12 Vine St
    12 Elm St | 12 Elk St
    12 Park Ave | 12 Parkview Ave
    12 Mill Rd | 12 Old Mill Rd
    12 Oak St | 12 Oak Ave
    12 Avenue B | 12 Avenue C
    12 Avenue E | 12 Avenue F
    12 Avenue N | 12 Avenue S
    12 K St NW | 12 L St NW
    12 E St NW | 12 N St NW
    12 21st St | 12 22nd St
    12 W 121st St | 12 W 131st St
    12 Fifth Ave | 12 Sixth Ave
    12 Thirteenth St | 12 Fourteenth St
    12 Twenty-First St | 12 Thirty-First St
    12 County Road 12 | 12 County Road 13
    12 County Road E | 12 County Road F
    12 County Road KK | 12 County Road KP
    12 CR 12 | 12 SR 12
    12 Highway 9 | 12 Highway 19
    12 US Highway 1 N | 12 US Highway 11 N
    12 FM 1960 Rd | 12 FM 1962 Rd
    12 Old 14 Mile Rd | 12 Old 15 Mile Rd
    12 N Main St | 12 S Main St
    12 Main St NE | 12 Main St NW
    12 East End Ave | 12 West End Ave
    12 Eastwood Dr | 12 Westwood Dr
    12 Old North Rd | 12 Old South Rd
    123 S 400 E | 123 S 500 E
    RR 2 Box 15 | RR 2 Box 16
    RR 2 Box 15 | RR 3 Box 15
    RR 2 Box 15 | HC 2 Box 15
    HC 68 Box 23A | HC 68 Box 23B
    Route 2, Box 15 | Route 2, Box 16
    PO Box 1234 | PO Box 1235
    Box 1234 | Box 1235
    12 Alder St Box 5 | 12 Alder St Box 6
    12 Alder St PMB 101 | 12 Alder St PMB 102
    PSC 802 Box 74 | PSC 802 Box 75
    PSC 802 Box 74 | PSC 803 Box 74
    Unit 2050 Box 4190 | Unit 2051 Box 4190
    W152 N8140 Alder Dr | W152 N8144 Alder Dr
    W152 N8140 Alder Dr | W153 N8140 Alder Dr
    N8140 Alder Dr | N8144 Alder Dr
    41-05 Ditmars Blvd | 41-07 Ditmars Blvd
    214½ Alder St | 214 Alder St
    12 A Alder St | 12 B Alder St
    Apt 42, 233 Alder St | Apt 43, 233 Alder St
    #42, 233 Alder St | #43, 233 Alder St
    Flat 2, 14 High St | Flat 3, 14 High St
    2nd Floor, 233 Alder St | 3rd Floor, 233 Alder St
    233 Apt 4 Alder St | 233 Apt 5 Alder St
    233 Alder St Apt 4, Exton | 233 Alder St Apt 5, Exton
    64 Alder Rd Unit: 110 | 64 Alder Rd Unit: 210
    64 Alder Rd (Ste.110) | 64 Alder Rd (Ste.210)
    12 Alder St Apt 1-23 | 12 Alder St Apt 12-3
    12 Alder St Bldg 1 Apt 23 | 12 Alder St Bldg 12 Apt 3
    12 Alder St Apt AA | 12 Alder St Apt AB
    12 Alder St Apt 4 B | 12 Alder St Apt 4 C
    12 Alder St 4B | 12 Alder St 4C
    12 Alder St Lot 7 | 12 Alder St Lot 8
    12 Alder St Upper | 12 Alder St Lower
    Mercy Hospital, 12 Alder St | Mercy Hospital, 14 Alder St
""")
# These pairs have one standard form.
EQUAL_PAIRS = parse_pairs("""
    214½ Alder St | 214 1/2 Alder St
    214 ¼ Alder St | 214-1/4 Alder St
    41\u201305 Ditmars Blvd | 41-05 Ditmars Boulevard
    12 First St | 12 1st Street
    12 Twelfth St | 12 12th St
    12 Twenty-First St | 12 21st St
    12 E Forty Second St | 12 East 42nd Street
    Apt 42, 233 Alder St | 233 Alder Street Apt 42
    Apt 42 - 233 Alder St | 233 Alder St - Apt 42
    Suite 5, Bldg 2, 233 Alder St | 233 Alder St Building 2 Ste. #5
    2nd Floor, 233 Alder St | 233 Alder St Fl 2
    64 Alder Rd Unit: 110 | 64 Alder Rd (Unit 110)
    64 Alder Rd Ste.200 | 64 Alder Rd Suite No. 200
    12 Alder St Apt 4-B | 12 Alder St Apt 4B
    12 Alder St Apt 4 B | 12 Alder St Apt-4B
    12 Alder St Space 7 | 12 Alder Street Spc 7
    12 Alder Street Basement | 12 Alder St Bsmt
    Rural Route 2, Box 15 | RR2 Box #015
    R.R. #2 Box 15 | Box 15, RR 2
    Highway Contract Route 68 Box 23A | HC 68 Box 23A
    POB 315 | P.O. Box 315
    Box 315 | Post Office Box 315
    W152 N8140 Alder Dr | W152N8140 Alder Drive
""")
# These pairs are equivalent only in approximate matching.
SIMILAR_PAIRS = parse_pairs("""
    418 Tamarack Rd | 418 Tamarak Rd
    418 Tamarack Rd Apt 4 | Apt 4, 418 Tamarak Road
    12 Main St | 12 Mian St
    12 W 42nd St | 12 W 42 St
    12 County Road 12 | 12 CR 12
    12 Farm to Market Road 1960 | 12 FM 1960
    12 US Highway 9 | 12 US-9
    12 Alder St #4B | 12 Alder St Apt 4-B
    12 Alder St 4-B | 12 Alder St Unit 4B
    12 Alder St PMB 101 | 12 Alder St #101
    12 B Alder St | 12B Alder St
    Mercy Hospital, 12 Alder St | 12 Alder Street
""")
EXPECTED_MATCHES = [
    *((*pair, False) for pair in DIFFERENT_PAIRS),
    *((*pair, True) for pair in EQUAL_PAIRS + SIMILAR_PAIRS),
]


@pytest.fixture(scope="module")
def context():
    return wb.datasets.buildings(CONTEXT_ROW_COUNT, seed=2)[["address", "city", "zip"]]


@pytest.mark.parametrize(("left", "right", "expected"), EXPECTED_MATCHES)
def test_dedupe_with_locality_matches_only_equivalent_addresses(left, right, expected):
    assert match_addresses(left, right) == (SAME_CLUSTER if expected else DIFFERENT_CLUSTERS)


@pytest.mark.parametrize(("left", "right", "expected"), EXPECTED_MATCHES[::3])
def test_dedupe_without_locality_matches_only_equivalent_addresses(left, right, expected, context):
    outcomes = get_pair_outcomes(pd.DataFrame({"address": [left, right]}), context)
    assert outcomes == (SAME_CLUSTER if expected else DIFFERENT_CLUSTERS)


@pytest.mark.parametrize(("left", "right", "expected"), EXPECTED_MATCHES[::3])
def test_link_matches_only_equivalent_addresses(left, right, expected, context):
    pair = add_common_locality(pd.DataFrame({"address": [left, right]}), context)
    left_table = pd.concat([pair[:1], context[::2]], ignore_index=True)
    right_table = pd.concat([pair[1:], context[1::2]], ignore_index=True)
    pairs = wb.link(left_table, right_table).pairs
    assert ((pairs["left"] == 0) & (pairs["right"] == 0)).any() == expected


@pytest.mark.parametrize(("left", "right"), DIFFERENT_PAIRS)
def test_different_addresses_have_different_standard_forms(left, right):
    assert wb.normalize_addresses([left, right]).nunique() == 2
    assert get_canonical_status(left, right) == "new"


@pytest.mark.parametrize(("left", "right"), EQUAL_PAIRS)
def test_equivalent_addresses_have_equal_standard_forms(left, right):
    assert wb.normalize_addresses([left, right]).nunique() == 1
    assert get_canonical_status(left, right) == "matched"


def test_standard_form_is_idempotent_and_independent_of_other_rows():
    lines = [line for left, right, _ in EXPECTED_MATCHES for line in (left, right)]
    standard = wb.normalize_addresses(lines).tolist()
    assert wb.normalize_addresses(standard).tolist() == standard
    assert [wb.normalize_addresses([line]).item() for line in lines] == standard


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Apt 42, 233 Alder St, Exton, PA 19341", "233|alder st|apt 42|exton|pa|19341"),
        ("W152 N8140 Alder Dr, Lannon, WI", "w152n8140|alder dr||lannon|wi|"),
        ("Rural Route 2 Box 15, Lyme, NH", "15|rr 2 box||lyme|nh|"),
        ("PSC 802 Box 74 APO AE 09499", "74|psc 802 box||apo|ae|09499"),
        ("214½ Alder St Rear", "214 1/2|alder st|rear|||"),
        ("12 Front St, Big Flat, AR 72617", "12|front st||big flat|ar|72617"),
        ("Mercy Hospital, 12 North Alder Street", "12|mercy hospital n alder st||||"),
    ],
)
def test_split_addresses_returns_expected_components(line, expected):
    assert "|".join(wb.split_addresses([line]).fillna("").iloc[0, :6]) == expected


@pytest.mark.parametrize(
    ("units", "expected"), [(["1-23", "12-3"], DIFFERENT_CLUSTERS), (["4-B", "4B"], SAME_CLUSTER)]
)
def test_separate_unit_column_is_compared_in_standard_form(units, expected, context):
    pair = add_common_locality(pd.DataFrame({"address": "12 Alder St", "unit": units}), context)
    assert get_pair_outcomes(pair, context.assign(unit=None)) == expected
