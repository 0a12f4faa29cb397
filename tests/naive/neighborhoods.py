"""Reference implementation of deletion neighbourhoods that enumerates every key.

A directive is a list of (required, [(column, depth), ...]).
"""

import unicodedata
from collections import defaultdict
from itertools import combinations, product


def generate_variants(text, depth):
    results = {text}
    if depth > 0 and len(text) > 2:
        for index in range(len(text)):
            results |= generate_variants(text[:index] + text[index + 1 :], depth - 1)
    return results


def normalize_text(text, fold=True):
    if not isinstance(text, str) or not text.strip():
        return ""
    if not fold:
        return text.rstrip(" ")
    return " ".join(unicodedata.normalize("NFC", text.casefold()).split())


def format_directive(directive):
    return ";".join(
        "&" * required + ",".join(f"{name}%{depth}" for name, depth in fields)
        for required, fields in directive
    )


def generate_keys(row, directives, distance, min_groups=1, fold=True):
    row_keys = set()
    for directive_index, directive in enumerate(directives):
        depths = {}
        for _, fields in directive:
            for name, depth in fields:
                depths[name] = max(depth, depths.get(name, 0))
        field_variants = [
            generate_variants(normalize_text(row.get(name), fold), depth)
            for name, depth in depths.items()
        ]
        for combination in product(*field_variants):
            texts = dict(zip(depths, combination, strict=True))
            row_keys |= {
                (directive_index, key)
                for key in _iter_group_keys(texts, directive, distance, min_groups)
            }
    return row_keys


def _iter_group_keys(texts, directive, distance, min_groups):
    required, optional = [], []
    for group_index, (is_required, fields) in enumerate(directive):
        value = tuple((group_index, name, texts[name]) for name, _ in fields if texts[name])
        (required if is_required else optional).append(value)
    min_size = min(min_groups, len(optional))
    optional = [value for value in optional if value]
    if not all(required) or not any(texts.values()):
        return
    if not optional and min_size <= 1:
        yield tuple(required), ()
    for size in range(max(min_size, 1, len(optional) - distance), len(optional) + 1):
        for subset in combinations(optional, size):
            yield tuple(required), subset


def find_linked_pairs(key_sets):
    rows_by_key = defaultdict(list)
    for row, row_keys in enumerate(key_sets):
        for key in row_keys:
            rows_by_key[key].append(row)
    return {
        pair for rows in set(map(tuple, rows_by_key.values())) for pair in combinations(rows, 2)
    }
