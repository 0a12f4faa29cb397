import datetime
import warnings

import numpy as np
import pandas as pd
import pytest
from rapidfuzz.distance import Levenshtein

import workbench as wb
from tests.blocking.index.tables import EXAMPLE_TABLE, generate_noisy_table, generate_rule
from tests.naive import graphs
from tests.naive import neighborhoods as naive
from workbench.blocking.index import buckets
from workbench.utils.errors import WorkbenchWarning


def get_rows(frame):
    return list(frame.itertuples(index=False, name=None))


def find_direct_links(index, table):
    hits = index.search(table.set_index("id"), expand=False)
    return {(a, b) for a, b in get_rows(hits[["query_row", "id"]]) if a < b}


@pytest.mark.parametrize(
    ("directive", "distance", "keys", "links", "cluster"),
    [
        ("first;last;street;zip", 0, [1, 1, 1, 1, 1, 1], "", []),
        ("first%1;last;street;zip", 0, [4, 4, 4, 4, 1, 5], "12", [1, 2]),
        ("first;last;street;zip", 1, [5, 5, 5, 5, 4, 5], "12 14 15 23 25", [1, 2, 3, 4, 5]),
        ("first;last;street;&zip", 1, [4, 4, 4, 4, 3, 4], "12 15 23 25", [1, 2, 3, 5]),
        ("first%1;last;street;&zip", 1, [13, 13, 13, 13, 3, 16], "12 13 15 23 25", [1, 2, 3, 5]),
        (["first,last", "street,zip"], 0, [2] * 6, "12 14 15 23 25", [1, 2, 3, 4, 5]),
    ],
)
def test_example_table_gives_expected_keys_links_and_clusters(
    directive, distance, keys, links, cluster
):
    index = wb.build_index(EXAMPLE_TABLE, directive, id="id", max_edit_distance=distance)
    assert index.lookup_table().groupby("id").size().to_dict() == dict(enumerate(keys, 1))
    assert find_direct_links(index, EXAMPLE_TABLE) == {(int(a), int(b)) for a, b in links.split()}
    clusters = index.clusters
    assert clusters["id"][clusters["matching_id"].duplicated(keep=False)].tolist() == cluster
    cost = wb.estimate_index(EXAMPLE_TABLE, directive, max_edit_distance=distance)
    assert (cost.keys, cost.pairs, cost.keyless_rows) == (sum(keys), len(links.split()), 2)


def test_example_table_gives_expected_numbering_related_ids_and_summary():
    index = wb.build_index(EXAMPLE_TABLE, "first;last;street;&zip", id="id")
    assert list(index.clusters) == ["matching_id", "id"]
    assert index.clusters["matching_id"].tolist() == [1, 1, 1, 2, 1, 3, 4, 5]
    assert list(index.related(3)) == ["given_id", "id"]
    assert get_rows(index.related([7, 3, 99, 3])) == [(3, 1), (3, 2), (3, 3), (3, 5), (7, 7)]
    assert index.related([]).empty and index.related("x").empty
    expected_summary = {"rows": 8, "ids": 8, "clusters": 5, "largest": 4, "mean_size": 1.6}
    assert index.summary == expected_summary | {"keyless_rows": 2}
    assert get_rows(index.sizes) == [(1, 4), (4, 1)]
    assert index.sample(size=4).drop(columns="matching_id").equals(EXAMPLE_TABLE.iloc[[0, 1, 2, 4]])
    assert index.sample(count=1).equals(index.members(1))
    assert list(EXAMPLE_TABLE) == ["id", "first", "last", "street", "zip"]


@pytest.mark.parametrize(("distance", "expected"), [(1, [5]), (2, [1, 2, 4, 5])])
def test_example_search_returns_expected_direct_hits(distance, expected):
    index = wb.build_index(
        EXAMPLE_TABLE, "first;last;street;zip", id="id", max_edit_distance=distance
    )
    hits = index.search({"last": "KOWAL", "street": "9 ELM"}, max_edit_distance=0)
    assert hits["id"][hits["direct"]].tolist() == expected
    assert sorted(hits["id"]) == [1, 2, 3, 4, 5]


