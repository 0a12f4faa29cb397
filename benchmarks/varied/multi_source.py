"""Tables whose rows differ because attributes change over time and sources differ in format."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from itertools import product

import pandas as pd

from benchmarks.varied.random_generator import build_shuffled_table, choose_skewed
from workbench.datasets.words import parse_word_list

Row = dict[str, str]

_choose_skewed = partial(choose_skewed, exponent=1.5)

# Spellings of a nationality -> (sampling weight, given names, surnames, birthplaces).
_NATIONS = {
    ("Filipino", "PHL", "Philippines"): (
        5,
        """Rodel Jayson Arnel Mark_Anthony Reynaldo Jomar Noel Rommel John_Paul Danilo Edgardo
        Jeffrey Rolando Marlon Alvin Ronaldo Efren Wilfredo Joel Dennis Ariel Renato Gilbert""",
        """Dela_Cruz Santos Reyes Bautista Villanueva Ramos Aquino Mendoza Delos_Santos Castillo
        Tolentino Pascual Manalo Salazar De_Guzman Soriano Macaraeg Dimaano Panganiban Abad
        Magbanua Espinosa Javier Mercado Samonte Galang Ocampo Yap Lacson Del_Rosario Sarmiento""",
        "Iloilo Cebu Manila Batangas Davao Bacolod Tagbilaran Cavite Zamboanga",
    ),
    ("Ukrainian", "UKR", "Ukraine"): (
        3,
        """Oleksandr/Aleksandr Serhii/Sergiy/Sergey Andrii/Andriy/Andrey Volodymyr/Vladimir
        Dmytro/Dmitriy Ihor/Igor Yurii/Iurii/Yuriy Oleh/Oleg Yevhen/Ievgen Maksym/Maxim Viktor
        Vitalii/Vitaliy Mykola Roman Denys/Denis Pavlo Artem Ruslan Vadym/Vadim""",
        """Kovalenko Bondarenko Shevchenko Tkachenko Melnyk/Melnik Kravchenko Boiko/Boyko Moroz
        Honcharenko/Goncharenko Oliinyk/Oliynyk Lysenko/Lisenko Rudenko Savchenko Petrenko Koval
        Marchenko Hrytsenko/Grytsenko Polishchuk Tkachuk Kravchuk Zinchenko Sydorenko/Sidorenko""",
        "Odesa/Odessa Kherson Mariupol Izmail Mykolaiv/Nikolaev Chornomorsk",
    ),
    ("Indonesian", "IDN", "Indonesia"): (
        2,
        """Muhammad/Muhamad/Moh. Agus Ahmad/Achmad Budi Eko Dedi/Dedy Hendra Bambang Joko/Djoko
        Wahyu Slamet Rudi/Rudy Andi Yusuf Arif/Arief Teguh Iwan Dwi""",
        """Setiawan Santoso Hidayat Kurniawan Saputra Wibowo Nugroho Susanto Siregar Prasetyo
        Gunawan Firmansyah Simanjuntak Purnomo Hermawan Ramadhan Lubis Hartono""",
        "Jakarta Surabaya Bangkalan Makassar/Ujung_Pandang Tegal Semarang Medan",
    ),
}
_CAREER_PATHS = [
    "Ordinary_Seaman/OS Able_Seaman/AB/A.B. Bosun/BSN",
    "Third_Officer/3O Second_Officer/2O Chief_Officer/CO Master/Captain",
    "Wiper/WPR Oiler/OLR Fitter/FTR",
    "Third_Engineer/3E Second_Engineer/2E Chief_Engineer/CE",
    "Messman/MSM Chief_Cook/Cook",
]


def _draw_digits(rng: random.Random, count: int) -> str:
    return "".join(rng.choices("0123456789", k=count))


def _choose_spelling(rng: random.Random, spellings: str) -> str:
    options = spellings.split("/")
    return options[0] if rng.random() < 0.55 else rng.choice(options)


def _maybe_delete_character(rng: random.Random, text: str) -> str:
    index = rng.randrange(1, len(text))
    return text[:index] + text[index + 1 :] if rng.random() < 0.05 else text


def _iter_contracts(rng: random.Random, ships: list[str]) -> Iterator[Row]:
    """Yield the contracts of one seafarer, whose rank and passport number change over time."""
    (nation,) = rng.choices(list(_NATIONS), [parameters[0] for parameters in _NATIONS.values()])
    _, *word_lists = _NATIONS[nation]
    given_names, surnames, birthplaces = map(parse_word_list, word_lists)
    given_name, surname, birthplace = (
        _choose_skewed(rng, names) for names in (given_names, surnames, birthplaces)
    )
    middle_name = rng.choice(surnames) if nation[1] == "PHL" else ""
    is_mononym = nation[1] == "IDN" and rng.random() < 0.2
    birth_date = date(1966, 1, 1) + timedelta(rng.randrange(11_500))
    sign_on_date = date(2016, 1, 1) + timedelta(rng.randrange(1500))
    ranks = parse_word_list(rng.choice(_CAREER_PATHS))
    rank_index = rng.randrange(len(ranks))
    ship = rng.choice(ships)
    book_number = _draw_digits(rng, 7)
    passport = ""
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 4, 6])):
        if not passport or rng.random() < 0.25:
            passport = rng.choice("CEFP") + _draw_digits(rng, 7)
        agency = rng.choices(range(3), [5, 3, 2])[0]
        first_name = _maybe_delete_character(rng, _choose_spelling(rng, given_name))
        last_name = _maybe_delete_character(rng, _choose_spelling(rng, surname))
        if is_mononym:
            first_name = ["", "FNU", last_name][agency]
        elif middle_name:
            first_name += [f" {middle_name}", f" {middle_name[0]}.", ""][agency]
        if rng.random() < 0.03:
            first_name, last_name = last_name, first_name
        recorded_birth_date = birth_date
        if birth_date.day <= 12 and rng.random() < 0.08:
            recorded_birth_date = date(birth_date.year, birth_date.day, birth_date.month)
        row = {
            "Vessel": ship,
            "Family name": last_name,
            "Given names": first_name,
            "Rank or rating": _choose_spelling(rng, ranks[rank_index]),
            "Nationality": nation[agency],
            "Date of birth": recorded_birth_date.strftime(
                ["%d-%b-%Y", "%d.%m.%Y", "%Y-%m-%d"][agency]
            ),
            "Place of birth": _choose_spelling(rng, birthplace) * (rng.random() < 0.85),
            "Passport No.": passport * (rng.random() < 0.85),
            "Seaman's book": [book_number, f"{nation[1]} {book_number}", ""][agency]
            * (rng.random() < 0.75),
            "Signed on": sign_on_date.isoformat(),
            "Port of embarkation": rng.choice(
                parse_word_list("Singapore Rotterdam Fujairah Busan Santos")
            ),
            "Manning agent": ["Bluekeel Crewing", "Tidemark Marine", "Anchorline"][agency],
        }
        yield {name: cell.upper() for name, cell in row.items()} if agency == 0 else row
        sign_on_date += timedelta(rng.randint(240, 420))
        rank_index = min(rank_index + (rng.random() < 0.25), len(ranks) - 1)
        ship = ship if rng.random() < 0.4 else rng.choice(ships)


def generate_over_the_years(seed: int) -> pd.DataFrame:
    """Generate seafarers' contracts, recorded by three agencies with different formats."""
    rng = random.Random(f"first {seed}")
    fleets = parse_word_list("Boreal Austral Coral Amber Cobalt")
    names = parse_word_list("Trader Voyager Petrel Horizon Spirit Osprey Dawn Carrier")
    ships = [f"MV {fleet} {name}" for fleet, name in product(fleets, names)]
    rows = [
        row | {"entity": str(entity)}
        for entity in range(1500)
        for row in _iter_contracts(rng, ships)
    ]
    return build_shuffled_table(rng, rows)


