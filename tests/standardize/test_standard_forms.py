"""Standard forms of names, organizations, phones and mojibake."""

import phonenumbers
import pyarrow as pa
import pytest

from workbench.standardize.mojibake import repair_mojibake
from workbench.standardize.organizations import tokenize_organizations
from workbench.standardize.people import normalize_name_part, split_names
from workbench.standardize.phones import parse_phones
from workbench.standardize.text import fold_text


def build_array(*values):
    return pa.array(values, pa.large_string())


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ("ada||lane|", "Ada Lane, M.D.; Ada Lane MD; Ada Lane, Ph. D., FAAN; Ada Lane (PhD)"),
        ("ada||lane|", "Ada Lane, DO; Ada Lane D.O.; Ada Lane DO; Ada Lane, PA-C; ADA LANE, MA"),
        (
            "ada||lane|",
            "Lane, Ada, M.D.; Lane, Dr. Ada; Dr. Lane, Ada; Ada Lane, Esq.; Lane MD, Ada",
        ),
        ("ada||lane|", "The Right Hon. Ada Lane; Lt. Col. Ada Lane; Prof. Dr. med. Ada Lane"),
        ("ada||lane|", "Señora Ada Lane; Dott.ssa Ada Lane; Sister Ada Lane; Major Ada Lane"),
        ("ada||lane|", "Dipl.-Ing. Ada Lane; Dr.-Ing. Ada Lane; Lane, Judge Ada; Sr. Ada Lane"),
        ("ada||lord|", "Ada Lord; Lord, Ada; Lady Ada Lord; Ada Lord, MBA"),
        ("ada||senior|", "Ada Senior; Senior, Ada; Mrs Ada Senior"),
        ("ada||herr|", "Ada Herr; Herr, Ada; Frau Ada Herr"),
        ("junior||lane|", "Junior Lane; Lane, Junior"),
        ("major|b|lane|", "Major B. Lane; Lane, Major B"),
        ("anhthi||do|", "Anh Thi Do; ANH THI DO; Do, Anh Thi"),
        ("m|d|lane|", "Lane, M.D.; Lane M.D.; M. D. Lane"),
        ("abe|v|lane|", "Lane, Abe V; Abe V. Lane"),
        ("abe||lane|jr", "Abe Lane, Jr.; Lane, Jr., Abe; Lane Jr, Abe; Lane, Abe Junior"),
        ("abe||lane|jr", "Abe Lane Jr., M.D.; Abe Lane, M.D., Jr.; Lane, Abe, Jr; Lane, Jr. Abe"),
        ("abe||lane|iii", "Abe Lane 3rd; Abe Lane, the Third; Lane, Abe III; Lane, 3rd, Abe"),
        ("yoyo||ma|", "Yo Yo Ma; Yo-Yo Ma; Ma, Yo Yo"),
    ],
)
def test_full_names_are_split_into_expected_parts(expected, names):
    names = names.split("; ")
    parts = zip(*(part.tolist() for part in split_names(build_array(*names))[:4]), strict=True)
    assert dict(zip(names, map("|".join, parts), strict=True)) == dict.fromkeys(names, expected)