def test_key_counts_and_partial_queries_follow_max_edit_distance():
    table = pd.DataFrame([{name: name.upper() for name in "abcdefghij"}])
    for distance, keys in enumerate([1, 11, 56, 176, 386, 638, 848, 968, 1013, 1023, 1023]):
        index = wb.build_index(table, ";".join(table), id=None, max_edit_distance=distance)
        assert len(index.lookup_table()) == keys
        for filled in range(1, 11):
            query = {name: name for name in "abcdefghij"[:filled]}
            hits = index.search(query, max_edit_distance=0, expand=False)
            assert len(hits) == (filled >= 10 - distance)


@pytest.mark.parametrize(
    ("directive", "left", "right", "options", "linked"),
    [
        (["a;b", "a;c"], ("x", None, "1"), ("x", "2", None), {}, False),
        ("a;b", ("lee", None, None), (None, "lee", None), {}, False),
        ("a,b", ("OR", None, None), ("OR", "97301", None), {}, False),
        ("a;&b", ("x", None, None), ("x", " ", None), {}, False),
        ("a;&b", (None, "z", None), (None, "z", None), {}, True),
        ("a;&b", (None, "z", None), ("x", "z", None), {"max_edit_distance": 3}, False),
        ("a", (" STRAẞE  e\u0301", 0, 0), ("strasse é", 0, 0), {}, True),
        ("a", ("é", 0, 0), ("e", 0, 0), {}, False),
        ("a", ("Ann", 0, 0), ("ANN", 0, 0), {"fold": False}, False),
        ("a", ("Ann", 0, 0), ("Ann  ", 0, 0), {"fold": False}, True),
        ("a,b,c", (7, 0, datetime.date(2020, 1, 2)), (7.0, "0", "2020-01-02"), {}, True),
        ("a;b", ("x", "1", 0), ("x", "2", 0), {"max_edit_distance": -4}, False),
        ("a;b", ("x", None, 0), ("x", None, 0), {"min_groups": 2}, False),
        ("a%40", ("x" * 900 + "abc", 0, 0), ("cba" + "x" * 900, 0, 0), {}, True),
    ],
)
def test_two_rows_link_according_to_directive(directive, left, right, options, linked):
    table = pd.DataFrame([left, right], columns=["a", "b", "c"], dtype=object)
    index = wb.build_index(table, directive, id=None, **{"max_edit_distance": 0} | options)
    assert index.summary["clusters"] == (1 if linked else 2)


def assert_matches_key_enumeration(seed):
    table, queries = generate_noisy_table(seed, 200), generate_noisy_table(seed + 400, 30)
    table["id"] = np.random.default_rng(seed).integers(0, 600, len(table))
    directives, distance, min_groups, fold = generate_rule(seed)
    options = {"max_edit_distance": distance, "min_groups": min_groups, "fold": fold}
    index = wb.build_index(
        table, [naive.format_directive(directive) for directive in directives], id="id", **options
    )
    keys = {entity_id: set() for entity_id in sorted(table["id"])}
    for row in table.to_dict("records"):
        keys[row["id"]] |= naive.generate_keys(row, directives, distance, min_groups, fold)
    ids, links = list(keys), naive.find_linked_pairs(list(keys.values()))

    hashes = index.lookup_table().groupby("id")["hash_value"].agg(list)
    assert [len(hashes.get(entity_id, [])) for entity_id in ids] == list(map(len, keys.values()))
    assert naive.find_linked_pairs([set(hashes.get(entity_id, [])) for entity_id in ids]) == links

    roots = graphs.find_components(range(len(ids)), links)
    numbers = pd.factorize(np.array(list(roots.values())))[0] + 1
    assert get_rows(index.clusters) == list(zip(numbers, ids, strict=True))

    cluster, expected = dict(zip(ids, numbers, strict=True)), []
    for query_row, row in enumerate(queries.to_dict("records")):
        query_keys = naive.generate_keys(row, directives, seed % 3, min_groups, fold)
        direct = {entity_id for entity_id in ids if keys[entity_id] & query_keys}
        hit_clusters = {cluster[entity_id] for entity_id in direct}
        expected += [
            (query_row, entity_id, entity_id in direct)
            for entity_id in ids
            if cluster[entity_id] in hit_clusters
        ]
    hits = index.search(queries, max_edit_distance=seed % 3)
    assert sorted(get_rows(hits[["query_row", "id", "direct"]])) == expected


