"""Generated product offers and citations: entities that only free text describes."""

from string import ascii_uppercase

import numpy as np
import pandas as pd

_SYLLABLES = [onset + vowel for onset in "bcdfghklmnprstvz" for vowel in ("a", "e", "i", "o", "u")]
_COLORS = {"Black": "BK", "White": "W", "Silver": "S", "Red": "R", "Blue": "BL"}
_UNITS = ["GB", " Inch", "W", "mm", " Pack", "V"]
MAX_CITATIONS_PER_WORK = 100


class _Vocabulary:
    """Invented words, drawn with Zipf frequencies."""

    def __init__(self, generator: np.random.Generator, size: int) -> None:
        self._generator = generator
        lengths = generator.integers(2, 5, size)
        self._words = ["".join(generator.choice(_SYLLABLES, length)) for length in lengths]

    def draw_words(self, count: int) -> list[str]:
        ranks = (len(self._words) + 1) ** self._generator.random(count)
        return [self._words[int(rank) - 1].title() for rank in ranks]


def generate_offers(family_count: int, seed: int = 0) -> pd.DataFrame:
    """Return offers of products by up to three shops, with the ground truth in `entity`.

    The products of a family differ only in a size or a colour, and in their model number.
    """
    generator = np.random.default_rng(seed)
    brands, words = _Vocabulary(generator, 60), _Vocabulary(generator, 1500)
    product_types = [words.draw_words(2) for _ in range(40)]
    rows = []
    for family in range(family_count):
        brand, product_type = brands.draw_words(1), product_types[generator.integers(40)]
        series = "".join(generator.choice(list(ascii_uppercase), generator.integers(2, 5)))
        unit, base_number = generator.choice(_UNITS), generator.integers(100, 9000)
        # Each shop words a whole family alike.
        shop_words = [words.draw_words(generator.integers(0, 5)) for _ in range(3)]
        shop_texts = [words.draw_words(generator.integers(5, 30)) for _ in range(3)]
        family_words = words.draw_words(generator.integers(0, 3))
        draws = generator.integers((4, 2), size=(generator.geometric(0.4), 2)).tolist()
        colors = generator.permutation(list(_COLORS))
        for size, color_index in sorted(set(map(tuple, draws))):
            color, number = colors[color_index], base_number + 10 * size
            attributes = [f"{8 * 2**size}{unit}", color]
            for shop in np.flatnonzero(generator.random(3) < (0.8, 0.7, 0.2)).tolist():
                code = f"{series}{'-' * (shop == 1)}{number}{_COLORS[color]}"
                terms = [*family_words, *attributes, *shop_words[shop]]
                terms = [term for term in terms if generator.random() < 0.85]
                codes = [code] if generator.random() < 0.93 else []
                ordered = (
                    [*codes, *terms, *product_type] if shop else [*product_type, *terms, *codes]
                )
                name = " ".join([*brand, *ordered])
                text = " ".join([name] * (shop == 0) + shop_texts[shop])
                description = text if generator.random() < 0.8 else None
                rows.append((name, description, f"{family}-{size}-{color}"))
    return pd.DataFrame(rows, columns=["name", "description", "entity"])


def generate_citations(author_count: int, seed: int = 0) -> pd.DataFrame:
    """Return citations of works, a few of them much cited, with the ground truth in `entity`.

    The works of an author share co-authors and title words.
    """
    generator = np.random.default_rng(seed)
    names, words = _Vocabulary(generator, 3000), _Vocabulary(generator, 2500)
    venues = [words.draw_words(3) for _ in range(25)]
    rows = []
    for author in range(author_count):
        team, topic = [names.draw_words(2) for _ in range(4)], words.draw_words(2)
        for work in range(generator.geometric(0.3)):
            authors = [team[0], *(person for person in team[1:] if generator.random() < 0.4)]
            title = words.draw_words(generator.integers(3, 8)) + topic[: generator.integers(3)]
            venue, year = venues[generator.integers(25)], generator.integers(1990, 2010)
            page = generator.integers(1, 900)
            for _ in range(min(1 + int(2 * generator.pareto(1.0)), MAX_CITATIONS_PER_WORK)):
                style = generator.choice(["{0} {1}", "{0:.1}. {1}", "{1}, {0:.1}."])
                cited_title = " ".join(word for word in title if generator.random() < 0.96)
                typo_index = generator.integers(4 * len(cited_title) + 1)
                venue_style = generator.choice(["{} {} {}", "In Proc. {} {} {}", "{:.1}{:.1}{:.1}"])
                details = [venue_style.format(*venue), str(year), f"pp. {page}-{page + 11}"]
                rows.append(
                    (
                        " and ".join(style.format(*person) for person in authors),
                        cited_title[:typo_index] + cited_title[typo_index + 1 :],
                        *(detail if generator.random() < 0.75 else None for detail in details),
                        f"{author}-{work}",
                    )
                )
    return pd.DataFrame(rows, columns=["author", "title", "venue", "year", "pages", "entity"])
