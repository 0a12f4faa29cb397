"""Seeded sampling and corruption of single values."""

import random
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import pandas as pd

Row = dict[str, Any]

_PHONETIC_SUBSTITUTIONS = [
    ("ph", "f"), ("ck", "k"), ("ie", "ei"), ("son", "sen"), ("ll", "l"), ("tt", "t"), ("y", "ie"),
    ("th", "t"), ("ez", "es"), ("nn", "n"), ("man", "mann"), ("c", "k"), ("ee", "ea"), ("rn", "m"),
]  # fmt: skip


class RandomGenerator(random.Random):
    """A `random.Random` with distributions and corruptions for synthetic records."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.used_values: set[object] = set()

    def draw_boolean(self, probability: float) -> bool:
        return self.random() < probability

    def choose_zipf[Item](self, items: Sequence[Item], offset: float = 20) -> Item:
        """Choose one of `items` by Zipf's law. The first `offset` are about equally likely."""
        return items[int(offset * ((1 + len(items) / offset) ** self.random() - 1))]

    def choose_weighted[Item](self, *options: tuple[float, Item]) -> Item:
        """Choose an item from `options`, which are (weight, item) pairs."""
        weights, items = zip(*options, strict=True)
        return self.choices(items, weights)[0]

    def draw_unique[Item](self, draw: Callable[[], Item]) -> Item:
        """Call `draw` until its result is not in `used_values`; record and return that result."""
        while (value := draw()) in self.used_values:
            pass
        self.used_values.add(value)
        return value

    def draw_digits(self, count: int) -> str:
        return f"{self.randrange(10**count):0{count}d}"

    def draw_date(self, first_year: int, last_year: int) -> date:
        return date(first_year, 1, 1) + timedelta(
            self.randrange(365 * (last_year - first_year + 1))
        )

    def draw_row_count(self, repeat_probability: float) -> int:
        """Draw an entity's row count from a geometric distribution with `repeat_probability`."""
        count = 1
        while self.draw_boolean(repeat_probability):
            count += 1
        return count

    def mask_value(self, value: Any, probability: float, placeholder: Any = None) -> Any:
        """Return `placeholder` with `probability`, otherwise `value`."""
        return placeholder if self.draw_boolean(probability) else value

    def apply_with_probability(
        self, transform: Callable[[str], str], text: str, probability: float
    ) -> str:
        return transform(text) if self.draw_boolean(probability) else text

    def add_typo(self, text: str, probability: float) -> str:
        """Apply one phonetic substitution or one letter edit to `text` with `probability`."""
        indices = [index for index in range(1, len(text) - 1) if text[index : index + 2].isalpha()]
        if len(text) < 4 or not indices or not self.draw_boolean(probability):
            return text
        substitutions = [pair for pair in _PHONETIC_SUBSTITUTIONS if pair[0] in text[1:]]
        if substitutions and self.draw_boolean(0.35):
            return text[0] + text[1:].replace(*self.choice(substitutions), 1)
        index = self.choice(indices)
        letter = text[index]
        next_letter = text[index + 1]
        random_letter = text[self.choice(indices)]
        replacement = self.choice(
            [
                next_letter,
                letter * 2 + next_letter,
                next_letter + letter,
                random_letter + next_letter,
            ]
        )
        return text[:index] + replacement + text[index + 2 :]

    def add_digit_error(self, text: str, probability: float) -> str:
        """Replace a digit of `text`, or transpose two adjacent digits, with `probability`."""
        indices = [index for index in range(len(text) - 1) if text[index : index + 2].isdigit()]
        if not indices or not self.draw_boolean(probability):
            return text
        index = self.choice(indices)
        replacement = self.choice(
            [text[index + 1] + text[index], text[index] + self.draw_digits(1)]
        )
        return text[:index] + replacement + text[index + 2 :]

    def replace_words(self, text: str, replacements: Mapping[str, str], probability: float) -> str:
        """Replace each word of `text` that is a key of `replacements` with `probability`."""
        return " ".join(
            replacements[word] if word in replacements and self.draw_boolean(probability) else word
            for word in text.split()
        )

    def change_case(self, text: str, probability: float) -> str:
        """Convert `text` to upper or lower case with `probability`."""
        return (
            self.choice([str.upper, str.upper, str.lower])(text)
            if self.draw_boolean(probability)
            else text
        )

    def build_table(self, rows: Iterable[Row]) -> pd.DataFrame:
        """Return `rows` in random order as a string table."""
        string_rows = [
            {name: None if value in (None, "") else str(value) for name, value in row.items()}
            for row in rows
        ]
        self.shuffle(string_rows)
        return pd.DataFrame(string_rows, dtype="str")

    def build_table_with_duplicates[Item](
        self,
        entities: Iterable[Item],
        generate_row: Callable[[Item], Row],
        repeat_probability: float,
    ) -> pd.DataFrame:
        """Return a labelled table of one or more `generate_row(entity)` results per entity."""
        return self.build_table(
            generate_row(entity) | {"entity": entity_id}
            for entity_id, entity in enumerate(entities)
            for _ in range(self.draw_row_count(repeat_probability))
        )


def choose_skewed(rng: random.Random, items: Sequence[str], exponent: float) -> str:
    """Choose one of `items`. An `exponent` above 1 favours low indices."""
    return items[int(len(items) * rng.random() ** exponent)]


def build_shuffled_table(rng: random.Random, rows: list[dict[str, str]]) -> pd.DataFrame:
    """Return `rows` in random order as a string table, with empty strings as missing values."""
    table = pd.DataFrame(rng.sample(rows, len(rows)), dtype="str")
    return table.mask(table == "")


def strip_accents(text: str) -> str:
    characters = unicodedata.normalize("NFD", text)
    return "".join(character for character in characters if not unicodedata.combining(character))
