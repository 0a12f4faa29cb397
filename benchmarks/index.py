"""Time neighbourhood indexes against DuckDB SQL, a rapidfuzz scan and symspellpy.

At a million rows the DuckDB part takes minutes and over 10 GB; `--only` selects parts.
"""

import time
import warnings
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.people import get_people_path, people
from benchmarks.timing import (
    create_parser,
    measure_min_time,
    measure_time,
    print_ratio,
    run_in_subprocess,
)
from workbench.utils.errors import WorkbenchWarning

DIRECTIVE = "first_name%1;last_name%1;birth_date;address;&state"
HEAVY_DIRECTIVE = "first_name%1;last_name;address%2;&city,state,zip"
OPTIONAL_FIELD_DEPTHS = {"first_name": 1, "last_name": 1, "birth_date": 0, "address": 0}

TimedLabels = tuple[float, np.ndarray]


def cluster_with_workbench(row_count: int, directive: str) -> TimedLabels:
    """Return the seconds to cluster a loaded table with warm kernels, and the cluster labels."""
    table = pd.read_parquet(get_people_path(row_count)).rename_axis("id").reset_index()
    _ = wb.build_index(table[:5000], "last_name%1", id="id").clusters
    seconds, clusters = measure_time(lambda: wb.build_index(table, directive, id="id").clusters)
    return seconds, clusters["matching_id"].to_numpy()


def build_keys_sql() -> str:
    """Return SQL for all (id, key) rows of `DIRECTIVE` at distance 1, by subset of groups."""
    non_null_count = " + ".join(f"({name} IS NOT NULL)::INT" for name in OPTIONAL_FIELD_DEPTHS)
    selects: list[str] = []
    for size in range(len(OPTIONAL_FIELD_DEPTHS) + 1):
        for subset in combinations(OPTIONAL_FIELD_DEPTHS, size):
            parts = [f"{name}_variant" if OPTIONAL_FIELD_DEPTHS[name] else name for name in subset]
            joins = [
                f", unnest(variants({name})) AS {name}_variants({name}_variant)"
                for name in subset
                if OPTIONAL_FIELD_DEPTHS[name]
            ]
            conditions = [f"{name} IS NOT NULL" for name in ["state", *subset]]
            conditions.append(f"{non_null_count} <= {size + 1 if size else 0}")
            # Hash the parts separately: DuckDB's hash of a concatenation collides on near matches.
            key = f"hash({len(selects)}, {', '.join(['state', *parts])})"
            selects.append(
                f"SELECT id, {key} AS key FROM normalized {''.join(joins)} WHERE "
                f"{' AND '.join(conditions)}"
            )
    return " UNION ALL ".join(selects)


def cluster_with_duckdb(row_count: int) -> TimedLabels:
    """Cluster by materialising every key in DuckDB, then running workbench's union-find."""
    import duckdb

    from workbench.kernels.graph.union_find import find_connected_components

    table = pd.read_parquet(get_people_path(row_count)).rename_axis("id").reset_index()
    find_connected_components(1, np.zeros(1), np.zeros(1))
    database = duckdb.connect()
    database.register("people", table)
    start_time = time.perf_counter()
    normalized_columns = ", ".join(
        f"lower(trim({name})) AS {name}" for name in [*OPTIONAL_FIELD_DEPTHS, "state"]
    )
    links = database.execute(f"""
        CREATE MACRO variants(text) AS CASE WHEN length(text) <= 2 THEN [text] ELSE list_distinct(
            [text[:i - 1] || text[i + 1:] FOR i IN range(1, length(text) + 2)]) END;
        CREATE TABLE normalized AS SELECT id, {normalized_columns} FROM people;
        CREATE TABLE keys AS {build_keys_sql()};
        SELECT DISTINCT id, smallest FROM keys JOIN (
            SELECT key, min(id) AS smallest FROM keys GROUP BY key HAVING count(*) > 1
        ) USING (key) WHERE id > smallest
    """).fetchnumpy()
    clusters = (
        pd.factorize(find_connected_components(row_count, links["id"], links["smallest"]))[0] + 1
    )
    return time.perf_counter() - start_time, clusters


def compare_with_duckdb(row_count: int) -> None:
    (our_seconds, our_labels), our_peak_gb = run_in_subprocess(
        cluster_with_workbench, row_count, DIRECTIVE
    )
    (peer_seconds, peer_labels), peer_peak_gb = run_in_subprocess(cluster_with_duckdb, row_count)
    print_ratio(f"Cluster {row_count:,} rows", our_seconds, peer_seconds, "DuckDB")
    print_ratio("  peak memory", our_peak_gb, peer_peak_gb, "DuckDB", "GB")
    print(f"  equal clusters: {np.array_equal(our_labels, peer_labels)}")


