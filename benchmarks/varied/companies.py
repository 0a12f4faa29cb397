"""Deduplication tasks on companies."""

from dataclasses import dataclass, replace

import pandas as pd

from benchmarks.varied.population import SURNAMES, TRADES, Address, PopulationGenerator
from benchmarks.varied.random_generator import Row
from workbench.datasets.words import LANDMARKS, parse_word_list

_LEGAL_FORMS = [
    ["Inc", "Inc.", "Incorporated"], ["LLC", "L.L.C.", "LLC"], ["Corp", "Corp.", "Corporation"],
    ["Co", "Co.", "Company"], ["Ltd", "Ltd.", "Limited"], ["LLP", "L.L.P."],
]  # fmt: skip
_NAME_PREFIXES = parse_word_list(
    "National American United General Advanced Midwest Pacific Atlantic Allied Global"
)
_SECTORS = parse_word_list("""
    Industrial Environmental Electrical Medical Mechanical Financial Agricultural Chemical Marine
    Office Security Building Scientific Automotive
""")
_BUSINESS_TYPES = parse_word_list(
    "Supply Services Equipment Solutions Products Management Distributors Contractors"
)
_ABBREVIATIONS = {
    "National": "Natl", "American": "Amer", "International": "Int'l", "Industrial": "Ind",
    "Environmental": "Env", "Electrical": "Elec", "Services": "Svcs", "Equipment": "Equip",
    "Management": "Mgmt", "Distributors": "Dist", "Manufacturing": "Mfg", "Associates": "Assoc.",
    "Technologies": "Tech", "Laboratories": "Labs", "Center": "Ctr", "&": "and", "General": "Gen",
    "University": "Univ.", "Medical": "Med", "Hospital": "Hosp", "Saint": "St.",
    "Products": "Prods",
}  # fmt: skip


@dataclass(frozen=True)
class Company:
    name: str
    legal_forms: list[str]
    address: Address
    phone: str
    tax_id: str


def generate_companies(rng: PopulationGenerator, count: int) -> list[Company]:
    """Return `count` companies with distinct names. A fifth share the previous one's building."""
    companies: list[Company] = []
    for _ in range(count):
        address = rng.generate_address(unit_probability=0.25)
        if companies and rng.draw_boolean(0.2):
            address = replace(companies[-1].address, unit=str(rng.randrange(100, 990, 5)))
        name = rng.draw_unique(lambda: _generate_company_name(rng))
        tax_id = f"{rng.draw_digits(2)}-{rng.draw_digits(7)}"
        companies.append(
            Company(
                name, rng.choose_zipf(_LEGAL_FORMS, 1), address, rng.generate_phone(address), tax_id
            )
        )
    return companies


def _generate_company_name(rng: PopulationGenerator) -> str:
    founder, partner = rng.choose_zipf(SURNAMES, 200), rng.choose_zipf(SURNAMES, 200)
    sector = rng.choice(_SECTORS)
    business_type = rng.choice(_BUSINESS_TYPES)
    trade = rng.choice(TRADES)
    return rng.choose_weighted(
        (30, f"{founder} {trade}"),
        (12, f"{founder} & {partner} {trade}"),
        (15, f"{rng.choice(LANDMARKS)} {trade}"),
        (15, f"{rng.choice(_NAME_PREFIXES)} {sector} {business_type}"),
        (15, f"{founder} {sector} {business_type}"),
        (13, f"{rng.choice(rng.towns).name} {trade}"),
    )


def format_company_name(rng: PopulationGenerator, company: Company) -> str:
    """Return the name of `company` with random legal form, abbreviations, typos and word order."""
    name = company.name
    first_word, _, remainder = name.partition(" ")
    if rng.draw_boolean(0.07):
        if remainder.startswith("& "):
            _, partner, trade = remainder.split(" ", 2)
            name = f"{partner} & {first_word} {trade}"
        else:
            name = f"{remainder}, {first_word}"
    name = rng.add_typo(rng.replace_words(name, _ABBREVIATIONS, 0.25), 0.1)
    legal_form = rng.mask_value(
        rng.choice([" ", " ", ", "]) + rng.choice(company.legal_forms), 0.35, ""
    )
    return rng.change_case(f"{'The ' if rng.draw_boolean(0.03) else ''}{name}{legal_form}", 0.25)


def generate_suppliers(seed: int) -> pd.DataFrame:
    """Generate vendors with legal forms, acronyms, reordered words and lockbox addresses."""
    rng = PopulationGenerator(seed + 400, town_count=40, state_count=6)

    def generate_row(company: Company) -> Row:
        name = format_company_name(rng, company)
        street = rng.format_business_line(company.address)
        initials = [word[0] for word in company.name.split() if word != "&"]
        if len(initials) > 2 and rng.draw_boolean(0.15):
            name = rng.choice(["", "", "."]).join(initials) + rng.choice(
                ["", f" {company.legal_forms[0]}"]
            )
        elif rng.draw_boolean(0.08):
            street = f"{rng.choice(['PO Box', 'P.O. Box', 'Lockbox'])} {company.tax_id[-4:][::-1]}"
        return {
            "VENDOR_NO": rng.draw_unique(lambda: f"V{rng.draw_digits(6)}"),
            "VENDOR_NAME": name,
            "ADDR_LINE_1": street,
            "CITY": company.address.town.name.upper(),
            "ST": company.address.town.state,
            "POSTAL_CD": company.address.zip
            + rng.choose_weighted((4, ""), (1, f"-{rng.draw_digits(4)}")),
            "TEL": rng.mask_value(rng.format_phone(company.phone), 0.35),
            "TAX_ID": rng.mask_value(
                company.tax_id, 0.55, rng.choose_weighted((9, None), (1, "99-9999999"))
            ),
            "PAY_TERMS": rng.choose_weighted((6, "NET30"), (2, "NET60"), (1, "DUE")),
        }

    return rng.build_table_with_duplicates(
        generate_companies(rng, 1900), generate_row, repeat_probability=0.4
    )


