"""Deduplication tasks on people."""

from dataclasses import replace
from datetime import timedelta

import pandas as pd

from benchmarks.varied.population import SURNAMES, TRADES, Person, PopulationGenerator
from benchmarks.varied.random_generator import Row


def generate_nicknames(seed: int) -> pd.DataFrame:
    """Generate patients with nicknames, initials, misplaced names and a date in three columns."""
    rng = PopulationGenerator(seed, town_count=12, state_count=1)

    def generate_row(person: Person) -> Row:
        given_name = rng.add_typo(rng.draw_nickname(person.given_name, 0.35), 0.08)
        middle_name = rng.choose_weighted(
            (4, person.middle_name[0]), (2, person.middle_name), (4, "")
        )
        surname = rng.add_typo(person.surname, 0.1)
        day, month, year = person.birth_date.day, person.birth_date.month, person.birth_date.year
        # At most one major error per row, so that the other fields identify the person.
        error_draw = rng.random()
        if error_draw < 0.05:
            given_name, surname = surname, given_name
        elif error_draw < 0.11:
            given_name = given_name[0]
        elif error_draw < 0.15:
            given_name, middle_name = f"{given_name} {middle_name}".strip(), ""
        elif error_draw < 0.18:
            given_name, surname = "", f"{given_name} {surname}"
        elif error_draw < 0.22 and day <= 12:
            day, month = month, day
        elif error_draw < 0.25:
            year += rng.choice([-1, 1, 10])
        elif error_draw < 0.33:
            person = rng.relocate_person(person, 1)
        return {
            "MRN": rng.draw_unique(lambda: rng.draw_digits(8)),
            "FirstName": given_name,
            "MiddleName": middle_name,
            "LastName": surname,
            "Sex": rng.mask_value(person.sex, 0.04, "U"),
            "BirthDay": day,
            "BirthMonth": rng.choice([month, f"{month:02d}"]),
            "BirthYear": year,
            "Street": rng.format_street_line(person.address),
            "ZIP": rng.mask_value(person.address.zip, 0.05),
        }

    return rng.build_table_with_duplicates(
        rng.generate_population(2200), generate_row, repeat_probability=0.4
    )


def generate_full_names(seed: int) -> pd.DataFrame:
    """Generate donors with a full-name column in varying word order and a one-line address."""
    rng = PopulationGenerator(seed + 100, town_count=60, state_count=8)

    def generate_row(person: Person) -> Row:
        given_name = rng.draw_nickname(person.given_name, 0.2)
        surname = rng.add_typo(person.surname, 0.08)
        title = "Mr." if person.sex == "M" else rng.choice(["Ms.", "Mrs", "Dr."])
        name = rng.choose_weighted(
            (45, f"{given_name} {surname}"),
            (15, f"{surname}, {given_name}"),
            (12, f"{given_name} {person.middle_name[0]}. {surname}"),
            (6, f"{surname}, {given_name} {person.middle_name[0]}"),
            (6, f"{given_name} {person.middle_name} {surname}"),
            (12, f"{title} {given_name} {surname}"),
            (4, f"{surname} {given_name}".upper()),
        )
        has_moved = rng.draw_boolean(0.05)
        address = rng.generate_address() if has_moved else person.address
        separator = rng.choice([", ", ", ", " "])
        state_and_zip = f"{address.town.state} {rng.mask_value(address.zip, 0.15, '')}".strip()
        return {
            "Donor": rng.change_case(name, 0.08),
            "Mailing address": separator.join(
                [rng.format_street_line(address), address.town.name, state_and_zip]
            ),
            "E-mail": person.email
            if has_moved
            else rng.mask_value(rng.change_case(person.email, 0.1), 0.4),
            "Gift": rng.choose_zipf([25, 50, 100, 20, 10, 250, 500, 35, 1000], offset=2),
            "Campaign": rng.choice(["Spring appeal", "Gala", "Year end", "Online"]),
        }

    return rng.build_table_with_duplicates(
        rng.generate_population(1800), generate_row, repeat_probability=0.42
    )


def generate_households(seed: int) -> pd.DataFrame:
    """Generate families that share a phone and an email, with twins, juniors and seniors."""
    rng = PopulationGenerator(seed + 200, town_count=6, state_count=1)

    def generate_row(person: Person) -> Row:
        return {
            "member_first": rng.add_typo(rng.draw_nickname(person.given_name, 0.15), 0.07),
            "member_last": rng.add_typo(person.surname, 0.07),
            "suffix": person.suffix and rng.mask_value(person.suffix + rng.choice(["", "."]), 0.2),
            "dob": person.birth_date.strftime("%m/%d/%Y"),
            "gender": person.sex,
            "home_address": rng.format_street_line(person.address),
            "town": person.address.town.name,
            "home_phone": rng.mask_value(rng.format_phone(person.phone), 0.1),
            "contact_email": rng.mask_value(person.email, 0.25),
        }

    members = [person for _ in range(650) for person in _generate_family(rng)]
    return rng.build_table_with_duplicates(members, generate_row, repeat_probability=0.28)


