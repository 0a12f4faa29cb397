"""A labelled table of synthetic people, for timing at any size.

    python -m benchmarks.people --rows 1000000     # prints the path of the cached Parquet file

Names are Zipf-distributed. Members of a household share a surname, an address and often a phone
number, so agreement on those fields alone is not a match. Duplicates have typos, missing values,
placeholders, abbreviated streets and new addresses. The column `entity` is the ground truth.
"""

import hashlib
import os
from pathlib import Path

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from benchmarks.timing import create_parser
from workbench.datasets.words import parse_word_list

ONSETS = parse_word_list("b br c ch cl d dr f g gr h j k l m n p pr r s sh st t th tr v w y z")
RIMES = parse_word_list("a al an ar e el en er ett i ia ie in is o ock on or ow u um us ey")
STREET_TYPES = {"Street": "St", "Avenue": "Ave", "Road": "Rd.", "Drive": "Dr", "Lane": "Ln"}
STATES = parse_word_list("AL AZ CA CO FL GA IL MA MI MN NC NJ NY OH OR PA TN TX VA WA")
LETTERS = "abcdefghijklmnopqrstuvwxyz"
DIGITS = "0123456789"


def generate_words(
    rng: np.random.Generator, count: int, syllable_range: tuple[int, int]
) -> np.ndarray:
    unique_words: dict[str, None] = {}
    while len(unique_words) < count:
        onsets, rimes = rng.choice(ONSETS, (count, 3)), rng.choice(RIMES, (count, 3))
        for word_onsets, word_rimes, syllable_count in zip(
            onsets, rimes, rng.integers(*syllable_range, count), strict=True
        ):
            word = "".join(
                map(
                    "".join,
                    zip(word_onsets[:syllable_count], word_rimes[:syllable_count], strict=True),
                )
            )
            unique_words[word.title()] = None
    return np.array(list(unique_words)[:count], dtype=object)


def draw_zipf_ranks(
    rng: np.random.Generator, rank_count: int, count: int, offset: int
) -> np.ndarray:
    weights = 1 / (np.arange(rank_count) + offset)
    return rng.choice(rank_count, count, p=weights / weights.sum())


def format_integers(numbers: np.ndarray, width: int = 1) -> np.ndarray:
    return np.array([f"{number:0{width}d}" for number in numbers.tolist()], dtype=object)


def generate_addresses(
    rng: np.random.Generator, count: int, streets: np.ndarray, towns: pd.DataFrame
) -> pd.DataFrame:
    addresses = towns.iloc[draw_zipf_ranks(rng, len(towns), count, 150)].reset_index(drop=True)
    street_types = rng.choice(list(STREET_TYPES), count).astype(object)
    street_names = streets[draw_zipf_ranks(rng, len(streets), count, 20)]
    addresses.insert(
        0,
        "address",
        format_integers(draw_zipf_ranks(rng, 9000, count, 100) + 1)
        + " "
        + street_names
        + " "
        + street_types,
    )
    return addresses


def add_typo(
    value: str, alphabet: str, relative_position: float, edit_type: int, character_index: int
) -> str:
    index = int(relative_position * len(value))
    character = alphabet[character_index % len(alphabet)]
    if alphabet == DIGITS and not value[index].isdigit():
        return value
    if edit_type == 0 or alphabet == DIGITS:
        return value[:index] + character + value[index + 1 :]
    if edit_type == 1:
        return value[:index] + value[index + 1 :] or value
    if edit_type == 2:
        return value[:index] + character + value[index:]
    return value[:index] + value[index + 1 : index + 2] + value[index] + value[index + 2 :]


