"""Whether two rows share a cluster with default settings, alone and among generated rows."""

import pandas as pd

import workbench as wb

CONTEXT_ROW_COUNT = 300
STREET_ADDRESS = "418 Tamarack Rd"
SAME_CLUSTER = {"alone": True, "in_context": True}
DIFFERENT_CLUSTERS = {"alone": False, "in_context": False}


def build_table(header, *rows):
    """Build a text DataFrame from pipe-separated lines. An empty field is a missing value."""
    values = [[field or None for field in row.split("|")] for row in rows]
    return pd.DataFrame(values, columns=header.split("|"), dtype="str")


def get_pair_outcomes(pair, context):
    """Return whether the two rows of `pair` share a cluster, alone and with `context` appended."""
    combined = pd.concat([pair, context[list(pair.columns)]], ignore_index=True)
    outcomes = {}
    for key, table in {"alone": pair, "in_context": combined}.items():
        labels = wb.dedupe(table).labels
        outcomes[key] = bool(labels[0] == labels[1])
    return outcomes


def add_common_locality(pair, context):
    """Give both rows of `pair` the most frequent city and ZIP code of `context`."""
    city, zip_code = context.groupby(["city", "zip"]).size().idxmax()
    return pair.assign(city=city, zip=zip_code)


def generate_people():
    """Generate context rows with an additional full-name column, `name`."""
    people = wb.datasets.people(CONTEXT_ROW_COUNT, seed=2)
    full_names = people["first_name"].fillna("") + " " + people["last_name"].fillna("")
    return people.assign(name=full_names)


def match_names(left_name, right_name, context):
    """Return the outcomes for two names at an identical address."""
    pair = pd.DataFrame({"name": [left_name, right_name], "address": STREET_ADDRESS})
    return get_pair_outcomes(add_common_locality(pair, context), context)


def match_people(left_name, right_name):
    return match_names(left_name, right_name, generate_people())


def match_organizations(left_name, right_name):
    return match_names(left_name, right_name, wb.datasets.organizations(CONTEXT_ROW_COUNT, seed=2))


def match_addresses(left_address, right_address):
    """Return the outcomes for two street lines in a table of address, city and ZIP code."""
    context = wb.datasets.buildings(CONTEXT_ROW_COUNT, seed=2)
    pair = pd.DataFrame({"address": [left_address, right_address]})
    return get_pair_outcomes(add_common_locality(pair, context), context)


def get_canonical_status(incoming_address, canonical_address):
    incoming = pd.DataFrame({"address_line_1": [incoming_address]})
    canonical = pd.DataFrame({"address_line_1": [canonical_address]})
    return wb.match_canonical(incoming, canonical).matches["status"].item()
