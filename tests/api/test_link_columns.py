"""Column pairing in `link`: by content, one against several, and across codings."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.pipeline.stacking import stack_tables
from workbench.schema import anchor_pairs, column_pairing, pairing_candidates

STATES = ["IL", "PA", "OH", "TX", "CA", "NY", "WA", "GA"]


@pytest.fixture(scope="module")
def people():
    """Two tables indexed by entity, with clean birth dates, a gender and a state."""
    table = wb.datasets.people(2500).drop(columns=["id", "updated"]).astype({"entity": int})
    rng, entities = np.random.default_rng(0), table["entity"].to_numpy()
    count = entities.max() + 1
    days = pd.Timestamp("1930-01-01") + pd.to_timedelta(rng.integers(0, 25_000, count), "D")
    table["birth_date"] = days.strftime("%Y-%m-%d")[entities]
    table["gender"] = rng.choice(["M", "F"], count)[entities]
    table["state"] = rng.choice(STATES, count)[entities]
    copy_numbers = table.groupby("entity").cumcount()
    return tuple(table[copy_numbers == number].set_index("entity") for number in (0, 1))


def get_pairing(left, right, columns=None):
    return stack_tables(left, right, None, columns).column_mapping


def compute_f1(links):
    return links.evaluate(links.left.index.to_series(), links.right.index.to_series()).f1


def hide_headers(table, seed):
    """Return `table` with shuffled, uninformative headers, and each header's original name."""
    names = np.random.default_rng(seed).permutation(table.columns).tolist()
    headers = [f"col{index}" for index in range(len(names))]
    return table[names].set_axis(headers, axis=1), dict(zip(headers, names, strict=True))


def generate_texts(rng, alphabet, count, length):
    return ["".join(characters) for characters in rng.choice(list(alphabet), (count, length))]


@pytest.mark.parametrize("seed", range(3))
def test_hidden_and_shuffled_headers_are_paired_by_content(people, seed):
    (left, left_names), (right, right_names) = map(
        hide_headers, people, (seed, seed + 10), strict=True
    )
    pairing = {left_names[a]: right_names[b] for a, b in get_pairing(left, right).items()}
    assert pairing == {name: name for name in people[0]}


def test_swapped_headers_are_overruled_by_content(people):
    swap = {"first_name": "last_name", "last_name": "first_name"}
    right = people[1].rename(columns=swap | {"zip": "postal"})
    assert swap.items() <= get_pairing(people[0], right).items()


def test_pairing_is_independent_of_row_and_column_order(people):
    left, right = people[0], people[1].assign(state=people[1].state.map(STATES.index))
    expected = stack_tables(left, right, None, None)
    actual = stack_tables(*(t.iloc[::-1, ::-1] for t in (left, right)), None, None)
    assert actual.column_mapping == expected.column_mapping
    assert actual.readers == expected.readers


def test_unrelated_columns_of_one_role_are_not_paired(people):
    rng = np.random.default_rng(1)
    left, right = (
        table.assign(**{name: rng.choice(people[0].birth_date, len(table))})
        for table, name in zip(people, ("hired", "last_visit"), strict=True)
    )
    assert "hired" not in get_pairing(left, right)


def test_column_mentioned_in_a_title_is_not_paired_with_it():
    rng = np.random.default_rng(2)
    brands = pd.Series(rng.choice(generate_texts(rng, "abcdefghiklmnop", 60, 6), 600))
    titles = brands + " " + generate_texts(rng, "rstuvwxyz0123", 600, 8) + " cable"
    left = pd.DataFrame({"title": titles, "manufacturer": brands})
    right = pd.DataFrame({"name": titles.str.replace("cable", "lead")})
    assert get_pairing(left, right) == {"title": "name"}


