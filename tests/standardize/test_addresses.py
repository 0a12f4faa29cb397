import random
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb
from tests.naive.addresses import CASES, DIRECTIONS, SUFFIXES, UNITS, normalize_address
from workbench.standardize.addresses import lexicon, localities, parser
from workbench.standardize.addresses.token_patterns import TOKEN_CLASSES, classify_tokens


def normalize_lines(*lines):
    return [None if pd.isna(line) else line for line in wb.normalize_addresses(lines)]


def parse_parts(line):
    return tuple(wb.split_addresses([line]).fillna("").iloc[0])


@pytest.mark.parametrize("case", CASES["equal"], ids=lambda case: case["a"])
def test_equivalent_cases_normalize_equally(case):
    a, b = normalize_lines(case["a"], case["b"])
    assert a == b is not None


@pytest.mark.parametrize("case", CASES["different"], ids=lambda case: case["b"])
def test_different_cases_normalize_differently(case):
    a, b = normalize_lines(case["a"], case["b"])
    assert a != b and None not in (a, b)


def test_expected_standard_forms_are_idempotent():
    expected = [case["expect"] for case in CASES["normalised"]]
    assert normalize_lines(*(case["input"] for case in CASES["normalised"])) == expected
    assert normalize_lines(*expected) == expected


def test_lexicon_matches_reference_cases():
    assert lexicon.STREET_SUFFIXES == SUFFIXES
    assert lexicon.DIRECTIONS == DIRECTIONS
    assert lexicon.UNIT_DESIGNATORS == UNITS


def test_representative_token_classifies_as_itself():
    token_classes = classify_tokens(pa.array(TOKEN_CLASSES, pa.large_string()))
    assert [TOKEN_CLASSES[token_class] for token_class in token_classes] == [
        "1" if w == "2" else w for w in TOKEN_CLASSES
    ]


def generate_street_line(choose):
    numbers = ["48", "0048", "48-B", "48 1/2", "510-38", "41-05", "510 / 538", "510\\38", "12345"]
    names = ["Juniper", "O'Farrell", "Saint Éloi", "Fifth", "14th", "Court House", "Улица"]
    units = ["#4", "Suite #12", "2nd Floor", "Second Fl.", "Apt. 4-B", f"{choose(list(UNITS))} C"]
    units.append("Unit 1-23")
    words = [
        choose([*numbers, "510 538", "538 510"]),
        choose(["", "", choose(list(DIRECTIONS))]),
        choose(names),
        choose(["", choose(list(SUFFIXES)), choose(list(SUFFIXES)).upper() + ".", "Highway 12"]),
        choose(["", "", choose(list(DIRECTIONS))]),
        *(choose(["", "", "", ", " + choose(units)]) for _ in range(3)),
    ]
    return " ".join(words)


def test_generated_lines_match_reference_implementation_for_any_chunk_size(monkeypatch):
    monkeypatch.setattr(parser, "_CHUNK_SIZE", 700)
    choose = random.Random(0).choice
    lines = [generate_street_line(choose) for _ in range(4000)]
    assert normalize_lines(*lines) == [normalize_address(line) for line in lines]


@pytest.mark.parametrize("locality", [", Exton, PA 19341", ", West Chester, Pennsylvania, USA"])
def test_trailing_locality_does_not_change_street_line(locality):
    choose = random.Random(1).choice
    lines = [generate_street_line(choose) for _ in range(1000)]
    assert normalize_lines(*(line + locality for line in lines)) == normalize_lines(*lines)


def test_random_tokens_normalize_idempotently_without_loss():
    words = "12 012 34 5-6 - / 1/2 4-b b n north street road saint suite floor 2nd # , po box é 東"
    rng = random.Random(2)
    lines = [" ".join(rng.choices(words.split(), k=rng.randrange(8))) for _ in range(6000)]
    normalized = normalize_lines(*lines)
    assert [
        (a, b) for a, b in zip(normalized, normalize_lines(*normalized), strict=True) if a != b
    ] == []
    assert [(line or "").count("東") for line in normalized] == [line.count("東") for line in lines]


def test_malformed_addresses_do_not_raise():
    table = wb.split_addresses(
        [
            "64 Quarry Rd Ste 5 Suite 5, Exton, PA 19341",
            "64 Quarry Rd, 2nd Floor, #21, Exton, PA 19341",
            "64 Quarry Rd, Exton, PA 19341, Exton, PA 19341",
            "64 Quarry Rd Apt",
            "See front desk.",
        ]
    ).fillna("")
    assert table["number"].tolist() == ["64"] * 4 + [""]
    assert table["street"].tolist() == ["quarry rd"] * 4 + ["see front desk"]
    assert table["unit"].tolist() == ["suite 5 suite 5", "floor 2 # 21", "", "apt", ""]
    assert table["city"].tolist() == ["exton"] * 3 + ["", ""]
    assert table["parsed"].tolist() == [True] * 4 + [False]