def _generate_businesses(rng: random.Random) -> list[Row]:
    """Return small companies. Some share a name stem and a site, or an accountant's address."""
    suburbs = [
        {
            "suburb": prefix + suffix,
            "state": state,
            "postcode": str(first_postcode + rng.randrange(900)),
        }
        for prefix, suffix in product(
            parse_word_list("Warra Koora Bunda Yarra Mulla Gunna Narra Coola"),
            parse_word_list("bin long wee dah roo mundi"),
        )
        for state, first_postcode in [rng.choice([("NSW", 2000), ("VIC", 3000), ("QLD", 4000)])]
    ]
    roads = parse_word_list("""
        Wattle_Street Pacific_Highway Banksia_Drive Railway_Parade Macquarie_Street Sturt_Road
        Enterprise_Circuit Flinders_Street Boundary_Road Jacaranda_Crescent Anzac_Parade
    """)
    surnames = parse_word_list("""
        Nguyen Kelly O'Brien Papadopoulos Tran McKenzie Russo Singh Ryan Haddad Fitzgerald Pham
        Cameron Costa Doyle Gallagher Hogan Italiano Jovanovic Khoury Lombardi MacDonald Nolan
        O'Connor Pappas Quinn Rizzo Schultz Tierney Vella Whelan Zammit Brennan Camilleri Dwyer
    """)
    brands = parse_word_list("""
        Southern_Cross Bluegum Coastal Ironbark Redback True_Blue Outback Kookaburra Sunstate
        Allstate Precision Hinterland Saltbush Goldfields Riverina Five_Star Top_Notch Brolga
    """)
    trades = parse_word_list("""
        Plumbing Electrical Constructions Earthmoving Landscapes Smash_Repairs Transport Roofing
        Air_Conditioning Concreting Cleaning_Services Engineering Pest_Control Joinery Fencing
        Painting_&_Decorating Plumbing_Supplies Electrical_Wholesale Tyres Security Glass Hire
    """)

    def generate_address(suburb: Row) -> Row:
        unit = str(rng.randint(1, 14)) * (rng.random() < 0.35)
        return suburb | {
            "unit": unit,
            "street_line": f"{rng.randint(1, 240)} {_choose_skewed(rng, roads)}",
        }

    accountant_addresses = [generate_address(suburb) for suburb in suburbs]
    companies: dict[str, Row] = {}
    legal_names = set()
    while len(companies) < 2200:
        suburb_index, surname = int(len(suburbs) * rng.random() ** 1.5), rng.choice(surnames)
        first_initial, second_initial = rng.sample("ABCDGJKLMPRST", 2)
        brand = rng.choice(brands)
        stem = rng.choice(
            [
                brand,
                suburbs[suburb_index]["suburb"],
                surname,
                f"{first_initial}{second_initial} {surname}",
            ]
        )
        site_address = generate_address(suburbs[suburb_index])
        office_address = accountant_addresses[suburb_index] if rng.random() < 0.25 else site_address
        for trade in rng.sample(trades, rng.choice([1, 1, 1, 1, 2])):
            name = f"{stem} {trade}"
            holding_name = rng.choice([
                f"The Trustee for {first_initial} & {second_initial} {surname} Family Trust",
                f"{first_initial} {surname} & {second_initial} {surname}",
                f"{first_initial}{second_initial} {surname} Holdings Pty Ltd",
            ])  # fmt: skip
            legal_name = holding_name if rng.random() < 0.35 else f"{name} Pty Ltd"
            if name in companies or legal_name in legal_names:
                continue
            legal_names.add(legal_name)
            companies[name] = (
                site_address
                | {f"office {part}": text for part, text in office_address.items()}
                | {"name": name, "legal_name": legal_name, "trade": trade}
                | {"abn": str(rng.randrange(11 * 10**9, 10**11))}
            )
    return list(companies.values())


