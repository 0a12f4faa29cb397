"""Two held-out tables. Do not read this file while tuning, and report its scores separately.

They share only `RandomGenerator` with `benchmarks.varied`, and no word lists. Duplicates differ
by source, time and purpose of entry, as well as by typos.
"""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import product

import pandas as pd

from benchmarks.varied.random_generator import RandomGenerator, Row, strip_accents
from workbench.datasets.words import parse_word_list

# Each entry is "name" or "name/nickname".
_GIVEN_NAMES = {
    "Female": parse_word_list("""
        Sarah Emma Claire Laura Rebecca/Becky Helen Rachel Victoria/Vicky Hannah Catherine/Cath
        Joanne/Jo Nicola/Nicky Charlotte Amy Lucy Samantha/Sam Gemma Louise Jessica/Jess Karen
        Alison/Ali Sophie Deborah/Debbie Fiona Susan/Sue Natalie/Nat Zoe Eleanor/Ellie Kirsty Jane
        Gillian/Gill Abigail/Abi Siân Holly Jacqueline/Jackie Philippa/Pippa Niamh Priya Bethan
        Alexandra/Alex Ruth Heather Agnieszka Aisha Imogen Rosemary/Rosie Tracey Carys Harriet
    """),
    "Male": parse_word_list("""
        David/Dave Paul Andrew/Andy Mark James Christopher/Chris Michael/Mike Stephen/Steve John
        Matthew/Matt Daniel/Dan Richard Thomas/Tom Simon Ian Peter/Pete Benjamin/Ben Neil Adam
        Jonathan/Jon Stuart Philip/Phil Nicholas/Nick Gareth Martin Craig Lee Samuel/Sam Graham
        Alexander/Alex Timothy/Tim Oliver/Ollie Anthony/Tony Darren Joseph/Joe Liam Colin Rhys
        Geoffrey/Geoff Callum Imran Tomasz Alistair Nigel Harpreet Duncan Owen Kieran Trevor
    """),
}
_SURNAMES = parse_word_list("""
    Smith Jones Taylor Brown Wilson Evans Davies Wood Walker Robinson Wright Thompson Hall Green
    Hughes Clarke Clark Jackson Turner Hill Patel Cooper Ward Shaw Harrison Morris Booth Khan Bell
    Parker Holmes Barker Marshall Sykes Hirst Firth Armitage Lister Metcalfe Hudson Dawson Fox Kaur
    O'Neill McDonald Murphy Hussain Nowak Chapman Richardson Pearson Atkinson Hodgson Naylor Lloyd
""") + [
    prefix + suffix
    for suffix, prefix in product(
        parse_word_list("ley ton worth field ford wood croft shaw well by more ridge"),
        parse_word_list("""
            Ash Brad Hart Whit Black Stan Hep Lang Kirk Ains Brier Crow Dun Fair Gar Hol Mars
            Oak Pick Raw Shel Thorn Wads Wins Bent Cal Farn Hors Lock Mid Nor Red Sut Wake
        """),
    )
]
# Race name -> (month, distance in kilometres, fee).
_RACES = {
    "Frostbite 5K": (1, 5, 12), "Reservoir 10K": (4, 10, 21), "Midsummer 10K": (6, 10, 19),
    "Three Dales Half": (9, 21.1, 36), "Canal Marathon": (10, 42.2, 52),
}  # fmt: skip
_MAIL_HOSTS = parse_word_list("example.com example.net example.org post.example.com")


def _generate_postcode(rng: RandomGenerator, district: str) -> str:
    return f"{district} {rng.randint(1, 9)}{''.join(rng.choices('ABDEHJLNPQRSTUWXY', k=2))}"


def _generate_email(rng: RandomGenerator, given_name: str, surname: str, birth_date: date) -> str:
    first, last = (
        strip_accents(name.split("/")[-1]).lower().replace("'", "")
        for name in (given_name, surname)
    )
    formats = [f"{first}.{last}", first + last, first[0] + last, f"{first}runs", f"{last}family"]

    def draw_email() -> str:
        suffix = rng.choice(["", "", f"{birth_date:%y}", rng.draw_digits(3)])
        return f"{rng.choice(formats)}{suffix}@{rng.choose_zipf(_MAIL_HOSTS, 1)}"

    return rng.draw_unique(draw_email)


