"""Small tables with many near matches, and random directives over their columns."""

import random

import pandas as pd

COLUMNS = ["a", "b", "c", "d"]


def generate_noisy_table(seed, row_count):
    rng = random.Random(seed)

    def generate_cell(alphabet, max_length, suffix):
        if rng.random() < 0.15:
            return rng.choice([None, "", " "])
        word = "".join(rng.choices(alphabet, k=rng.randint(1, max_length)))
        return rng.choice([word, word.upper(), f" {word} "]) + suffix

    columns = {"a": ("abc", 5, ""), "b": ("xé𠮷", 4, ""), "c": ("pq", 1, "")}
    columns["d"] = ("mno", 3, " long tail of text" * (seed % 4 == 0))
    return pd.DataFrame(
        {
            name: [generate_cell(*parameters) for _ in range(row_count)]
            for name, parameters in columns.items()
        }
    )


def generate_rule(seed):
    """Return (directives in the oracle's format, max_edit_distance, min_groups, fold)."""
    rng = random.Random(seed)

    def generate_group():
        names = rng.sample(COLUMNS, rng.choice([1, 1, 1, 2]))
        depths = [rng.choice([0, 1] if name == "d" else [0, 1, 1, 2]) for name in names]
        return rng.random() < 0.25, list(zip(names, depths, strict=True))

    directives = [
        [generate_group() for _ in range(rng.randint(1, 4))] for _ in range(rng.choice([1, 1, 2]))
    ]
    return directives, rng.choice([0, 1, 1, 2, 5]), rng.choice([1, 1, 1, 2]), rng.random() < 0.8


EXAMPLE_TABLE = pd.DataFrame(
    [
        (1, "ANNA", "KOWAL", "9 ELM", "10001"),
        (2, "ANA", "KOWAL", "9 ELM", "10001"),
        (3, "ANA", "KOWAL", "4 BAY", "10001"),
        (4, "ANNA", "KOWAL", "9 ELM", "94110"),
        (5, None, "KOWAL", "9 ELM", "10001"),
        (6, "OMAR", "REYES", "7 FIG", "10001"),
        (7, None, None, None, None),
        (8, None, None, None, None),
    ],
    columns=["id", "first", "last", "street", "zip"],
)