@pytest.mark.parametrize(
    ("part", "value", "expected"),
    [
        ("surname", "Lord Jr", ["lord", "jr"]),
        ("surname", "Bishop Lane", ["bishoplane", ""]),
        ("surname", "Lane, D.D.S.", ["lane", ""]),
        ("surname", "Do", ["do", ""]),
        ("given", "Major", ["major", ""]),
        ("given", "Rev. Father Abe", ["abe", ""]),
    ],
)
def test_name_parts_are_stripped_of_affixes(part, value, expected):
    assert [array[0].as_py() for array in normalize_name_part(build_array(value), part)] == expected


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ("brindle", "Brindle sp. z o. o.; Brindle Kft.; Brindle s.r.o.; Brindle A/S; Brindle d.d."),
        ("brindle", "Brindle GmbH & Co. KG; Brindle Co., Ltd.; Brindle Sdn. Bhd.; OOO Brindle"),
        (
            "brindle",
            "Brindle Sp. z o.o. Sp.k.; Brindle Private Limited; Brindle S. de R.L. de C.V.",
        ),
        ("ромашка", "О.О.О. Ромашка; ООО «Ромашка»; Ромашка, ЗАО"),
        ("obb", "Ö.B.B.; O\u0308.B.B.; ÖBB AG"),
        ("brindle paris", "Brindle S.A. (Paris); Brindle Co., Ltd./Paris; Brindle AG, Paris"),
        ("brindle co op market", "Brindle Co-op Market"),
        ("brindle ag supply", "Brindle Ag Supply Inc"),
        ("cafes com", "Cafés.com"),
        ("brindle spa resort", "Brindle Spa Resort; Brindle Spa Resort Ltd"),
        ("brindle uk", "Brindle UK; Brindle (UK) Ltd"),
        ("studio sd", "Studio SD"),
        ("limited", "The Limited; Limited"),
        ("sp z oo", "Sp. z o.o."),
        ("株 式 会 社", "株式会社"),
    ],
)
def test_organization_names_are_stripped_of_legal_forms(expected, names):
    names = names.split("; ")
    actual = tokenize_organizations(build_array(*names)).join_tokens().tolist()
    assert dict(zip(names, actual, strict=True)) == dict.fromkeys(names, expected)


@pytest.mark.parametrize("region", "US FR NL AU NO IT DE GB ES DK SE CH IN CN JP BR RU SG".split())
@pytest.mark.parametrize("number_type", ["MOBILE", "FIXED_LINE"])
def test_phone_notations_agree(region, number_type):
    kind = getattr(phonenumbers.PhoneNumberType, number_type)
    number = phonenumbers.example_number_for_type(region, kind)
    e164, international, national = (
        phonenumbers.format_number(number, number_format) for number_format in range(3)
    )
    values = [e164, international, f"00{e164[1:]}", f"011 {international[1:]}", f"{e164} x12"]
    parsed = parse_phones(build_array(*values, national, f"{national} ext. 4"))
    assert len(parsed.national_numbers.unique()) == 1 and parsed.national_numbers[0].as_py()
    assert parsed.country_codes.tolist() == [number.country_code] * 5 + [0, 0]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("+44 (0)20 7946 0123", "020 7946 0123", True),
        ("+44 020 7946 0123", "442079460123", True),
        ("33612345678", "06.12.34.56.78", True),
        ("0113 496 0123", "+44 113 496 0123", True),
        ("1-312-555-0147", "3125550147.0", True),
        ("06 12 34 56 78 poste 12", "+33 6 12 34 56 78", True),
        ("(21) 91234-5678", "(31) 91234-5678", False),
        ("011 95234-5678", "+55 11 95234-5678", True),
        ("0151 12345678", "0251 12345678", False),
    ],
)
def test_national_numbers_are_equal_only_for_same_phone(left, right, expected):
    first, second = parse_phones(build_array(left, right)).national_numbers.tolist()
    assert (first == second) == expected


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "mac_roman"])
def test_mojibake_is_repaired(encoding):
    assert repair_mojibake(build_array("Muñoz Peña".encode().decode(encoding))).tolist() == [
        "Muñoz Peña"
    ]


def test_double_mojibake_is_repaired_and_valid_text_is_unchanged():
    valid = ["“CAFÉ”", "SÃO PAULO", "Große Straße", "Ёлка", "a &amp; b"]
    assert repair_mojibake(build_array("MuÃƒÂ±oz", *valid)).tolist() == ["Muñoz", *valid]


def test_only_latin_letters_are_transliterated():
    folded = fold_text(build_array("Ħamrun Łódź Ærø", "张伟 章伟", "Ромашка"))
    assert folded.tolist() == ["hamrun lodz aero", "张伟 章伟", "ромашка"]
