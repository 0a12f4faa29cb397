"""Link tasks in which each table has its own headers and formats."""

from dataclasses import replace

import pandas as pd

from benchmarks.varied.companies import Company, format_company_name, generate_companies
from benchmarks.varied.population import SURNAMES, Address, Person, PopulationGenerator
from benchmarks.varied.random_generator import Row
from workbench.datasets.words import LANDMARKS, parse_word_list


def generate_two_years(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Generate a voter register in two years, with departures, arrivals, moves and marriages."""
    rng = PopulationGenerator(seed + 800, town_count=8, state_count=1)
    people = rng.generate_population(3400)

    def generate_earlier_row(person: Person) -> Row:
        return {
            "voter_id": rng.draw_unique(lambda: rng.draw_digits(7)),
            "last_name": rng.add_typo(person.surname, 0.04).upper(),
            "first_name": rng.add_typo(person.given_name, 0.04).upper(),
            "middle_name": rng.mask_value(person.middle_name.upper(), 0.15),
            "birth_date": person.birth_date.strftime("%m/%d/%Y"),
            "res_street_address": rng.format_street_line(person.address).upper(),
            "res_city": person.address.town.name.upper(),
            "zip_code": person.address.zip,
        }

    def generate_later_row(person: Person) -> Row:
        if person.sex == "F" and rng.draw_boolean(0.04):
            person = replace(person, surname=rng.choose_zipf(SURNAMES))
        else:
            person = rng.relocate_person(person, 0.14)
        return {
            "Registration": rng.draw_unique(lambda: f"R-{rng.draw_digits(6)}"),
            "Given": rng.add_typo(rng.draw_nickname(person.given_name, 0.12), 0.04),
            "MI": rng.mask_value(person.middle_name[0], 0.25),
            "Family": rng.add_typo(person.surname, 0.04),
            "DOB": person.birth_date.isoformat(),
            "Residence": rng.format_street_line(person.address),
            "Town": person.address.town.name,
            "Postal": person.address.zip,
            "Party": rng.choice(["A", "B", "None"]),
        }

    left, right = (
        rng.build_table(
            generate_row(person) | {"entity": entity_id}
            for entity_id, person in enumerate(people)
            if rng.draw_boolean(0.85)
        )
        for generate_row in (generate_earlier_row, generate_later_row)
    )
    return left, right


def generate_many_to_one(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Generate invoices and a clean account list that lacks some of the invoiced companies."""
    rng = PopulationGenerator(seed + 900)
    companies = generate_companies(rng, 1200)

    def generate_invoice(entity_id: int) -> Row:
        company: Company = companies[entity_id]
        return {
            "Invoice": rng.draw_unique(lambda: f"INV-{rng.draw_digits(6)}"),
            "Date": rng.draw_date(2024, 2025),
            "Bill to": format_company_name(rng, company),
            "Ship street": rng.mask_value(rng.format_business_line(company.address), 0.1),
            "Ship city": rng.add_typo(company.address.town.name, 0.05),
            "Ship ZIP": rng.mask_value(company.address.zip, 0.2),
            "Total": f"{rng.lognormvariate(6, 1.2):.2f}",
            "entity": entity_id,
        }

    accounts = rng.build_table(
        {
            "account_no": 10_000 + entity_id,
            "legal_name": f"{company.name} {company.legal_forms[0]}",
            "address": _format_full_address(company.address),
            "city": company.address.town.name,
            "state": company.address.town.state,
            "postcode": company.address.zip,
            "phone": company.phone,
            "entity": entity_id,
        }
        for entity_id, company in enumerate(companies)
        if rng.draw_boolean(0.85)
    )
    return rng.build_table(
        generate_invoice(rng.choose_zipf(range(1200), 40)) for _ in range(3500)
    ), accounts


def _format_full_address(address: Address) -> str:
    return f"{address.number} {address.street}" + (
        f", Suite {address.unit}" if address.unit else ""
    )


def generate_two_registers(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Generate property assessments and energy reports of adjacent buildings, keyed by address."""
    rng = PopulationGenerator(seed + 1000, town_count=1, state_count=1)
    building_types = parse_word_list("Plaza Tower Apartments Lofts Center Court House")
    assessments, reports = [], []
    for _ in range(700):
        first_address = rng.generate_address(unit_probability=0)
        owner = f"{rng.choose_zipf(SURNAMES, 200)} Properties LLC"
        for step in range(rng.draw_row_count(0.6)):
            address = replace(first_address, number=first_address.number + 2 * step)
            area, year_built = (round(rng.lognormvariate(10.8, 0.7)), rng.randint(1900, 2020))
            measured_area = round(area * rng.gauss(1, 0.03))
            label = {"entity": f"{address.number} {address.street}"}
            assessments.append(label | {
                "PIN": "-".join(map(rng.draw_digits, (2, 3, 4))),
                "SITUS": rng.format_street_line(address).upper(),
                "SITUS_ZIP": address.zip,
                "OWNER_NAME": owner.upper(),
                "BLDG_SQFT": area,
                "YR_BUILT": year_built,
            })  # fmt: skip
            reports.append(label | {
                "Property Name": f"{rng.choice(LANDMARKS)} {rng.choice(building_types)}",
                "Address 1": rng.format_street_line(address),
                "Postal Code": rng.mask_value(rng.add_digit_error(address.zip, 0.03), 0.05),
                "Organization": rng.mask_value(owner.removesuffix(rng.choice(["", " LLC"])), 0.4),
                "Gross Floor Area (ft²)": round(measured_area, rng.choice([0, -2])),
                "Year Built": year_built + rng.choose_weighted((8, 0), (1, 1), (1, -2)),
                "Site EUI": f"{rng.uniform(30, 160):.1f}",
            })  # fmt: skip
    left, right = (
        rng.build_table(row for row in rows if rng.draw_boolean(probability)).drop_duplicates(
            "entity"
        )
        for rows, probability in ((assessments, 0.92), (reports, 0.6))
    )
    return left.reset_index(drop=True), right.reset_index(drop=True)
