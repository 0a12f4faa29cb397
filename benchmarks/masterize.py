"""Time `wb.masterize` against rapidfuzz's `cdist` on synthetic organisations, with equal results.

`cdist` scores each pair once, in blocks of rows, on all cores and with score cutoffs. For the
default preset it receives standardised addresses, which are not timed. The last line times a
change of thresholds.
"""

import string

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import workbench as wb
from benchmarks.timing import create_parser, measure_min_time, measure_time, print_ratio
from workbench.comparison.presets import PRESETS, extract_house_numbers, remove_placeholders
from workbench.standardize.addresses.parser import parse_addresses
from workbench.standardize.encoding import dictionary_encode

COLUMNS = {
    "postal_code": "zip",
    "state": "state",
    "city": "city",
    "name": "name",
    "address": "address",
}
ROWS_PER_BLOCK = 500
PUNCTUATION = str.maketrans("", "", string.punctuation)


def normalize_table(table: pd.DataFrame, preset: str) -> pd.DataFrame:
    """Return the compared values and house numbers of `table`, sorted by master precedence."""
    normalized = table[list(COLUMNS.values())].assign(number="")
    if PRESETS[preset].standardizes_values:
        for column in ("name", "address"):
            normalized[column] = (
                remove_placeholders(dictionary_encode(table[column]), column)[0]
                .decode_rows()
                .tolist()
            )
    parts = parse_addresses(dictionary_encode(normalized["address"]).decode_rows())
    normalized = normalized.fillna("").map(lambda text: text.strip().translate(PUNCTUATION).lower())
    if PRESETS[preset].standardizes_values:
        normalized = normalized.assign(
            address=parts.text.tolist(), number=extract_house_numbers(parts).tolist()
        )
    sort_columns = list(COLUMNS.values())
    return normalized.where(normalized != "").sort_values(sort_columns, kind="stable").fillna("")


def compute_totals(normalized: pd.DataFrame, start: int, stop: int, preset: str) -> np.ndarray:
    """Return the total points of rows [`start`, `stop`) against every earlier row."""
    totals = np.zeros((stop - start, stop), np.int8)
    for column in COLUMNS.values():
        values, is_address = normalized[column][:stop].tolist(), column == "address"
        cutoff = PRESETS[preset].address_threshold if is_address else PRESETS[preset].threshold
        scorer = Levenshtein.normalized_similarity
        agrees = (
            process.cdist(
                values[start:], values, scorer=scorer, score_cutoff=cutoff - 1e-6, workers=-1
            )
            > 0
        )
        agrees[(normalized[column][start:stop] == "").to_numpy()] = False
        if is_address:
            number_codes = pd.factorize(normalized["number"].where(normalized["number"] != ""))[0]
            i, j = np.nonzero(agrees)
            left_numbers, right_numbers = number_codes[start + i], number_codes[j]
            agrees[i, j] = (
                (left_numbers == right_numbers) | (left_numbers < 0) | (right_numbers < 0)
            )
        totals += agrees * np.int8(3 if is_address else 1)
    totals[:, start:] = np.tril(totals[:, start:], -1)
    return totals


def find_masters_with_cdist(normalized: pd.DataFrame, preset: str) -> pd.Series:
    row_count = len(normalized)
    links, best_totals = np.zeros(row_count, int), np.zeros(row_count, int)
    for start in range(0, row_count, ROWS_PER_BLOCK):
        stop = min(start + ROWS_PER_BLOCK, row_count)
        totals = compute_totals(normalized, start, stop, preset)
        links[start:stop], best_totals[start:stop] = totals.argmax(axis=1), totals.max(axis=1)
    is_linked = best_totals >= 4
    max_incoming_totals = np.zeros(row_count, int)
    names = normalized["name"].to_numpy()
    np.maximum.at(max_incoming_totals, links[is_linked], best_totals[is_linked])
    is_linked &= ~((max_incoming_totals > best_totals) & (names != names[links]))
    masters = np.arange(row_count)
    for row in np.flatnonzero(is_linked):
        masters[row] = masters[links[row]]
    return pd.Series(normalized.index[masters], normalized.index).sort_index()


def compare_speed(table: pd.DataFrame, preset: str) -> None:
    def find_masters() -> pd.Series:
        return wb.masterize(table, **COLUMNS, preset=preset).crosswalk["master_id"]

    normalized = normalize_table(table, preset)
    seconds, expected = measure_time(lambda: find_masters_with_cdist(normalized, preset))
    if find_masters().tolist() != expected.tolist():
        raise SystemExit(f"wb.masterize and cdist assign different masters with preset={preset!r}.")
    print_ratio(
        f"{len(table):,} rows, {preset}: equal masters",
        measure_min_time(find_masters, 2),
        seconds,
        "cdist",
    )


def measure_threshold_change(row_count: int) -> None:
    table = wb.datasets.organizations(row_count)
    seconds, result = measure_time(lambda: wb.masterize(table, **COLUMNS, loosest="loose"))
    change_seconds = measure_min_time(
        lambda: result.at(thresholds={"name": 0.7}, points={"city": 0.5}).labels
    )
    print(
        f"{row_count:,} rows, loosest=loose: {seconds:.2f} s, "
        f"{1000 * change_seconds:.0f} ms per change"
    )


def main() -> None:
    parser = create_parser(__doc__, 22_882)
    parser.add_argument("--presets", nargs="*", default=list(PRESETS), choices=list(PRESETS))
    parser.add_argument("--slider-rows", type=int, default=100_000)
    options = parser.parse_args()
    table = wb.datasets.organizations(options.rows)
    for preset in options.presets:
        compare_speed(table, preset)
    measure_threshold_change(options.slider_rows)


if __name__ == "__main__":
    main()