def measure_memory(row_count: int) -> None:
    for directive in (DIRECTIVE, HEAVY_DIRECTIVE):
        (seconds, _), peak_gb = run_in_subprocess(cluster_with_workbench, row_count, directive)
        print(f"{directive}: {seconds:.2f} s, {peak_gb:.2f} GB")


def compare_with_rapidfuzz(row_count: int) -> None:
    """Time searches for records with a surname typo against a scan of the surname column."""
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    table = people(row_count)
    queries = table.sample(min(row_count, 50_000), random_state=0).drop(columns="entity")
    queries["last_name"] = add_typos(queries["last_name"].tolist())
    surnames, query_dicts = table["last_name"].tolist(), queries[:200].to_dict("records")
    options: dict[str, Any] = {"scorer": Levenshtein.distance, "score_cutoff": 1, "limit": None}
    scan_queries = queries["last_name"][:20].tolist()
    scan_seconds = (
        measure_min_time(
            lambda: [process.extract(query, surnames, **options) for query in scan_queries]
        )
        / 20
    )
    query_frames = [queries[position : position + 1] for position in range(len(query_dicts))]
    for directive in (DIRECTIVE, HEAVY_DIRECTIVE):
        print(directive)
        index = wb.build_index(table, directive, id=None)
        for label, calls, query_count in [
            ("one query, a dict", query_dicts, len(query_dicts)),
            ("one query, a DataFrame", query_frames, len(query_frames)),
            ("each query of a batch", [queries], len(queries)),
        ]:
            print_ratio(
                f"  {label}",
                measure_search_time(index, calls) / query_count * 1e6,
                scan_seconds * 1e6,
                "scan",
                "us",
            )


def measure_search_time(index: wb.NeighborhoodIndex, calls: list, **options: bool) -> float:
    return measure_min_time(lambda: [index.search(queries, **options) for queries in calls])


def compare_with_symspell(row_count: int) -> None:
    for distance in (1, 2):
        compare_word_lookup(row_count, distance)


def compare_word_lookup(row_count: int, distance: int) -> None:
    """Time ranked lookups of all matches of misspelled surnames among the distinct surnames."""
    from symspellpy import SymSpell, Verbosity

    words = people(row_count)["last_name"].str.lower().drop_duplicates().reset_index(drop=True)
    word_list = words.tolist()
    queries = add_typos(words.sample(min(len(words), 10_000), random_state=0).tolist())

    def build_our_index() -> wb.NeighborhoodIndex:
        index = wb.build_index(words, f"last_name%{distance}", id=None)
        index.search(queries[0], expand=False)  # The first search builds the lookup tables.
        return index

    def build_peer_index() -> SymSpell:
        dictionary = SymSpell(max_dictionary_edit_distance=distance)
        for word in word_list:
            dictionary.create_dictionary_entry(word, 1)
        return dictionary

    index, (peer_build_seconds, dictionary) = build_our_index(), measure_time(build_peer_index)
    print_ratio(
        f"Build on {len(words):,} words, %{distance}",
        measure_min_time(build_our_index),
        peer_build_seconds,
        "symspellpy",
    )
    peer_lookup_seconds, peer_hit_count = measure_time(
        lambda: sum(len(dictionary.lookup(query, Verbosity.ALL)) for query in queries)
    )
    our_seconds = measure_search_time(index, [queries], expand=False)
    print_ratio(f"  {len(queries):,} queries", our_seconds, peer_lookup_seconds, "symspellpy")
    single_query_seconds = measure_search_time(index, queries[:500], expand=False) / 500
    print_ratio(
        "  one query a call",
        single_query_seconds * 1e6,
        peer_lookup_seconds / len(queries) * 1e6,
        "symspellpy",
        "us",
    )
    our_hit_count = len(index.search(queries, expand=False))
    print(
        f"  hits: ours {our_hit_count:,} (a shared variant), "
        f"symspellpy {peer_hit_count:,} (edit distance)"
    )


def add_typos(words: list[str]) -> list[str]:
    rng = np.random.default_rng(0)
    fractions, letters = rng.random(len(words)), rng.choice(list("aeinorst"), len(words))
    positions = [int(fraction * len(word)) for word, fraction in zip(words, fractions, strict=True)]
    return [
        word[:position] + letter + word[position + 1 :]
        for word, position, letter in zip(words, positions, letters, strict=True)
    ]


PARTS = {
    "duckdb": compare_with_duckdb,
    "memory": measure_memory,
    "rapidfuzz": compare_with_rapidfuzz,
    "symspell": compare_with_symspell,
}


def main() -> None:
    parser = create_parser(__doc__, 1_000_000)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    warnings.simplefilter("ignore", WorkbenchWarning)
    for part in options.only:
        PARTS[part](options.rows)


if __name__ == "__main__":
    main()