def generate_chains(seed: int) -> pd.DataFrame:
    """Generate shops. An entity is a branch; a chain shares its name, website and hotline."""
    rng = PopulationGenerator(seed + 500, town_count=15, state_count=1)
    facility_types = parse_word_list(
        "Coffee Burgers Pizza Pharmacy Market Tacos Bagels Grill Deli Noodle_House"
    )

    def generate_brand() -> Row:
        owner = rng.choice([rng.choice(LANDMARKS), f"{rng.choose_zipf(SURNAMES, 200)}'s"])
        facility_type = rng.choice(facility_types)
        name = f"{owner} {facility_type}"
        website = "".join(filter(str.isalpha, name.lower())) + ".example"
        return {
            "name": name,
            "facility_type": facility_type,
            "website": website,
            "hotline": f"800555{rng.draw_digits(4)}",
        }

    brands = list(
        {
            candidate["name"]: candidate for candidate in (generate_brand() for _ in range(800))
        }.values()
    )
    shops = [
        chain
        | {
            "address": (address := rng.generate_address(0.1)),
            "phone": rng.generate_phone(address),
            "branch_number": branch_number,
        }
        for rank, chain in enumerate(brands)
        for branch_number in (
            rng.sample(range(100, 999), 200 // (rank + 1)) if rank < 40 else [None]
        )
    ]

    def generate_row(shop: Row) -> Row:
        name, address, phone = shop["name"], shop["address"], shop["phone"]
        if shop["branch_number"]:
            suffixes = (6, ""), (3, f" #{shop['branch_number']}"), (1, f" - {address.town.name}")
            name += rng.choose_weighted(*suffixes)
            phone = shop["hotline"] if rng.draw_boolean(0.25) else phone
        return {
            "DBA Name": rng.change_case(
                rng.add_typo(name.replace("'", rng.choice(["'", ""])), 0.06), 0.3
            ),
            "Facility Type": shop["facility_type"],
            "Location": rng.format_business_line(address),
            "Municipality": address.town.name,
            "Zip Code": rng.mask_value(address.zip, 0.05),
            "Telephone": rng.mask_value(rng.format_phone(phone), 0.2),
            "Web": rng.mask_value(shop["website"], 0.4),
        }

    return rng.build_table_with_duplicates(shops, generate_row, repeat_probability=0.45)


def generate_one_giant(seed: int) -> pd.DataFrame:
    """Generate payees of which one hospital has 400 differing rows and six others have 40."""
    rng = PopulationGenerator(seed + 600, town_count=10, state_count=2)
    payees = generate_companies(rng, 1400)
    town = payees[0].address.town.name
    payees[0] = replace(payees[0], name=f"Saint Brendan University Medical Center of {town}")
    payees[1] = replace(payees[1], name=f"Saint Brendan Elementary School of {town}")
    payees[2] = replace(payees[2], name=f"{town} University Bookstore")
    departments = parse_word_list(
        "Radiology Accounts_Receivable Pharmacy Billing_Office Lab Cardiology Oncology"
    )

    def generate_row(entity_id: int) -> Row:
        company, phone = payees[entity_id], payees[entity_id].phone
        if entity_id == 0:
            name = company.name.removesuffix(rng.choice(["", f" of {town}"]))
            name = name.replace("University ", rng.choose_weighted((3, "University "), (1, "")))
            department = rng.choice([" - ", " Attn: ", " / "]) + rng.choice(departments)
            address = replace(
                company.address, unit=rng.mask_value(str(rng.randrange(100, 900, 50)), 0.7, "")
            )
            company = replace(
                company, name=name + rng.mask_value(department, 0.6, ""), address=address
            )
            phone = phone if rng.draw_boolean(0.7) else phone[:-2] + rng.draw_digits(2)
        return {
            "payee": format_company_name(rng, company),
            "remit_address": rng.format_business_line(company.address),
            "remit_city": rng.add_typo(company.address.town.name, 0.04),
            "remit_zip": rng.mask_value(company.address.zip, 0.1),
            "phone": rng.mask_value(rng.format_phone(phone), 0.4),
            "entity": entity_id,
        }

    row_counts = [400, *[40] * 6, *(rng.draw_row_count(0.35) for _ in payees[7:])]
    return rng.build_table(
        generate_row(entity_id)
        for entity_id, row_count in enumerate(row_counts)
        for _ in range(row_count)
    )


def generate_company_names(seed: int) -> pd.DataFrame:
    """Generate a table whose only data column holds company names."""
    rng = PopulationGenerator(seed + 700, town_count=80)
    companies = generate_companies(rng, 1200)
    return rng.build_table_with_duplicates(
        companies,
        lambda company: {"company": format_company_name(rng, company)},
        repeat_probability=0.55,
    )