def generate(row_count: int, seed: int) -> pd.DataFrame:
    """Generate a table of `row_count` rows, bypassing the cache."""
    rng = np.random.default_rng(seed)
    entity_count = int(row_count * 0.6)
    household_count = int(entity_count / 1.6)
    streets, cities = generate_words(rng, 20_000, (1, 4)), generate_words(rng, 6000, (2, 4))
    city_indices = draw_zipf_ranks(rng, len(cities), 20_000, 30)
    towns = pd.DataFrame(
        {
            "city": cities[city_indices],
            "state": np.array(STATES, dtype=object)[city_indices % len(STATES)],
            "zip": format_integers(rng.choice(99_000, len(city_indices), replace=False) + 501, 5),
        }
    )

    household_indices = rng.integers(0, household_count, entity_count)
    originals = (
        generate_addresses(rng, household_count, streets, towns)
        .iloc[household_indices]
        .reset_index(drop=True)
    )
    surnames = generate_words(rng, 100_000, (1, 4))[
        draw_zipf_ranks(rng, 100_000, household_count, 15)
    ]
    originals.insert(0, "last_name", surnames[household_indices])
    originals.insert(
        0,
        "first_name",
        generate_words(rng, 5000, (1, 3))[draw_zipf_ranks(rng, 5000, entity_count, 12)],
    )
    birth_dates = np.datetime64("1935-01-01") + rng.integers(0, 70 * 365, entity_count)
    originals.insert(2, "birth_date", birth_dates.astype(str).astype(object))
    phone_indices = np.where(
        rng.random(entity_count) < 0.4, household_indices, household_count + np.arange(entity_count)
    )
    originals["phone"] = format_integers(
        rng.integers(2 * 10**9, 10**10, household_count + entity_count)
    )[phone_indices]

    entity_ids = np.concatenate(
        [np.arange(entity_count), rng.integers(0, entity_count // 2, row_count - entity_count)]
    )
    table = originals.iloc[entity_ids].reset_index(drop=True).astype(object)

    def sample_duplicate_rows(probability: float) -> np.ndarray:
        return entity_count + np.flatnonzero(rng.random(row_count - entity_count) < probability)

    moved_rows = sample_duplicate_rows(0.08)
    table.loc[moved_rows, ["address", "city", "state", "zip"]] = generate_addresses(
        rng, len(moved_rows), streets, towns
    ).to_numpy()
    abbreviated_rows = sample_duplicate_rows(0.4)
    table.loc[abbreviated_rows, "address"] = [
        f"{prefix} {STREET_TYPES[street_type]}"
        for prefix, street_type in (
            address.rsplit(" ", 1) for address in table.loc[abbreviated_rows, "address"]
        )
    ]
    for column, probability, alphabet in [
        ("first_name", 0.18, LETTERS),
        ("last_name", 0.18, LETTERS),
        ("birth_date", 0.08, DIGITS),
        ("address", 0.15, LETTERS),
        ("city", 0.08, LETTERS),
        ("zip", 0.05, DIGITS),
        ("phone", 0.06, DIGITS),
    ]:
        corrupted_rows = sample_duplicate_rows(probability)
        draws = zip(
            rng.random(len(corrupted_rows)),
            rng.integers(0, 4, len(corrupted_rows)),
            rng.integers(0, 260, len(corrupted_rows)),
            strict=True,
        )
        table.loc[corrupted_rows, column] = [
            add_typo(value, alphabet, *draw)
            for value, draw in zip(table.loc[corrupted_rows, column], draws, strict=True)
        ]
    table.loc[rng.random(row_count) < 0.01, "phone"] = "0000000000"
    table.loc[rng.random(row_count) < 0.01, "birth_date"] = "1900-01-01"
    missing_rates = {
        "first_name": 0.02,
        "birth_date": 0.12,
        "address": 0.05,
        "zip": 0.08,
        "phone": 0.3,
    }
    for column, probability in missing_rates.items():
        table.loc[rng.random(row_count) < probability, column] = None
    table["entity"] = format_integers(entity_ids)
    return table.iloc[rng.permutation(row_count)].reset_index(drop=True).astype("string")


def get_people_path(rows: int, seed: int = 0) -> Path:
    """Return the path of the table's Parquet file in the user cache, creating it if necessary."""
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    directory = user_cache_path("match-workbench-benchmarks", ensure_exists=True)
    path = directory / f"people-{rows}-{seed}-{version}.parquet"
    if not path.exists():
        temporary_path = path.with_suffix(f".{os.getpid()}")
        generate(rows, seed).to_parquet(temporary_path, index=False)
        temporary_path.replace(path)
    return path


def people(rows: int, seed: int = 0) -> pd.DataFrame:
    """Return the cached table of `rows` rows, with the ground truth in `entity`."""
    return pd.read_parquet(get_people_path(rows, seed))


if __name__ == "__main__":
    print(get_people_path(create_parser(__doc__, 1_000_000).parse_args().rows))