@pytest.mark.parametrize("shared_count", [0, 15])
def test_tables_with_few_common_entities_keep_their_columns(people, shared_count):
    left = people[0].iloc[: 800 + shared_count]
    right = people[0].iloc[800:].rename(columns={"birth_date": "DOB", "phone": "Telephone"})
    links = wb.link(left, right)
    assert links.columns == dict(zip(left, right, strict=True))
    assert abs(len(links.pairs) - shared_count) <= 2


def test_matches_are_found_in_tables_larger_than_the_search_sample(people, monkeypatch):
    monkeypatch.setattr(anchor_pairs, "_MAX_QUERY_COUNT", 60)
    monkeypatch.setattr(anchor_pairs, "_MIN_QUERIES_PER_COLUMN", 0)
    monkeypatch.setattr(anchor_pairs, "_MAX_SEARCH_ROWS", 120)
    right = people[1].assign(gender=people[1].gender.map({"M": 1, "F": 2}))
    stacked = stack_tables(people[0], right, None, None)
    assert stacked.readers[1]["gender"].value_map.replacements == {"1": "m", "2": "f"}


def test_equal_headers_and_roles_need_no_anchor_search(people, monkeypatch):
    monkeypatch.setattr(column_pairing, "find_anchor_pairs", pytest.fail)
    assert get_pairing(*people) == {name: name for name in people[0]}


def test_unsegmented_text_with_recognition_errors_is_paired():
    rng = np.random.default_rng(3)
    kanji = [chr(code_point) for code_point in range(0x4E00, 0x4E00 + 400)]
    firms = pd.DataFrame(
        {
            "商号": [f"{text}株式会社" for text in generate_texts(rng, kanji, 900, 4)],
            "所在地": [f"東京都{text}町" for text in generate_texts(rng, kanji, 900, 5)],
            "代表者": generate_texts(rng, kanji, 900, 4),
            "業種": generate_texts(rng, kanji, 900, 6),
        }
    )

    def corrupt_text(text):
        return "".join(rng.choice(kanji) if rng.random() < 0.15 else c for c in text)

    scanned = firms[:200].map(corrupt_text).set_axis(["a", "b", "c", "d"], axis=1)
    scanned["d"] = generate_texts(rng, kanji, 200, 6)
    assert get_pairing(scanned, firms) == {"a": "商号", "b": "所在地", "c": "代表者"}


def test_unspaced_name_is_paired_with_its_parts():
    rng = np.random.default_rng(4)
    parts = pd.DataFrame(
        {
            "名": generate_texts(rng, "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平", 500, 2),
            "姓": generate_texts(rng, "王李张刘陈杨黄赵吴周徐孙马朱胡", 500, 1),
            "电话": [f"138{number:08}" for number in rng.integers(0, 10**8, 500)],
        }
    )
    whole = pd.DataFrame({"姓名": parts["姓"] + parts["名"], "手机": parts["电话"]})
    stacked = stack_tables(parts, whole, None, None)
    assert stacked.column_mapping == {"姓 + 名": "姓名", "电话": "手机"}
    assert stacked.table["姓 + 名"].tolist() == whole["姓名"].tolist() * 2


def test_text_is_paired_with_the_concatenation_of_two_columns():
    rng = np.random.default_rng(5)
    left = pd.DataFrame(
        {
            "model": generate_texts(rng, "abcdefgh123", 400, 7),
            "make": rng.choice(generate_texts(rng, "klmnoprstu", 40, 6), 400),
            "colour": rng.choice(["red", "green", "blue"], 400),
        }
    )
    right = pd.DataFrame({"vehicle": left.make + " " + left.model, "paint": left.colour})
    assert get_pairing(left, right) == {"make + model": "vehicle", "colour": "paint"}


def test_parts_are_preferred_to_a_whole_if_both_tables_have_them(people):
    right = people[1].assign(display=people[1].first_name + " " + people[1].last_name)
    assert get_pairing(people[0], right) == {name: name for name in people[0]}


