import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.blocking.directive import Directive, DirectiveField, DirectiveGroup, parse_directives
from workbench.utils.errors import WorkbenchError

fields = st.builds(
    DirectiveField, st.text(max_size=6) | st.text("a `;,%&", max_size=5), st.integers(0, 12)
)
groups = st.builds(
    DirectiveGroup, st.lists(fields, min_size=1, max_size=3).map(tuple), st.booleans()
)
directives = st.builds(Directive, st.lists(groups, min_size=1, max_size=4).map(tuple))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b;c;", "a;b;c"),
        (";a;;b", "a;b"),
        (" & city , state ; name % 2 ", "&city,state;name%2"),
        ("a%;b%0;c%", "a%1;b;c%1"),
        ("`first name` %1;`R&D;``x`", "`first name`%1;`R&D;``x`"),
        ("first name;größe", "`first name`;größe"),
    ],
)
def test_parsed_directive_prints_in_canonical_form(text, expected):
    assert str(Directive.parse(text)) == expected


def test_field_depth_is_maximum_over_case_insensitive_occurrences():
    assert Directive.parse("a%1;A%2,b").spelled_as(["a", "b"]).depths == {"a": 2, "b": 0}


def test_names_match_exactly_before_ignoring_case():
    assert (
        str(Directive.parse("Name;CITY;7").spelled_as(["name", "Name", "city", 7])) == "Name;city;7"
    )
    with pytest.raises(WorkbenchError, match=r"'ctiy'.*Did you mean 'city'"):
        Directive.parse("ctiy").spelled_as(["city"])


@pytest.mark.parametrize(
    ("given_value", "message"),
    [
        ("a;city,&state", "'city,&state'.*& may only start"),
        ("&&a", "'&&a'"),
        ("a,,b", "'a,,b'.*name is missing"),
        ("&", "name is missing"),
        ("a%x", "'a%x'"),
        ("a%-1", "'a%-1'"),
        ("a%" + "9" * 5000, "0 to 999"),
        ("a;`b", "'`b' is not closed"),
        (" ; ", "no groups"),
        ([], "is empty"),
        (None, "expected text"),
        (";".join("a" * 61), "limit for each is 60"),
        ("a" * 20_001, "longer than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_quote_the_invalid_token(given_value, message):
    with pytest.raises(WorkbenchError, match=message):
        parse_directives(given_value)


@given(directives)
def test_directives_round_trip_through_str(directive):
    assert Directive.parse(str(directive)) == directive


@settings(max_examples=600)
@given(st.text("ab `;,%&01\n²", max_size=14) | st.text(max_size=8))
def test_arbitrary_text_parses_or_raises_workbench_error(text):
    try:
        directive = Directive.parse(text)
    except WorkbenchError as error:
        assert str(error).startswith("directive: ")
    else:
        assert Directive.parse(str(directive)) == directive
