import pytest

from workbench.schema.headers import infer_header_roles, infer_header_type


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("E-Mail Address", "email"),
        ("courriel", "email"),
        ("Telefonnummer", "phone"),
        ("fax_no", "phone"),
        ("ZipCode", "postcode"),
        ("Postleitzahl", "postcode"),
        ("date_of_birth", "date"),
        ("Geburtsdatum", "date"),
        ("web site", "website"),
    ],
)
def test_profiling_and_matching_agree_on_unambiguous_headers(header, expected):
    assert infer_header_type(header) == infer_header_roles(header)[0] == expected


@pytest.mark.parametrize("header", ["ph", "market_cap", "email_opt_in", "phone type", "domain"])
def test_ambiguous_headers_suggest_a_role_but_have_no_type(header):
    assert infer_header_roles(header)
    assert infer_header_type(header) == "text"