@pytest.mark.parametrize("seed", range(100, 120))
def test_lookup_table_clusters_and_search_equal_brute_force(seed):
    assert_matches_key_enumeration(seed)


@pytest.mark.parametrize("seed", range(120, 128))
def test_hash_collisions_and_small_chunks_preserve_results(seed, monkeypatch):
    monkeypatch.setattr(buckets, "_count_record_bits", lambda records: 54)
    monkeypatch.setattr(buckets, "_ENTRIES_PER_CHUNK", 16)
    monkeypatch.setattr(buckets, "_COMPARISONS_PER_ROUND", 200)
    assert_matches_key_enumeration(seed)


def test_multi_level_bucket_splits_preserve_links():
    rng = np.random.default_rng(0)
    words = [["".join(rng.choice(list("abcd"), 3)) for _ in range(2)] for _ in range(1500)]
    table = pd.DataFrame(words, columns=["a", "b"]).reset_index(names="id")
    index = wb.build_index(table, "a%1,b%1", id="id")
    assert len(index._index.neighborhoods.buckets[0].entries) > 4 * len(table)
    keys = [
        naive.generate_keys(row, [[(False, [("a", 1), ("b", 1)])]], 0)
        for row in table.to_dict("records")
    ]
    assert find_direct_links(index, table) == naive.find_linked_pairs(keys)


@pytest.mark.parametrize("prefix", ["", "example.org/é/"])
def test_long_values_are_bucketed_by_window_and_verified_in_full(prefix, tmp_path):
    rng = np.random.default_rng(0)
    stems = ["".join(rng.choice(list("abcdefgh"), 14)) for _ in range(300)]
    texts = [
        prefix + stem[:offset] + "z" + stem[offset + deleted_count :]
        for stem in stems
        for offset, deleted_count in rng.integers([14, 3], size=(4, 2))
    ]
    table = pd.DataFrame({"a": texts}).reset_index(names="id")
    index = wb.build_index(table, "a%2", id="id")
    assert len(index._index.neighborhoods.buckets[0].entries) in range(1200 * 20, 1200 * 100)
    index.save(tmp_path / "index")
    expected = naive.find_linked_pairs([naive.generate_variants(text, 2) for text in texts])
    for searched_index in (index, wb.load_index(tmp_path / "index")):
        assert find_direct_links(searched_index, table) == expected


def test_hits_are_ranked_by_similarity():
    names = ["rona", "aaron", "aron", "arun", "ronald", "ronal"]
    index = wb.build_index(pd.DataFrame({"name": names}, index=names), "name%1", id=None)
    hits = index.search("Aron")
    assert hits["id"].tolist() == ["aron", "aaron", "arun", "rona", "ronal", "ronald"]
    assert hits["direct"].tolist() == [True] * 4 + [False] * 2
    expected = [Levenshtein.normalized_similarity("aron", name) for name in hits["id"]]
    assert hits["similarity"].tolist() == pytest.approx(expected, abs=1e-6)
    assert index.search(["aron", None, "ronald"], limit=1)["id"].tolist() == ["aron", "ronald"]
    assert index.search(np.array(["Aron"])).equals(hits)


def test_hit_similarity_is_mean_over_filled_query_fields():
    table, queries = generate_noisy_table(4, 150), generate_noisy_table(8, 40)
    hits = wb.build_index(table, "a%1;b%1;c;d", id=None, max_edit_distance=2).search(queries)
    rows, query_values = (frame.map(naive.normalize_text).to_numpy() for frame in (table, queries))

    def compute_similarity(query, row):
        filled = [pair for pair in zip(query_values[query], rows[row], strict=True) if pair[0]]
        return np.mean([Levenshtein.normalized_similarity(*pair) for pair in filled])

    expected = list(map(compute_similarity, hits["query_row"], hits["id"], strict=False))
    assert len(hits) > 1000 and hits["similarity"].tolist() == pytest.approx(expected, abs=1e-6)


