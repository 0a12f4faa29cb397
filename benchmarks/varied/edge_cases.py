"""Edge cases: uninformative headers, very few rows, no duplicates, almost only duplicates."""

from io import StringIO

import pandas as pd

from benchmarks.varied.population import Person, PopulationGenerator
from benchmarks.varied.random_generator import Row

_TWENTY_ROWS_CSV = """\
Name,Company,Email,Mobile,entity
Dana Whitlock,Fernhill Nursery,dana@fernhill.example,415-555-0132,1
"Whitlock, Dana",Fernhill Nursery LLC,,(415) 555-0132,1
Marcus Whitlock,Fernhill Nursery,marcus@fernhill.example,415-555-0177,2
Robert Okonkwo,Tidewater Freight,r.okonkwo@tidewater.example,,3
Bob Okonkwo,Tidewater Freight Inc.,R.Okonkwo@tidewater.example,757-555-0109,3
Rob Okonkow,Tidewater,,7575550109,3
Priya Raman,Lumen Optics,priya.raman@lumen.example,646-555-0140,4
Priya Shah,Corbel Architects,pshah@corbel.example,212-555-0163,5
Hélène Marchetti,Corbel Architects,helene@corbel.example,,6
Helene Marchetti,CORBEL ARCHITECTS,,212-555-0188,6
Tom Becker,Ostrander Tool & Die,n/a,,7
Tim Decker,Pinecrest Dental,n/a,503-555-0121,8
Wei Zhang,Lumen Optics,wzhang@lumen.example,646-555-0115,9
Wei Zhang,Harborlight Cafe,wei@harborlight.example,206-555-0154,10
Alicia Fuentes,Redgate Realty,alicia@redgate.example,602-555-0196,11
Alicia Fuentes-Hall,Redgate Realty,alicia@redgate.example,,11
Gus Lindgren,,gus.lindgren@example.com,651-555-0102,12
Noor Haddad,Saltmarsh Press,noor@saltmarsh.example,,13
J. P. Moreau,Vantage Paving,jp@vantage.example,504-555-0147,14
Ingrid Sole,Vantage Paving,ingrid@vantage.example,504-555-0171,15
"""


def generate_twenty_rows(seed: int) -> pd.DataFrame:
    """Generate an address book with too few rows to train on."""
    table = pd.read_csv(
        StringIO(_TWENTY_ROWS_CSV), dtype="str", keep_default_na=False, na_values=[""]
    )
    return table.sample(frac=1, random_state=seed, ignore_index=True)


def generate_blank_headers(seed: int) -> pd.DataFrame:
    """Generate policy holders with the headers c1, c2, ... and an arbitrary column order."""
    rng = PopulationGenerator(seed + 1100, town_count=50, state_count=10)
    policy_numbers: dict[Person, str] = {}

    def generate_row(person: Person) -> Row:
        policy_number = policy_numbers.setdefault(
            person, f"{rng.choice('ABCDE')}{rng.draw_digits(7)}"
        )
        address = rng.relocate_person(person, 0.08).address
        cells = [
            rng.mask_value(address.zip, 0.05),
            rng.add_typo(person.surname, 0.15),
            rng.draw_date(2015, 2025).strftime("%Y%m%d"),
            rng.mask_value(rng.format_phone(person.phone), 0.3),
            address.town.state,
            rng.add_typo(rng.draw_nickname(person.given_name, 0.15), 0.1),
            rng.randrange(200, 3000),
            rng.format_street_line(address),
            rng.mask_value(person.birth_date.strftime("%d-%b-%Y"), 0.1),
            rng.mask_value(rng.add_digit_error(policy_number, 0.05), 0.4),
            rng.add_typo(address.town.name, 0.05),
            person.sex,
        ]
        return {f"c{index}": cell for index, cell in enumerate(cells, 1)}

    return rng.build_table_with_duplicates(
        rng.generate_population(2000), generate_row, repeat_probability=0.38
    )


def generate_no_duplicates(seed: int) -> pd.DataFrame:
    """Generate a staff list with relatives and namesakes. Every match is a false positive."""
    rng = PopulationGenerator(seed + 1200, town_count=10, state_count=1)
    departments = ["Operations", "Sales", "Warehouse", "Support", "Finance", "Engineering", "Legal"]

    def generate_row(person: Person) -> Row:
        return {
            "First name": person.given_name,
            "Surname": person.surname,
            "Date of birth": rng.mask_value(person.birth_date, 0.03),
            "Department": rng.choose_zipf(departments, offset=2),
            "Home address": rng.format_street_line(person.address),
            "City": person.address.town.name,
            "Postcode": person.address.zip,
            "Mobile": rng.mask_value(rng.format_phone(person.phone), 0.15),
        }

    return rng.build_table_with_duplicates(
        rng.generate_population(3000), generate_row, repeat_probability=0
    )


def generate_all_duplicates(seed: int) -> pd.DataFrame:
    """Generate a sign-in log in which 120 volunteers have about 25 rows each."""
    rng = PopulationGenerator(seed + 1300, town_count=4, state_count=1)

    def generate_row(person: Person) -> Row:
        given_name = rng.add_typo(rng.draw_nickname(person.given_name, 0.3), 0.06)
        name = f"{given_name} {rng.add_typo(person.surname, 0.12)}"
        time = f"{rng.randint(8, 17)}:{rng.randrange(60):02d}"
        email, phone = rng.add_typo(person.email, 0.06), rng.format_phone(person.phone)
        email, phone = rng.choose_weighted((5, (email, phone)), (3, (email, "")), (2, ("", phone)))
        return {
            "Timestamp": f"{rng.draw_date(2025, 2025):%m/%d/%Y} {time}",
            "Your name": rng.change_case(name, 0.15),
            "Your email": email,
            "Best number to reach you": phone,
            "ZIP": rng.mask_value(person.address.zip, 0.2),
            "Hours": rng.choice([1, 2, 2.5, 3, 4]),
        }

    return rng.build_table_with_duplicates(
        rng.generate_population(120), generate_row, repeat_probability=0.96
    )