def _generate_household(rng: RandomGenerator, towns: list[tuple[str, str]]) -> list[Row]:
    """Return two adults, each the other's emergency contact."""
    town, district = rng.choose_zipf(towns, 4)
    surname, year = rng.choose_zipf(_SURNAMES, 30), rng.randint(1957, 2000)
    postcode = rng.draw_unique(lambda: _generate_postcode(rng, district))
    adults = []
    for sex in rng.sample(list(_GIVEN_NAMES), 2):
        given_name = rng.choose_zipf(_GIVEN_NAMES[sex], 15)
        birth_date = rng.draw_date(year - 3, year + 3)
        adult_surname = surname if rng.draw_boolean(0.8) else rng.choose_zipf(_SURNAMES, 30)
        club = f"{town} {['Harriers', 'Road Runners', 'Athletic Club'][len(town) % 3]}"
        adults.append({
            "given_name": given_name, "surname": adult_surname, "sex": sex,
            "birth_date": birth_date, "town": town, "postcode": postcode,
            "email": _generate_email(rng, given_name, adult_surname, birth_date),
            "mobile": "07" + rng.draw_digits(9), "club": club * rng.draw_boolean(0.4),
            "licence": rng.draw_unique(lambda: rng.randrange(2_600_000, 4_200_000)),
            "pace": rng.uniform(230, 420), "shirt": rng.choice(parse_word_list("S M M L L XL")),
        })  # fmt: skip
    return adults


def _iter_entries(
    rng: RandomGenerator, runner: Row, partner: Row, towns: list[tuple[str, str]]
) -> Iterator[Row]:
    """Yield the race entries of `runner`. Some are booked by `partner` and some on paper."""
    runner = dict(runner)
    events = [
        (date(year, _RACES[name][0], 14), name)
        for year in (2022, 2023, 2024, 2025)
        for name in _RACES
    ]
    for day, race in sorted(rng.sample(events, min(rng.draw_row_count(0.5), 10))):
        if rng.draw_boolean(0.08):
            runner["town"], district = rng.choose_zipf(towns, 4)
            runner["postcode"] = _generate_postcode(rng, district)
        if rng.draw_boolean(0.1):
            runner["email"] = _generate_email(
                rng, runner["given_name"], runner["surname"], runner["birth_date"]
            )
        if (
            runner["sex"] == "Female"
            and runner["surname"] != partner["surname"]
            and rng.draw_boolean(0.2)
        ):
            runner["surname"] = rng.choice(["", runner["surname"] + "-"]) + partner["surname"]
            partner = partner | {"surname": runner["surname"]}
        is_paper_entry = rng.draw_boolean(0.15)
        booker = partner if not is_paper_entry and rng.draw_boolean(0.12) else runner
        birth_date, (_, distance, fee) = runner["birth_date"], _RACES[race]
        age = (
            day.year - birth_date.year - ((day.month, day.day) < (birth_date.month, birth_date.day))
        )
        error_rate, club = 0.12 if is_paper_entry else 0.02, runner["club"] * rng.draw_boolean(0.85)
        abbreviated_club = club.replace("Road Runners", "RR").replace("Athletic Club", "AC")
        mobile = rng.add_digit_error(booker["mobile"], error_rate)
        first_name, last_name, contact = (
            rng.add_typo(rng.choice(name.split("/")), error_rate)
            for name in (runner["given_name"], runner["surname"], partner["given_name"])
        )
        is_lowercase = not is_paper_entry and rng.draw_boolean(0.07)
        seconds = int(runner["pace"] * distance**1.06 * rng.uniform(0.94, 1.08))
        postcode = rng.choice(
            [runner["postcode"]] * 4 + [runner["postcode"].replace(" ", "").lower()]
        )
        yield {
            "Booking Ref": rng.draw_unique(lambda: f"RN-{rng.draw_digits(6)}"),
            "Event": f"{race} {day.year}",
            "Entry Date": format(
                day - timedelta(0 if is_paper_entry else rng.randint(3, 150)), "%d/%m/%Y"
            ),
            "Bib": rng.randint(1, 900),
            "Forename": first_name.lower() if is_lowercase else first_name,
            "Surname": last_name.upper()
            if is_paper_entry
            else last_name.lower()
            if is_lowercase
            else last_name,
            "Gender": runner["sex"][0] if is_paper_entry else runner["sex"],
            "DOB": rng.mask_value(
                rng.add_digit_error(f"{birth_date:%d/%m}", error_rate) + f"/{birth_date.year}",
                0.05 + error_rate,
            ),
            "Category": runner["sex"][0] + ("SEN" if age < 40 else f"V{age // 5 * 5}"),
            "Club": rng.choice([club, abbreviated_club])
            or rng.choice(["", "", "Unattached", "None"]),
            "EA URN": runner["licence"] if club and rng.draw_boolean(0.65) else "",
            "Email": rng.mask_value(booker["email"], 0.7 if is_paper_entry else 0),
            "Mobile": rng.mask_value(
                rng.choice([mobile, f"{mobile[:5]} {mobile[5:]}", f"+44{mobile[1:]}", mobile[1:]]),
                0.25,
            ),
            "Town/City": rng.mask_value(runner["town"], 0.1),
            "Post Code": rng.mask_value(postcode, 0.05),
            "Emergency Contact": rng.choice([contact, *[f"{contact} {partner['surname']}"] * 3]),
            "Emergency Tel": rng.mask_value(partner["mobile"], 0.2),
            "T-Shirt": rng.mask_value(runner["shirt"], 0.4),
            "Amount Paid": f"£{fee + day.year - 2022 - 2 * bool(club)}.00",
            "Chip Time": rng.mask_value(str(timedelta(seconds=seconds)), 0.12, "DNS"),
        }


