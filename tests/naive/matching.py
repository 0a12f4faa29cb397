"""Unoptimized reference implementations of the matching kernels. Levels are strings."""

import math
from collections import defaultdict
from itertools import combinations, product

from rapidfuzz.distance import OSA


def compare_names(a, b):
    """Return the level of two different names that are neither known nicknames nor common."""
    short, long = sorted((a, b), key=lambda name: (len(name.encode()), name))
    edits = OSA.distance(a, b)
    if len(short) == 1:
        return "hint" if long.startswith(short) else "different"
    if edits == 1:
        return "typo" if len(long) >= 4 else "lookalike"
    if len(short) >= 3 and (long.startswith(short) or long.endswith(short)):
        return "part"
    if edits == 2 and len(long) >= 5:
        return "near"
    abbreviated = a[0] == b[0] and all(short.count(c) <= long.count(c) for c in short)
    return "some" if a[:2] == b[:2] or abbreviated else "different"


def compare_codes(a, b):
    edits, size = OSA.distance(a, b), min(len(a), len(b))
    if edits == 1 and size >= 3:
        return "typo"
    return "near" if edits == 2 and size >= 6 else "different"


def compare_dates(a, b):
    if a.year == b.year and (a.month, a.day) == (b.day, b.month):
        return "variant"
    if a.year == b.year and (1, 1) in ((a.month, a.day), (b.month, b.day)):
        return "part"
    first, second = f"{a:%Y%m%d}", f"{b:%Y%m%d}"
    mismatch_indices = [index for index in range(8) if first[index] != second[index]]
    if len(mismatch_indices) == 1 or (
        len(mismatch_indices) == 2
        and OSA.distance(first, second) == 1 == mismatch_indices[1] - mismatch_indices[0]
    ):
        return "typo"
    gap = abs(a.year - b.year)
    if len(mismatch_indices) == 2 and (gap <= 10 or mismatch_indices[1] >= 4):
        return "near"
    return "some" if gap <= 1 else "few" if gap <= 10 else "different"


def compare_token_sets(a, b, weight):
    """Return the level of two token sets in which no two distinct tokens are similar."""
    shared, left, right = (sum(map(weight, words)) for words in (a & b, a - b, b - a))
    overlap = shared / math.sqrt((shared + left) * (shared + right))
    if shared and not (left and right):
        return "part" if overlap >= 0.7 else "hint" if overlap >= 0.4 else "some"
    bounds = {"most": 0.75, "many": 0.55, "some": 0.35, "few": 0.15, "different": 0}
    return next(level for level, min_overlap in bounds.items() if overlap >= min_overlap)


def compute_bayes_factor(parameters, field, level, term_frequency):
    ratio, equal = (
        parameters.bayes_factors[field][level],
        parameters.bayes_factors[field][1] / term_frequency,
    )
    if level == 1:
        return max(equal, 1)
    if not parameters.reference_frequencies[field][level]:
        return ratio
    rarity = parameters.reference_frequencies[field][level] / term_frequency
    return min(equal, ratio * min(rarity, rarity**0.5))


def compute_log_odds(parameters, ratios, related_factors, cluster_size=1):
    """Return the log2 odds of a match from each field's Bayes factor and related factor."""
    grouped = [1.0] * len(ratios)
    for group_index in set(parameters.correlation_group_indices):
        group = [
            1,
            *(
                r
                for r, field_group_index in zip(
                    ratios, parameters.correlation_group_indices, strict=True
                )
                if field_group_index == group_index
            ),
        ]
        grouped[group_index] = min(max(group), 1e9) * min(group)
    likelihoods = [
        prior
        * math.prod(
            share * ratio
            + (1 - share) * (related_probability * related_factor + 1 - related_probability)
            for share, ratio, related_factor in zip(shared, grouped, related_factors, strict=True)
        )
        for prior, shared, related_probability in zip(
            parameters.priors,
            parameters.share_probabilities,
            parameters.related_probabilities,
            strict=True,
        )
    ]
    likelihoods[parameters.match_class_count] /= cluster_size
    odds = sum(likelihoods[: parameters.match_class_count]) / sum(
        likelihoods[parameters.match_class_count :]
    )
    return max(-40, min(40, math.log2(odds)))


def compute_power_mean(values, power):
    return (sum(value**power for value in values) / len(values)) ** (1 / power) if values else 1


def generate_block_pairs(keys, first, limit):
    """Return the pairs of one pass: block on key `first`, splitting large blocks by later keys."""

    def group_rows(rows, key):
        rows_by_value = defaultdict(list)
        for row in rows:
            rows_by_value[keys[row][key]].append(row)
        return [rows for value, rows in rows_by_value.items() if value]

    def generate_pairs(rows, key, depth, parent_size):
        if len(rows) <= limit * depth:
            return set(combinations(rows, 2))
        if depth == 4 or len(rows) >= 0.7 * parent_size:
            return set()
        later = range(key + 1, len(keys[0]))
        return set().union(
            *(
                generate_pairs(b, k, depth + 1, len(rows))
                for k in later
                for b in group_rows(rows, k)
            )
        )

    return set().union(
        *(generate_pairs(b, first, 1, math.inf) for b in group_rows(range(len(keys)), first))
    )


def compute_guarded_clusters(count, scores, threshold):
    """Merge greedily by height: the lower of the best edge score and the mean known score."""
    clusters = [frozenset([row]) for row in range(count)]

    def compute_height(a, b):
        known = [scores[p] for x, y in product(a, b) if (p := (min(x, y), max(x, y))) in scores]
        return sum(known) / len(known) if known else -math.inf

    while len(clusters) > 1:
        a, b = max(combinations(clusters, 2), key=lambda pair: compute_height(*pair))
        if compute_height(a, b) < threshold:
            break
        clusters = [cluster for cluster in clusters if cluster not in (a, b)] + [a | b]
    return set(clusters)