def _generate_family(rng: PopulationGenerator) -> list[Person]:
    father = replace(rng.generate_person(sex="M"), birth_date=rng.draw_date(1960, 1988))

    def generate_relative(years_later: int, surname: str = father.surname, sex: str = "") -> Person:
        birth_date = father.birth_date + timedelta(365 * years_later + rng.randrange(365))
        person = rng.generate_person(father.address, surname, sex)
        return replace(person, birth_date=birth_date, phone=father.phone, email=father.email)

    mother_surname = rng.choose_zipf(SURNAMES) if rng.draw_boolean(0.25) else father.surname
    mother = generate_relative(rng.randint(-4, 5), mother_surname, "F")
    children = [generate_relative(years) for years in rng.sample(range(22, 36), rng.randint(0, 3))]
    if children and rng.draw_boolean(0.25):
        children.append(replace(generate_relative(0), birth_date=children[0].birth_date))
    if rng.draw_boolean(0.12):
        children.append(
            replace(generate_relative(21, sex="M"), given_name=father.given_name, suffix="Jr")
        )
        father = replace(father, suffix=rng.choice(["Sr", ""]))
    return [father, mother, *children]


def generate_crm_export(seed: int) -> pd.DataFrame:
    """Generate business contacts with multi-valued emails and phones, and irrelevant columns."""
    rng = PopulationGenerator(seed + 300)
    companies = [
        (f"{surname} {rng.choice(TRADES)}", rng.generate_phone(rng.generate_address()))
        for surname in rng.sample([name for name in SURNAMES if name.isalpha()], 350)
    ]
    notes = [
        "Left voicemail", "Asked for a quote", "Met at the trade show", "Do not call before noon",
        "Renewal due next quarter", "Sent brochure, will follow up next week", "Not interested",
    ]  # fmt: skip

    def generate_contact(person: Person) -> tuple[Person, str, list[str], list[str]]:
        company, company_phone = rng.choose_zipf(companies)
        local_part = rng.generate_email(person.given_name, person.surname).partition("@")[0]
        work_email = f"{local_part}@{company.split()[0].lower()}.example"
        return person, company, [work_email, person.email], [person.phone, company_phone]

    def join_random_subset(values: list[str]) -> str:
        return rng.choice(["; ", ", ", "|"]).join(rng.sample(values, rng.choice([1, 1, 2])))

    def generate_row(entity: tuple[Person, str, list[str], list[str]]) -> Row:
        person, company, emails, phones = entity
        created = f"{rng.draw_date(2018, 2025)} {rng.randrange(8, 19):02d}:{rng.randrange(60):02d}"
        name = f"{rng.draw_nickname(person.given_name, 0.25)} {rng.add_typo(person.surname, 0.08)}"
        return {
            "Record GUID": f"{rng.getrandbits(128):032x}",
            "Created": f"{created}:{rng.randrange(60):02d}",
            "Owner": rng.choice(["Team North", "Team South", "Inside sales", "Unassigned"]),
            "Contact": name,
            "Account": rng.add_typo(company, 0.05) + rng.choice(["", "", " Inc", " LLC"]),
            "Emails": rng.mask_value(join_random_subset(emails), 0.12),
            "Phones": rng.mask_value(
                join_random_subset([rng.format_phone(phone) for phone in phones]), 0.2
            ),
            "Tags": join_random_subset(
                ["newsletter", "vip", "webinar", "lapsed", "partner", "trial"]
            ),
            "Deal value": rng.mask_value(f"{rng.lognormvariate(8, 1):.2f}", 0.3, "0.00"),
            "Lead score": rng.randrange(101),
            "Notes": rng.mask_value(
                f"{rng.choice(notes)} ({rng.draw_date(2023, 2025):%b %d})", 0.4
            ),
            "Active": rng.choose_weighted((9, "TRUE"), (1, "FALSE")),
            "Currency": "USD",
        }

    contacts = [generate_contact(rng.generate_person()) for _ in range(2000)]
    table = rng.build_table_with_duplicates(contacts, generate_row, repeat_probability=0.33)
    table.insert(0, "Row", (table.index + 1).astype("str"))
    return table