def generate_frozen_1(seed: int) -> pd.DataFrame:
    rng = RandomGenerator(seed + 7100)
    names = product(
        parse_word_list("Otter Skel Harro Wether Ilk Knares Bram"),
        parse_word_list("by dale wick den"),
    )
    towns = [
        (prefix + suffix, f"{rng.choice(['LS', 'BD', 'HG', 'YO'])}{number}")
        for number, (prefix, suffix) in enumerate(names, 1)
    ]
    rng.shuffle(towns)
    runners: list[tuple[Row, Row]] = []
    while len(runners) < 1900:
        runner, partner = _generate_household(rng, towns)
        runners += (
            [(runner, partner), (partner, runner)]
            if rng.draw_boolean(0.25)
            else [(runner, partner)]
        )
    return rng.build_table(
        row | {"entity": entity}
        for entity, (runner, partner) in enumerate(runners)
        for row in _iter_entries(rng, runner, partner, towns)
    )


_ROOM_RANGES = {
    "Motel": (12, 60), "Inn": (6, 40), "Lodge": (8, 70), "Hotel": (30, 180), "Cottages": (3, 16),
    "Bed and Breakfast": (2, 6), "Guest House": (2, 9), "Resort": (30, 150), "Suites": (10, 60),
}  # fmt: skip
_CHAIN_NAMES = parse_word_list("""
    Northway_Inn Northway_Inn_Express Maple_Crown_Hotel Stayline_Suites Voyageur_Motor_Inn
    Trillium_Inn_&_Suites Redcoat_Lodge
""")
_NAME_STEMS = parse_word_list("""
    Lakeview Lakeside Bayview Bayside Riverside Pinecrest Pine_Ridge Cedar_Grove Maple_Leaf Sunset
    Harbourview Harbour_Light Blue_Heron Loon's_Call Whispering_Pines Twin_Oaks Northern_Lights
    Birch_Haven Old_Mill Stone_House Rocky_Point Sandy_Cove Moose_Creek Silver_Birch Château_Bleu
    Belle_Rivière St._Lawrence Mount_Pleasant Four_Winds Three_Bears Captain's_Rest Hillcrest
    Evergreen Timberline Snowy_Owl Driftwood Trapper's Beacon_Hill Willow_Bend Red_Canoe Starlite
""")
_ROADS = parse_word_list("""
    Main_Street King_Street_East King_Street_West Queen_Street Lakeshore_Road Water_Street
    Highway_11 Highway_17 Highway_7 Bay_Street Victoria_Avenue County_Road_2 County_Road_12
    Front_Street_North Mill_Street Beach_Drive Portage_Road Champlain_Boulevard Church_Street
""")
_ABBREVIATIONS = {
    "Street": "St", "Road": "Rd", "Highway": "Hwy", "Avenue": "Ave", "Drive": "Dr", "East": "E",
    "West": "W", "North": "N", "Boulevard": "Blvd", "County": "Cty", "&": "and", "St.": "Saint",
    "Mount": "Mt", "Three": "3", "Four": "4", "Harbour": "Harbor", "Cottages": "Cabins",
    "Lakeview": "Lake View", "Bayview": "Bay View", "Pinecrest": "Pine Crest",
}  # fmt: skip