def test_query_labels_are_preserved_for_every_input_type():
    index = wb.build_index(EXAMPLE_TABLE, "first%1;last;street;&zip", id="id")
    query = {"FIRST": "Omer", "last": "Reyes", "zip": 10001, "note": "ignored"}
    frame = pd.DataFrame([query], index=["q"])
    for queries, label in [(query, 0), ([query], 0), (frame, "q"), (frame.iloc[0], "q")]:
        assert get_rows(index.search(queries)) == [(label, 6, True, pytest.approx(11 / 12))]
    repeated_hits = index.search(pd.concat([frame] * 5000, ignore_index=True))
    assert repeated_hits["query_row"].tolist() == list(range(5000))
    assert index.search({}).empty and index.search([]).empty and index.search(frame[:0]).empty
    with pytest.warns(WorkbenchWarning, match="none of the fields"):
        assert index.search({"surname": "Reyes"}).empty
    with pytest.raises(wb.WorkbenchError, match="each value needs a field name"):
        index.search("Reyes")


def test_lookup_table_maps_ids_to_hashes_and_back():
    index = wb.build_index(EXAMPLE_TABLE, "first;last;street;&zip", id="id")
    full_table, id_table = index.lookup_table(), index.lookup_table(ids=[3])
    assert get_rows(id_table) == get_rows(full_table[full_table["id"] == 3])
    assert set(index.lookup_hashes(id_table["hash_value"])["id"]) == {2, 3}
    assert get_rows(index.lookup_table(ids=[3, 99])) == get_rows(id_table)


@pytest.mark.parametrize("row_count", [0, 1])
def test_empty_and_single_row_tables_are_supported(row_count):
    index = wb.build_index(EXAMPLE_TABLE[:row_count], "first%1;last", id="id")
    assert (
        index.summary["clusters"]
        == len(index.search(EXAMPLE_TABLE[:1]))
        == len(index.sample())
        == row_count
    )
    assert (
        len(index.lookup_table())
        == wb.estimate_index(EXAMPLE_TABLE[:row_count], "first%1;last").keys
    )


def test_invalid_arguments_raise_descriptive_errors():
    with pytest.raises(wb.WorkbenchError, match="'first' is null or empty in 3 of 8 rows"):
        wb.build_index(EXAMPLE_TABLE, "last", id="first")
    with pytest.raises(wb.WorkbenchError, match="no column 'key'"):
        wb.build_index(EXAMPLE_TABLE, "last", id="key")
    with pytest.raises(wb.WorkbenchError, match="cannot be sorted"):
        wb.build_index(pd.DataFrame({"id": [[1], [2]], "a": "x"}), "a", id="id")
    with pytest.raises(wb.WorkbenchError, match="max_edit_distance must be a whole number"):
        wb.build_index(EXAMPLE_TABLE, "last", id="id", max_edit_distance=1.5)
    with pytest.warns(WorkbenchWarning, match="names the ID column"):
        wb.build_index(EXAMPLE_TABLE, "id;last", id="id")


def test_text_ids_give_same_result_as_numeric_ids():
    numbers = EXAMPLE_TABLE.assign(id=[10, 9, 100, 2, 11, 1, 30, 4])
    indexes = [
        wb.build_index(table, "first;last;street;&zip", id="id")
        for table in (numbers, numbers.astype({"id": str}))
    ]
    assert indexes[0].clusters.to_csv() == indexes[1].clusters.to_csv()
    for index in indexes:
        for query_id in (100, "100", [100.0]):
            assert index.related(query_id)["id"].astype(int).tolist() == [9, 10, 11, 100]
    with pytest.raises(wb.WorkbenchError, match="null or empty in 2 of 8 rows"):
        wb.build_index(EXAMPLE_TABLE.assign(id=["", " ", *"abcdef"]), "last", id="id")


def test_multiindex_label_is_one_id():
    index = wb.build_index(EXAMPLE_TABLE[:6].set_index(["zip", "id"]), "last", id=None)
    assert len(index.related(("94110", 4))) == 5


def test_bucket_of_over_1000_ids_warns_with_its_key():
    table = pd.DataFrame({"name": ["<Anna>"] * 600 + ["<Ana>"] * 401, "state": "TX"})
    with pytest.warns(WorkbenchWarning, match="1,001 IDs share name = '<Anna>', state = 'TX'"):
        index = wb.build_index(table, "name%1;&state", id=None)
    assert "&lt;Anna&gt;" in index._repr_html_() and "<Anna>" not in index._repr_html_()
    with warnings.catch_warnings(action="error"):
        wb.build_index(table[:1000], "name%1;&state", id=None)
        wb.build_index(table.assign(id=table.index // 2), "name%1;&state", id="id")