def test_po_boxes_keep_their_number():
    boxes = ["P.O. Box 731", "po box 731", "P.O.Box 731", "Post Office Box 731", "PO Box #0731"]
    assert normalize_lines(*boxes, "PO Box 713", "731 Box Rd") == [
        *["po box 731"] * 5,
        "po box 713",
        "731 box rd",
    ]
    assert parse_parts("P.O. Box 7 Exton PA") == ("7", "po box", "", "exton", "pa", "", True)
    assert normalize_lines("12 Main Street, P.O. Box 07") == ["12 main st po box 7"]


@pytest.mark.parametrize(
    ("line", "street", "city", "state"),
    [
        ("64 Quarry Road Exton PA 19341", "quarry rd", "exton", "pa"),
        ("12 Main St West Chester PA 19380", "main st", "west chester", "pa"),
        ("12 Main St NW Washington DC 20001-1234", "main st nw", "washington", "dc"),
        ("65 Broadway New York NY 10006", "broadway", "new york", "ny"),
        ("12 Oak Hill Road Lake Forest Illinois 60045 USA", "oak hill rd", "lake forest", "il"),
        ("12 Park Ave St Louis MO", "park ave", "st louis", "mo"),
        ("900 Highway 12 Beckley West Virginia 25801", "hwy 12", "beckley", "wv"),
        ("140 Avenue B New York NY 10009", "ave b", "new york", "ny"),
        ("1 Elm Ct Hartford CT 06103", "elm ct", "hartford", "ct"),
        ("1 Elm St Apt B Winter Park FL 32789", "elm st", "winter park", "fl"),
        ("64 Quarry Rd, PA 19341", "quarry rd", "", "pa"),
        ("12 Main St NE 20002", "main st ne 20002", "", ""),
        ("1000 Johnson Ferry Road, NE, Atlanta, GA 30342", "johnson ferry rd ne", "atlanta", "ga"),
        ("410 S 11th St Lake Wales FL 33853", "s 11th st", "lake wales", "fl"),
        ("189 Storrs Rd Mansfield Center CT 06250", "storrs rd", "mansfield center", "ct"),
        ("1000 Johnson Ferry Road, NE", "johnson ferry rd ne", "", ""),
        ("201 - Elm Ave West Chester PA 19380", "- elm ave", "west chester", "pa"),
        ("12 Big Oak Ct", "big oak ct", "", ""),
        ("12 Old Mill Road North Washington", "old mill road north washington", "", ""),
    ],
)
def test_one_line_address_is_split_into_street_city_and_state(line, street, city, state):
    actual = parse_parts(line)
    assert (actual[1], actual[3], actual[4]) == (street, city, state)


def test_usaddress_is_called_per_city_not_per_house_number():
    localities._tag_tokens.cache_clear()
    lines = [f"{n} {'ab' * (n % 50 + 2)} St West Chester PA {19000 + n}" for n in range(1, 900)]
    assert set(wb.split_addresses(lines)["city"]) == {"west chester"}
    assert localities._tag_tokens.cache_info().misses == 1


def test_plain_lines_do_not_load_usaddress():
    code = (
        "import sys, workbench as wb; wb.normalize_addresses(['1 Elm St, Exton, PA 19341']);"
        "sys.exit('usaddress' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("line", "text", "number"),
    [
        ("Hauptstraße 12, 10115 Berlin", "hauptstraße 12 10115 berlin", "12"),
        ("Via Roma 12/4, Milano, MI", "via roma 12/4 milano mi", "12/4"),
        ("ул. Ленина 5, Москва", "ул ленина 5 москва", "5"),
        ("10 Rue de l’E\u0301glise,\u00a075001 Paris", "10 rue de léglise 75001 paris", "10"),
        ("東京都千代田区1-2-3", "東京都千代田区1-2-3", ""),
        ("Exton, PA 19341", "exton pa 19341", ""),
        ("State Route 264", "state rte 264", ""),
    ],
)
def test_non_us_addresses_keep_every_token(line, text, number):
    assert (normalize_lines(line)[0], parse_parts(line)[0]) == (text, number)


def test_any_column_type_gives_series_with_same_index():
    column = pd.Series([b"48 Caf\xc3\xa9 Street\xff", 48.0, None, " . "], list("wxyz"), name="at")
    original = column.copy()
    expected = pd.Series(["48 café st", "48", None, None], list("wxyz"), name="at", dtype="str")
    pd.testing.assert_series_equal(wb.normalize_addresses(column), expected)
    pd.testing.assert_series_equal(column, original)
    for other in (
        pd.Series([b"1 A Street"], dtype="category"),
        pa.array(["1 A Street"]),
        "1 A Street",
    ):
        assert wb.normalize_addresses(other).tolist() == ["1 a st"]
    assert wb.split_addresses([]).shape == (0, 7)
    assert wb.normalize_addresses(pd.Series([float("nan")])).isna().all()
    with pytest.raises(wb.WorkbenchError, match="one column"):
        wb.normalize_addresses(pd.DataFrame({"address": ["1 A St"]}))


def test_very_long_lines_are_normalized():
    lines = ["9" * 9000 + "-1 Elm St", "1 Elm St" + " fl 2" * 9000, "1 A St" + ", Exton, PA" * 9000]
    assert normalize_lines(*lines) == [lines[0].lower(), "1 elm st" + " floor 2" * 9000, "1 a st"]