def _generate_lodgings(rng: RandomGenerator) -> list[Row]:
    """Return lodgings. Names recur across towns, and some owners have a second one nearby."""
    names = product(
        parse_word_list(
            "Elk Sable Granite Otter Tamarack Huron Beaver Spruce Eagle Copper Marten Sturgeon"
        ),
        parse_word_list("Falls Bay Lake Harbour Rapids Beach Landing"),
    )
    towns: list[Row] = [
        {
            "town": f"{prefix} {suffix}",
            "postcode_prefix": rng.choice("KLNP") + rng.draw_digits(1) + rng.choice("ABCEGHJKLM"),
            "area_code": rng.choice(["705", "613", "519", "807"]),
            "centre": complex(rng.uniform(43, 48), rng.uniform(-84, -76)),
        }
        for prefix, suffix in names
    ]
    rng.shuffle(towns)
    roads = {
        (town["town"], road): (
            town["centre"] + complex(rng.gauss(0, 0.02), rng.gauss(0, 0.02)),
            f"{town['postcode_prefix']} "
            f"{rng.draw_digits(1)}{rng.choice('ABCEGHJKLM')}{rng.draw_digits(1)}",
        )
        for town, road in product(towns, _ROADS)
    }
    lodgings: list[Row] = []
    used_keys: set[tuple[str, str]] = set()
    while len(lodgings) < 2300:
        sibling = lodgings[-1] if lodgings and rng.draw_boolean(0.1) else {}
        town = sibling.get("town") or rng.choose_zipf(towns, 12)
        road = sibling.get("road") or rng.choose_zipf(_ROADS, 6)
        number = sibling["number"] + rng.randint(2, 40) if sibling else rng.randint(1, 1400)
        lodging_type, surname = rng.choice(list(_ROOM_RANGES)), rng.choose_zipf(_SURNAMES, 60)
        stem = sibling.get("stem") or rng.choose_weighted(
            (6, rng.choose_zipf(_NAME_STEMS)), (1, town["town"]), (1, f"{surname}'s"), (1, surname)
        )
        is_chain = not sibling and rng.draw_boolean(0.16)
        name, lodging_type = (
            (rng.choice(_CHAIN_NAMES), "Hotel")
            if is_chain
            else (f"{stem} {lodging_type}", lodging_type)
        )
        keys = {(town["town"], name), (town["town"], f"{number} {road}")}
        if keys & used_keys:
            continue
        used_keys |= keys
        owner = rng.choice([
            f"{rng.randrange(10**6, 3 * 10**6)} Ontario Inc.", f"{stem} Hospitality Ltd.",
            f"{surname}, {rng.choice(_GIVEN_NAMES[rng.choice(list(_GIVEN_NAMES))]).split('/')[0]}",
        ])  # fmt: skip
        phone = town["area_code"] + str(rng.draw_unique(lambda: rng.randrange(2 * 10**6, 10**7)))
        road_origin, postcode = roads[town["town"], road]
        lodgings.append({
            "name": name, "stem": stem, "lodging_type": lodging_type, "is_chain": is_chain,
            "town": town, "road": road, "number": number, "postcode": postcode,
            "point": road_origin + number * 2e-5j,
            "owner": sibling.get("owner", owner), "rooms": rng.randint(*_ROOM_RANGES[lodging_type]),
            "phone": sibling["phone"] if sibling and rng.draw_boolean(0.4) else phone,
        })  # fmt: skip
    return lodgings


