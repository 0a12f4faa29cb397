"""Synthetic US towns, addresses and people, and the formats in which they are recorded."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from benchmarks.varied.random_generator import RandomGenerator, Row, strip_accents
from workbench.datasets import words

SURNAMES = words.generate_surnames(4000)
FEMALE_NAMES, MALE_NAMES = words.generate_given_names(260)
STREETS = words.generate_vocabulary(500, words.STREETS, words.NAME_STEMS, words.TOWN_SUFFIXES)
TRADES = [trade for trades in words.TRADES_BY_INDUSTRY.values() for trade in trades]
# Nicknames in addition to `words.NICKNAMES`. Some are in no published nickname list.
_EXTRA_NICKNAMES = {
    "Elizabeth": ["Beth", "Betsy", "Lizzie", "Eliza"], "Margaret": ["Maggie", "Meg", "Marge"],
    "William": ["Will", "Billy", "Wm"], "Robert": ["Rob", "Bobby", "Robt"], "John": ["Jack"],
    "Richard": ["Dick", "Rich"], "James": ["Jimmy", "Jamie"], "Katherine": ["Kathy", "Katie"],
    "Patricia": ["Trish", "Patty"], "Charles": ["Charlie", "Chas"], "Edward": ["Ted", "Eddie"],
    "José": ["Pepe"], "Guadalupe": ["Lupe"], "Mary": ["Molly"], "Jennifer": ["Jenny"],
}  # fmt: skip
_ABBREVIATIONS = words.STREET_TYPES | {"North": "N.", "South": "S", "East": "E", "West": "W."}


@dataclass(frozen=True)
class Town:
    name: str
    state: str
    zip_codes: tuple[str, ...]
    area_code: str


@dataclass(frozen=True)
class Address:
    number: int
    street: str
    unit: str
    town: Town
    zip: str


@dataclass(frozen=True)
class Person:
    given_name: str
    middle_name: str
    surname: str
    sex: str
    birth_date: date
    address: Address
    phone: str
    email: str
    suffix: str = ""


class PopulationGenerator(RandomGenerator):
    """A `RandomGenerator` of addresses and people in a fixed set of towns."""

    def __init__(self, seed: int, town_count: int = 30, state_count: int = 4) -> None:
        super().__init__(seed)
        states = self.sample(list(words.STATE_ZIP_PREFIXES), state_count)
        self.towns = [
            self._generate_town(name, self.choice(states), zip_count=1 + 8 // (rank + 1))
            for rank, name in enumerate(self.sample(words.generate_town_names(2000), town_count))
        ]

    def _generate_town(self, name: str, state: str, zip_count: int) -> Town:
        first_zip = words.STATE_ZIP_PREFIXES[state] * 1000 + self.randrange(1, 990)
        zip_codes = tuple(f"{first_zip + step:05d}" for step in range(zip_count))
        return Town(name, state, zip_codes, str(self.randrange(201, 990)))

    def generate_address(self, unit_probability: float = 0.2) -> Address:
        """Return an address with an unused combination of number, street and town."""
        town = self.choose_zipf(self.towns, offset=2)
        direction = (
            self.choice(["North ", "South ", "East ", "West "]) if self.draw_boolean(0.15) else ""
        )
        street_name = self.choose_zipf(STREETS)
        street = f"{direction}{street_name} {self.choose_zipf(list(words.STREET_TYPES), offset=2)}"
        number, *_ = self.draw_unique(
            lambda: (self.choose_zipf(range(1, 9000), 150), street, town.name)
        )
        unit = f"{self.randint(1, 9)}{self.choice(['A', 'B', 'C', '01', '02', '10'])}"
        return Address(
            number,
            street,
            unit if self.draw_boolean(unit_probability) else "",
            town,
            self.choice(town.zip_codes),
        )

    def generate_phone(self, address: Address) -> str:
        return self.draw_unique(lambda: f"{address.town.area_code}555{self.draw_digits(4)}")

    def generate_email(self, given_name: str, surname: str) -> str:
        first, last = (
            "".join(filter(str.isalpha, strip_accents(name).lower()))
            for name in (given_name, surname)
        )
        formats = [f"{first}.{last}", first[0] + last, first + last[0], f"{last}_{first}"]
        local_part = self.draw_unique(
            lambda: self.choice(formats) + self.draw_digits(2)[: self.choice([0, 0, 2])]
        )
        domain = self.choose_zipf(["example.com", "example.net", "mail.example.org"], 1)
        return f"{local_part}@{domain}"

    def generate_person(
        self, address: Address | None = None, surname: str = "", sex: str = ""
    ) -> Person:
        """Return a person whose given name is unique at their address."""
        address, sex = address or self.generate_address(), sex or self.choice("FM")
        surname = surname or self.choose_zipf(SURNAMES, offset=40)
        names = FEMALE_NAMES if sex == "F" else MALE_NAMES
        given_name, _ = self.draw_unique(lambda: (self.choose_zipf(names), address))
        email = self.generate_email(given_name, surname)
        birth_date = self.draw_date(1938, 2004)
        return Person(
            given_name,
            self.choose_zipf(names),
            surname,
            sex,
            birth_date,
            address,
            self.generate_phone(address),
            email,
        )

    def generate_population(self, count: int) -> list[Person]:
        """Return `count` people. A quarter share the address and surname of the previous one."""
        people = [self.generate_person()]
        while len(people) < count:
            previous = people[-1]
            people.append(
                self.generate_person(previous.address, previous.surname)
                if self.draw_boolean(0.25)
                else self.generate_person()
            )
        return people

    def relocate_person(self, person: Person, probability: float) -> Person:
        """Return `person`, at a new address with `probability`."""
        return (
            replace(person, address=self.generate_address())
            if self.draw_boolean(probability)
            else person
        )

    def draw_nickname(self, given_name: str, probability: float) -> str:
        """Return a nickname of `given_name` with `probability`, otherwise `given_name`."""
        nicknames = [
            words.NICKNAMES.get(given_name, given_name),
            *_EXTRA_NICKNAMES.get(given_name, []),
        ]
        return self.choice(nicknames) if self.draw_boolean(probability) else given_name

    def format_street_line(
        self, address: Address, unit_prefixes: tuple[str, ...] = ("Apt ", "#", "Unit ")
    ) -> str:
        street = self.add_typo(self.replace_words(address.street, _ABBREVIATIONS, 0.6), 0.08)
        unit = f" {self.choice(unit_prefixes)}{address.unit}" if address.unit else ""
        return f"{address.number} {street}{unit}"

    def format_business_line(self, address: Address) -> str:
        return self.format_street_line(address, ("Suite ", "Ste ", "Ste. ", "#"))

    def format_phone(self, phone: str) -> str:
        template = self.choice(["{}-{}-{}", "({}) {}-{}", "{}.{}.{}", "{}{}{}", "+1 {} {} {}"])
        return template.format(phone[:3], phone[3:6], self.add_digit_error(phone[6:], 0.03))


def generate_residents(
    rng: RandomGenerator, generate_household: Callable[[], Row], given_names: list[str], count: int
) -> list[Row]:
    """Return at least `count` people, whose given names are unique within a household."""
    people: list[Row] = []
    while len(people) < count:
        household = generate_household()
        names = dict.fromkeys(rng.choose_zipf(given_names) for _ in range(rng.draw_row_count(0.25)))
        people += [
            household
            | {
                "given_name": name,
                "birth_date": rng.draw_date(1940, 2004),
                "personal_number": rng.draw_digits(8),
            }
            for name in names
        ]
    return people
