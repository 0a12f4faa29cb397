"""Row-by-row reference implementations of address normalisation and canonical matching."""

import json
import re
from pathlib import Path

CASES = json.loads(
    (Path(__file__).parents[1] / "standardize" / "addresses.json").read_text(encoding="utf-8")
)
SUFFIXES, DIRECTIONS, UNITS = (
    {word: form for form, spellings in CASES[table].items() for word in [form, *spellings]}
    for table in ("suffixes", "directions", "units")
)
ORDINALS = {"first": "1st", "second": "2nd", "fifth": "5th", "tenth": "10th"}


def is_identifier(word):
    return bool(re.search("[0-9]", word)) or (len(word) == 1 and word.isalpha())


def extract_units(line):
    unit_pattern = "|".join(UNITS)
    line = re.sub(r" (\d+)(?:st|nd|rd|th) (?:floor|fl|flr)\b(?! c\b)", r" floor \1", line)
    units = []
    while True:
        unit_match = re.search(rf" (?:({unit_pattern}) (?:# )?|# )(\S+)$", line)
        if not (unit_match and is_identifier(unit_match[2])):
            return line, sorted(
                units, key=lambda unit: (unit[0] != "b", not unit.startswith("floor"))
            )
        identifier = re.sub(r"-(?=[a-z])|(?<=[a-z])-", "", unit_match[2])
        units.insert(0, f"{UNITS.get(unit_match[1], '#')} {identifier}")
        line = line[: unit_match.start()]


def normalize_street(words):
    words, trailing_words = list(words), []
    if len(words) > 1 and words[-1] in DIRECTIONS:
        trailing_words.insert(0, DIRECTIONS[words.pop()])
    if words and words[-1] in SUFFIXES:
        trailing_words.insert(0, SUFFIXES[words.pop()])
    elif len(words) > 1 and is_identifier(words[-1]) and words[-2] in SUFFIXES:
        words[-2] = SUFFIXES[words[-2]]
    leading_words = [DIRECTIONS[words.pop(0)]] if len(words) > 1 and words[0] in DIRECTIONS else []
    if words[:1] == ["saint"]:
        words[0] = "st"
    return leading_words + words + trailing_words


def normalize_address(address):
    """Return the standard form of `address`, which has a house number and a street name."""
    line = re.sub("[.'\ufffd]", "", address.lower()).replace(",", " ").replace("#", " # ")
    line, units = extract_units(" ".join(ORDINALS.get(word, word) for word in line.split()))
    line = re.sub(r"^0+(?=\d)", "", line)
    line = re.sub(r"^(\d+)-([a-z]) ", r"\1\2 ", line)
    spaced_range = re.match(r"(\d+) (\d+) ", line)
    if (
        spaced_range
        and len(spaced_range[1]) == len(spaced_range[2])
        and spaced_range[1] < spaced_range[2]
    ):
        line = line.replace(" ", "-", 1)
    if range_match := re.match(r"(\d+) ?[-/\\] ?(\d+) ", line):
        start, end = range_match.groups()
        expanded_end = start[: -len(end)] + end
        end = expanded_end if int(expanded_end) > int(start) else end
        line = f"{start}-{end} {line[range_match.end() :]}"
    number, street = re.match(r"(\S+(?: 1/2)?) (.*)", line).groups()
    return " ".join([number, *normalize_street(street.split()), *units])


def is_same_address(left, right):
    if not left["address_line_1"] or left["address_line_1"] != right["address_line_1"]:
        return False
    for column in ("postal_code", "city"):
        if left[column] and right[column]:
            return left[column] == right[column]
    return True


def match_canonical_records(rows, records, id_columns, cross_type_ids):
    """Return (row, record, status, method) tuples for dicts of already normalised values."""
    records, results = list(records), []
    for row_index, row in enumerate(rows):
        matches_by_method = {"id": [], "cross_id": [], "address": []}
        for record_index, record in enumerate(records):
            equal_columns = [
                (left, right)
                for left in id_columns
                for right in id_columns
                if row[left] == record[right] != ""
            ]
            if any(left == right for left, right in equal_columns):
                matches_by_method["id"].append(record_index)
            if any(left != right for left, right in equal_columns) and cross_type_ids != "ignore":
                matches_by_method["cross_id"].append(record_index)
            if is_same_address(row, record):
                matches_by_method["address"].append(record_index)
        method = next((method for method in matches_by_method if matches_by_method[method]), None)
        if method is None:
            results.append((row_index, len(records), "new", None))
            records.append(row)
            continue
        record_indices = matches_by_method[method]
        is_ambiguous = method == "cross_id" and cross_type_ids == "review"
        needs_review = len(record_indices) > 1 or (
            is_ambiguous and record_indices[0] not in matches_by_method["address"]
        )
        results += [
            (row_index, record_index, "review" if needs_review else "matched", method)
            for record_index in record_indices
        ]
    return results