def _format_licence_row(rng: RandomGenerator, lodging: Row) -> Row:
    phone, point = lodging["phone"], rng.mask_value(lodging["point"], 0.15)
    return {
        "LICENCE_NO": rng.draw_unique(lambda: f"TA-{rng.draw_digits(5)}"),
        "OPERATING_NAME": rng.add_typo(strip_accents(lodging["name"]), 0.03).upper(),
        "LICENSEE": lodging["owner"].upper(),
        "CLASS": lodging["lodging_type"].upper(),
        "CIVIC_NO": lodging["number"],
        "STREET": rng.replace_words(lodging["road"], _ABBREVIATIONS, 0.9).upper(),
        "MUNICIPALITY": lodging["town"]["town"].upper(),
        "POSTAL_CD": rng.mask_value(lodging["postcode"].replace(" ", ""), 0.06),
        "BUS_PHONE": rng.mask_value(f"{phone[:3]}-{phone[3:6]}-{phone[6:]}", 0.15),
        "UNITS": lodging["rooms"],
        "EXPIRY_DT": f"{rng.choice([2025, 2026, 2026])}-{rng.choice(['03', '12'])}-31",
        "X": point and f"{point.imag:.5f}",
        "Y": point and f"{point.real:.5f}",
    }


def _format_listing_row(rng: RandomGenerator, lodging: Row) -> Row:
    """Return a listing of `lodging`. A renamed lodging keeps its address and phone number."""
    name, town, phone = lodging["name"], lodging["town"]["town"], lodging["phone"]
    is_renamed = rng.draw_boolean(0.04)
    if is_renamed:
        name = f"{rng.choice(_NAME_STEMS)} Retreat"
    elif lodging["is_chain"]:
        name += rng.choice([f" {town}", f" - {town}", f" by Northway {town}", ""])
        phone = (
            f"8005550{100 + _CHAIN_NAMES.index(lodging['name'])}"
            if rng.draw_boolean(0.4)
            else phone
        )
    else:
        name = name.replace("Bed and Breakfast", rng.choice(["B&B", "Bed & Breakfast", "BnB"]))
        name = name.replace("Guest House", rng.choice(["Guesthouse", "Guest House"]))
        name = rng.choose_weighted(
            (12, name), (2, f"The {name}"), (1, f"{name} & Restaurant"), (1, f"{name} {town}"),
            (1, f"{name} - Adults Only"), (1, name.replace("'", "")),
        )  # fmt: skip
    road = rng.replace_words(lodging["road"], _ABBREVIATIONS, 0.35)
    house_number = rng.add_digit_error(str(lodging["number"]), 0 if is_renamed else 0.02)
    street_line = f"{house_number} {rng.add_typo(road, 0.04)}"
    street_line = road if not is_renamed and rng.draw_boolean(0.06) else street_line
    street_line += rng.choose_weighted((10, ""), (1, f", RR {rng.randint(1, 4)}"))
    point = lodging["point"] + complex(rng.gauss(0, 4e-4), rng.gauss(0, 4e-4))
    point = lodging["town"]["centre"] if rng.draw_boolean(0.05) else point
    return {
        "property_id": rng.draw_unique(lambda: rng.randrange(10**7, 10**8)),
        "property_name": rng.replace_words(name, _ABBREVIATIONS, 0.3),
        "property_type": rng.mask_value(lodging["lodging_type"], 0.25, "Hotel"),
        "address": street_line,
        "city": town,
        "province": rng.choice(["ON", "ON", "Ontario"]),
        "zip": rng.choose_weighted((8, lodging["postcode"]), (1, lodging["postcode"][:3]), (1, "")),
        "phone": rng.mask_value(f"+1{phone}", 0 if is_renamed else 0.4),
        "latitude": f"{point.real:.6f}",
        "longitude": f"{point.imag:.6f}",
        "room_count": rng.mask_value(
            max(1, lodging["rooms"] + rng.choice([0, 0, 0, -1, -2, 1])), 0.3
        ),
        "review_score": rng.mask_value(f"{rng.triangular(5, 10, 8.6):.1f}", 0.1),
        "review_count": rng.randint(1, 15 * lodging["rooms"]),
        "min_rate_cad": rng.randrange(79, 340, 5),
    }


def generate_frozen_2(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng = RandomGenerator(seed + 7200)
    lodgings = _generate_lodgings(rng)
    licences, listings = (
        rng.build_table(
            generate_row(rng, lodging) | {"entity": entity}
            for entity, lodging in enumerate(lodgings)
            if rng.draw_boolean(probability)
        )
        for generate_row, probability in [(_format_licence_row, 0.8), (_format_listing_row, 0.72)]
    )
    return licences, listings


FROZEN: dict[str, Callable[[int], pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]]] = {
    "frozen_1": generate_frozen_1,
    "frozen_2": generate_frozen_2,
}