@pytest.mark.parametrize(
    ("formats", "expected"),
    [
        ({"p": "%d", "q": "%Y", "r": "%m"}, {"birth_date": "q + r + p"}),
        ({"p": "%m", "q": "%Y"}, {"birth_date (year)": "q", "birth_date (month)": "p"}),
        ({"p": "%B", "q": "%Y"}, {"birth_date (year)": "q", "birth_date (month)": "p"}),
        ({"q": "%Y"}, {"birth_date (year)": "q"}),
        ({"q": "%d %b %Y"}, {"birth_date": "q"}),
        ({"q": "%m/%d/%Y"}, {"birth_date": "q"}),
    ],
)
def test_date_is_paired_with_its_components_and_other_spellings(people, formats, expected):
    dates = pd.to_datetime(people[1].birth_date)
    parts = {name: dates.dt.strftime(spec).str.lstrip("0") for name, spec in formats.items()}
    right = people[1].drop(columns="birth_date").assign(**parts)
    links = wb.link(people[0], right)
    assert {a: b for a, b in links.columns.items() if a.startswith("birth")} == expected
    evidence = links.explain(*links.pairs.iloc[0][["left", "right"]].astype(int)).fields
    assert (evidence[evidence.field.isin(expected)].bits > 0).sum() == len(expected)
    assert wb.link(people[0], right, columns=links.columns).pairs.equals(links.pairs)
    assert wb.link(people[0], right, model=links.model).pairs.equals(links.pairs)


def test_age_at_a_date_is_paired_with_a_birth_year(people):
    rng = np.random.default_rng(6)
    births = [pd.to_datetime(table.birth_date) for table in people]
    admitted = pd.Timestamp("2001-01-01") + pd.to_timedelta(
        rng.integers(0, 7000, len(births[0])), "D"
    )
    ages = (admitted - births[0]).dt.days // 365
    left = people[0].drop(columns="birth_date").assign(admitted=admitted, age=ages)
    right = people[1].drop(columns="birth_date").assign(yob=births[1].dt.year)
    assert get_pairing(left, right)["admitted + age (birth year)"] == "yob"


@pytest.mark.parametrize("explicit", [False, True])
def test_codes_are_translated_and_outputs_keep_the_original_values(people, explicit):
    left = people[0]
    right = people[1].assign(gender=people[1].gender.map({"M": "1", "F": "2"}))
    right["region"] = right.pop("state").map(lambda state: f"R{STATES.index(state)}")
    right.iloc[0, -1] = "R77"
    expected = {name: name for name in left} | {"state": "region"}
    links = wb.link(left, right, columns=expected if explicit else None)
    assert links.columns == expected
    assert {d.column for d in links.diagnostics if d.code == "translated_codes"} == {
        "gender",
        "state",
    }
    assert compute_f1(links) > 0.98
    untranslatable, translated = (
        links.explain(entity, entity).fields.set_index("field") for entity in right.index[:2]
    )
    assert translated.bits["gender"] > 0
    assert (
        translated.right[["gender", "state"]].tolist()
        == right.iloc[1][["gender", "region"]].tolist()
    )
    assert np.isnan(untranslatable.bits["state"])
    assert set(links.joined["region"].dropna()) == set(right["region"])


def test_codes_that_coincide_with_other_meanings_are_translated(people):
    rotation = dict(zip(STATES[:4], [*STATES[1:4], STATES[0]], strict=True))
    right = people[1].assign(code=people[1].state.replace(rotation)).drop(columns="state")
    replacements = (
        stack_tables(people[0], right, None, None).readers[1]["state"].value_map.replacements
    )
    assert replacements == {rotation.get(state, state).lower(): state.lower() for state in STATES}


def test_untranslatable_codes_of_tiny_tables_are_not_compared(people):
    left = people[0].iloc[:3]
    assert "gender" not in get_pairing(left, left.assign(gender=left.gender.map({"M": 1, "F": 2})))