def _format_register_row(rng: random.Random, company: Row) -> Row:
    abn, unit, legal_name = company["abn"], company["office unit"], company["legal_name"]
    entity_types = {"Trust": "Discretionary Trading Trust", "Ltd": "Australian Private Company"}
    return {
        "ABN": f"{abn[:2]} {abn[2:5]} {abn[5:8]} {abn[8:]}",
        "Entity name": legal_name.upper(),
        "Business name": company["name"] * (not legal_name.startswith(company["name"])),
        "Entity type": entity_types.get(legal_name.split()[-1], "Family Partnership"),
        "Address for service": f"Unit {unit}, " * bool(unit) + company["office street_line"],
        "Locality": company["office suburb"].upper(),
        "State": company["office state"],
        "Postcode": company["office postcode"],
        "GST from": f"01/{rng.choice(['01', '04', '07', '10'])}/{rng.randint(2001, 2024)}",
    }


def _format_policy_row(rng: random.Random, company: Row) -> Row:
    name, legal_name, street_line = company["name"], company["legal_name"], company["street_line"]
    if legal_name.startswith(name):
        name += rng.choice(["", " P/L", " Pty. Ltd.", " Pty Limited"])
    else:
        legal_name = legal_name.removeprefix("The Trustee for ")
        name = rng.choice(
            [name, name, f"{legal_name} T/A {name}", f"{legal_name} t/as {name}", legal_name]
        )
    for original, replacement in [
        ("&", "and"), ("'", ""), ("Air Conditioning", "Aircon"), ("Landscapes", "Landscaping"),
        ("Constructions", "Construction"), (" Services", ""), ("Street", "St"), ("Road", "Rd"),
        ("Highway", "Hwy"), ("Parade", "Pde"), ("Circuit", "Cct"), ("Crescent", "Cres"),
    ]:  # fmt: skip
        if rng.random() < 0.6:
            name = name.replace(original, replacement)
            street_line = street_line.replace(original, replacement)
    street_line = f"{company['unit']}/{street_line}" if company["unit"] else street_line
    street_line = f"PO Box {rng.randint(1, 900)}" if rng.random() < 0.12 else street_line
    number = company["abn"][2:] if "Pty" in legal_name and rng.random() < 0.3 else company["abn"]
    return {
        "Policy": f"WC{_draw_digits(rng, 8)}",
        "Insured": _maybe_delete_character(rng, name),
        "ABN/ACN": number if rng.random() < 0.35 else rng.choice(["", "", "", "TBA"]),
        "Situation": f"{street_line}, {company['suburb']} {company['state']} {company['postcode']}",
        "Occupation": company["trade"] if rng.random() < 0.7 else "Trades NOC",
        "Declared wages": f"${1000 * rng.randint(40, 1800):,}",
        "Broker": rng.choice(parse_word_list("Direct Harbourside Stockroute Meridian")),
    }


def generate_insured_firms(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Generate an Australian business register and policies under legal or trading names."""
    rng = random.Random(f"second {seed}")
    companies = _generate_businesses(rng)
    register, policies = (
        [
            generate_row(rng, company) | {"entity": str(entity)}
            for entity, company in enumerate(companies)
            if rng.random() < probability
        ]
        for generate_row, probability in [(_format_register_row, 0.85), (_format_policy_row, 0.7)]
    )
    return build_shuffled_table(rng, register), build_shuffled_table(rng, policies)
