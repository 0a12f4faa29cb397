"""Reference implementation of masterize that scores all pairs. Records are dicts with `id`."""

import string
from itertools import combinations

from rapidfuzz.distance import Levenshtein

POINTS = {"name": 1, "state": 1, "city": 1, "postal_code": 1, "address": 3}
THRESHOLDS = dict.fromkeys(POINTS, 0.85) | {"address": 0.75}


def normalize_text(value):
    return (value or "").strip().translate(str.maketrans("", "", string.punctuation)).lower()


def sort_records(records):
    def get_sort_key(record):
        values = [
            normalize_text(record[field])
            for field in ("postal_code", "state", "city", "name", "address")
        ]
        return [(not value, value) for value in values], record["id"]

    return sorted(records, key=get_sort_key)


def have_different_numbers(left, right):
    return len({text.split()[0] for text in (left, right) if text[:1].isdigit()}) == 2


def get_locality(record):
    postcode = normalize_text(record["postal_code"])
    if postcode.isdigit():
        postcode = postcode[:5] if len(postcode) == 9 else postcode.zfill(5)
    return normalize_text(record["city"]), normalize_text(record["state"]), postcode


def compare_localities(left, right):
    """Return "same", "different" or "unknown"."""
    left, right = get_locality(left), get_locality(right)
    cities_differ, states_differ, postcodes_differ = (
        left_part and right_part and left_part != right_part
        for left_part, right_part in zip(left, right, strict=True)
    )
    similarity = Levenshtein.normalized_similarity(left[0], right[0]) if left[0] and right[0] else 0
    is_same_city = similarity >= (1 if postcodes_differ else 0.83)
    if (left[2] and left[2] == right[2]) or (is_same_city and left[1] == right[1]):
        return "same"
    return (
        "different"
        if (cities_differ and not is_same_city) or states_differ or postcodes_differ
        else "unknown"
    )


def find_ambiguous_ids(records):
    """Return the IDs that a chain through incomplete localities connects to two different ones."""
    components = {record["id"]: [record] for record in records}
    for left, right in combinations(records, 2):
        left_address, right_address = (
            normalize_text(left["address"]),
            normalize_text(right["address"]),
        )
        if all(get_locality(left) + get_locality(right)) or have_different_numbers(
            left_address, right_address
        ):
            continue
        is_similar = (
            left_address
            and right_address
            and Levenshtein.normalized_similarity(left_address, right_address) >= 0.75
        )
        if is_similar and compare_localities(left, right) != "different":
            merged = {
                record["id"]: record for record in components[left["id"]] + components[right["id"]]
            }
            for record_id in merged:
                components[record_id] = list(merged.values())
    return {
        record_id
        for record_id, members in components.items()
        if any(
            compare_localities(left, right) == "different"
            for left, right in combinations(members, 2)
        )
    }


def make_scorer(thresholds=None, points=None, min_total=4, default_for=None, measures=None):
    """Return a function that computes a pair's total points, or 0 if it is not a candidate.

    If `default_for` is the list of all records, addresses are compared as in the default preset.
    """
    ambiguous_ids = find_ambiguous_ids(default_for or [])

    def allows_address(left, right):
        if have_different_numbers(
            normalize_text(left["address"]), normalize_text(right["address"])
        ):
            return False
        outcome = compare_localities(left, right)
        if outcome == "same" or get_locality(left) == get_locality(right):
            return True
        return outcome == "unknown" and ambiguous_ids.isdisjoint([left["id"], right["id"]])

    thresholds, points = THRESHOLDS | (thresholds or {}), POINTS | (points or {})

    def earns_points(field, left, right):
        measure = (measures or {}).get(field, Levenshtein.normalized_similarity)
        return bool(left and right) and measure(left, right) >= thresholds[field] - 1e-9

    def compute_total(left, right):
        fields = [
            name
            for name in points
            if name != "address" or not default_for or allows_address(left, right)
        ]
        pair_total = round(
            sum(
                points[name]
                for name in fields
                if earns_points(name, normalize_text(left[name]), normalize_text(right[name]))
            ),
            9,
        )
        return (
            pair_total
            if pair_total >= min_total and left.get("country") == right.get("country")
            else 0
        )

    return compute_total


def select_links(pairs, compute_total, cut):
    """Return the status of each candidate in `pairs` of (earlier, later), sorted by earlier."""
    best_links, statuses = {}, {}
    for earlier, later in pairs:
        if score := compute_total(later, earlier):
            statuses[later["id"], earlier["id"]] = "outscored"
            if later["id"] not in best_links or score > best_links[later["id"]][0]:
                best_links[later["id"]] = score, later, earlier
    for score, later, earlier in best_links.values():
        has_stronger_incoming = any(
            other_score > score and target is later
            for other_score, _, target in best_links.values()
        )
        is_cut = (
            cut
            and has_stronger_incoming
            and normalize_text(later["name"]) != normalize_text(earlier["name"])
        )
        statuses[later["id"], earlier["id"]] = "cut" if is_cut else "kept"
    return statuses


def resolve_masters(records, statuses):
    links = dict(pair for pair, status in statuses.items() if status == "kept")

    def find_root(record_id):
        return find_root(links[record_id]) if record_id in links else record_id

    return {record["id"]: find_root(record["id"]) for record in records}


def assign_masters(records, compute_total, cut=True, batch_size=None):
    """Return the master ID of each record ID, and the status of each candidate pair."""
    statuses = {}

    def find_masters(members, pairs):
        statuses.update(select_links(pairs, compute_total, cut))
        masters = resolve_masters(members, statuses)
        return [record for record in members if masters[record["id"]] == record["id"]]

    for country in {record.get("country") for record in records}:
        rows = sort_records(record for record in records if record.get("country") == country)
        size = batch_size or len(rows)
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        master_lists = [find_masters(batch, combinations(batch, 2)) for batch in batches]
        while len(master_lists) > 1:
            list_pairs = zip(master_lists[::2], [*master_lists[1::2], []], strict=False)
            master_lists = [
                find_masters(
                    left + right, [(earlier, later) for earlier in left for later in right]
                )
                for left, right in list_pairs
            ]
    return resolve_masters(records, statuses), statuses


def link_to_reference(records, reference_records, compute_total):
    statuses = select_links(
        [(left, right) for left in sort_records(reference_records) for right in records],
        compute_total,
        cut=False,
    )
    return resolve_masters(records, statuses), statuses


def select_central_masters(records, masters, compute_total):
    central_ids = {}
    for master_id in set(masters.values()):
        members = sort_records(record for record in records if masters[record["id"]] == master_id)
        score_sums = [
            sum(compute_total(left, right) for right in members if right is not left)
            for left in members
        ]
        central_ids[master_id] = members[score_sums.index(max(score_sums))]["id"]
    return {record_id: central_ids[master_id] for record_id, master_id in masters.items()}