@pytest.mark.parametrize("sentinel", [0, -1, 9999])
def test_number_that_stands_for_unknown_is_missing(people, sentinel):
    left, right = (t.assign(joined=1950 + t.index % 70) for t in people)
    right.loc[right.index[::3], "joined"] = sentinel
    stacked = stack_tables(left, right, None, None)
    is_missing = stacked.table["joined"].isna().to_numpy()[len(left) :]
    assert is_missing.tolist() == (right["joined"] == sentinel).tolist()
    assert [diagnostic.code for diagnostic in stacked.diagnostics] == ["sentinel_values"]


def test_zero_that_matching_rows_share_is_a_value(people):
    left, right = (table.assign(children=table.index % 5) for table in people)
    assert stack_tables(left, right, None, None).table["children"].notna().all()


def test_category_that_agrees_by_chance_is_not_compared(people):
    rng = np.random.default_rng(7)
    left, right = (t.assign(status=rng.choice(["open", "due", "paid"], len(t))) for t in people)
    assert "status" not in get_pairing(left, right)


def test_zero_padded_numbers_are_paired(people):
    left = people[0].assign(floor=people[0].index % 97)
    right = people[1].assign(level=(people[1].index % 97).map("{:05}".format))
    stacked = stack_tables(left, right, None, None)
    assert stacked.column_mapping["floor"] == "level"
    assert stacked.roles["floor"] == "number"


def test_row_numbers_of_tables_sorted_alike_are_not_paired(people):
    left = people[0].sort_values(["state", "last_name"])
    right = left.drop(left.index[40::50])
    left, right = (table.assign(line=np.arange(len(table))) for table in (left, right))
    assert "line" not in get_pairing(left, right)


def test_serial_key_is_confirmed_by_columns_that_identify_nothing(people):
    left, right = (t[["state", "gender"]].assign(member_no=t.index) for t in people)
    assert get_pairing(left, right.rename(columns={"member_no": "ref"}))["member_no"] == "ref"


def test_tables_that_share_only_small_numbers_raise():
    rng = np.random.default_rng(8)
    left, right = (pd.DataFrame(rng.integers(1, 200, (500, 3))) for _ in range(2))
    with pytest.raises(wb.WorkbenchError, match="nothing to match on"):
        wb.link(left, right)


def test_project_import_pairs_by_content_and_stores_original_values(people, tmp_path):
    project = wb.Project(tmp_path / "people")
    project.add(people[0], source="crm")
    incoming = people[1].assign(gender=people[1].gender.map({"M": "1", "F": "2"}))
    incoming, names = hide_headers(incoming, 0)
    mapping = project.add(incoming, source="shop").mapping
    assert mapping == {h: h if name == "gender" else name for h, name in names.items()}


def test_wide_tables_measure_only_the_likeliest_candidates(people, monkeypatch):
    monkeypatch.setattr(pairing_candidates, "_MAX_MEASURED_CANDIDATES", 40)
    answers = np.random.default_rng(9).integers(1, 30, (len(people[0]), 12))
    left = people[0].join(pd.DataFrame(answers, people[0].index).add_prefix("answer"))
    right, names = hide_headers(left[:400], 0)
    assert {a: names[b] for a, b in get_pairing(left, right).items()} == {n: n for n in left}


def test_numbers_that_are_close_but_unequal_are_coordinates_or_measures():
    rng = np.random.default_rng(10)
    numbers = rng.uniform([35, -120, 10], [48, -75, 900], (400, 3))
    names = generate_texts(rng, "abcdefghiklmnop", 400, 8)
    left = pd.DataFrame(numbers.round(5), columns=["latitude", "longitude", "height"])
    right = pd.DataFrame((numbers + rng.normal(0, [0.001, 0.001, 3], (400, 3))).round(4))
    right = right.set_axis(["GRID_N", "GRID_E", "HGT"], axis=1)
    stacked = stack_tables(left.assign(name=names), right.assign(site=names), None, None)
    assert stacked.column_mapping == dict(zip([*left, "name"], [*right, "site"], strict=True))
    assert [stacked.roles[name] for name in left] == ["latitude", "longitude", "measure"]
