"""Link tasks between transactions and the register of the entities that made them."""

from dataclasses import replace

import pandas as pd

from benchmarks.varied.population import STREETS, SURNAMES, PopulationGenerator
from workbench.datasets.words import parse_word_list


def generate_alumni_gifts(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Generate graduates and gifts, with married names, middle names and two-digit class years."""
    rng, alumni, gifts = PopulationGenerator(seed, town_count=60, state_count=8), [], []
    for entity, person in enumerate(rng.generate_population(2700)):
        class_year = person.birth_date.year + rng.choice([21, 22, 22, 23])
        married_name = (
            rng.choose_zipf(SURNAMES) if person.sex == "F" and rng.draw_boolean(0.4) else ""
        )
        if is_listed := rng.draw_boolean(0.85):
            alumni.append(
                {
                    "Constituent ID": f"A{rng.draw_unique(lambda: rng.draw_digits(7))}",
                    "First": person.given_name,
                    "Middle": rng.mask_value(person.middle_name, 0.2),
                    "Last": married_name or person.surname,
                    "Name at Graduation": person.surname if married_name else "",
                    "Class Of": class_year,
                    "Degree": rng.choice(["BA", "BA", "BS", "BFA"]),
                    "Major": rng.choice(["History", "Biology", "English", "Economics", "Music"]),
                    "Pref Email": rng.mask_value(person.email, 0.3),
                    "Home City": person.address.town.name,
                    "St": person.address.town.state,
                    "ZIP": f"{person.address.zip}-{rng.draw_digits(4)}",
                    "entity": entity,
                }
            )
        if rng.draw_boolean(0.45 if is_listed else 1):
            current_person = rng.relocate_person(person, 0.2)
            email = (
                person.email
                if rng.draw_boolean(0.6)
                else rng.generate_email(person.given_name, married_name or person.surname)
            )
            for _ in range(rng.draw_row_count(0.25)):
                last_name = (
                    rng.choice(
                        [
                            married_name,
                            married_name,
                            person.surname,
                            f"{person.surname} {married_name}",
                            f"{person.surname}-{married_name}",
                        ]
                    )
                    if married_name
                    else person.surname
                )
                first_name = (
                    f"{person.given_name[0]}. {person.middle_name}"
                    if rng.draw_boolean(0.06)
                    else rng.draw_nickname(person.given_name, 0.3)
                )
                gifts.append(
                    {
                        "Transaction": f"ch_{rng.draw_digits(10)}",
                        "Donor": rng.change_case(
                            f"{first_name} {rng.add_typo(last_name, 0.04)}", 0.12
                        ),
                        "Class Year": rng.mask_value(
                            rng.choice([class_year, f"'{class_year % 100:02d}"]), 0.2
                        ),
                        "Receipt Email": rng.mask_value(email, 0.1),
                        "Billing City": current_person.address.town.name,
                        "Billing Zip": current_person.address.zip.lstrip("0"),
                        "Amount": rng.choice(["25.00", "50.00", "100.00", "250.00"]),
                        "Gift Date": rng.draw_date(2024, 2025),
                        "Designation": rng.choice(["Annual Fund", "Athletics", "Library"]),
                        "entity": entity,
                    }
                )
    return rng.build_table(alumni), rng.build_table(gifts)


def generate_school_meals(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Generate schools and meal sites, with names that recur in districts, and shared campuses."""
    rng = PopulationGenerator(seed, town_count=170, state_count=1)
    schools = []
    sites = []
    entity = 0
    eponyms = parse_word_list("""
        Abraham_Lincoln George_Washington Thomas_Jefferson John_F._Kennedy Rosa_Parks Mark_Twain
        Benjamin_Franklin Thomas_Edison Cesar_Chavez Horace_Mann Clara_Barton Central Northside
        Southside
    """)
    levels = {
        "Elementary": (["El", "Elem", "ES", "Elementary"], "KG", "05"),
        "Middle": (["MS", "Middle", "Middle Sch"], "06", "08"),
        "High": (["HS", "H S", "High", "Senior High"], "09", "12"),
    }
    for town in rng.towns:
        district_phone = f"{town.area_code}555{rng.draw_digits(4)}"
        district_office = replace(rng.generate_address(0), town=town, zip=town.zip_codes[0])
        names = [
            town.name,
            *rng.sample(eponyms, rng.randint(1, 5)),
            *rng.sample(STREETS[:200], rng.randint(1, 6)),
        ]
        for name in dict.fromkeys(names):
            address = replace(rng.generate_address(0), town=town, zip=rng.choice(town.zip_codes))
            for level in (
                levels
                if name == town.name
                else rng.choose_weighted(
                    (6, ["Elementary"]), (2, ["Middle"]), (2, ["Elementary", "Middle"])
                )
            ):
                entity += 1
                level_spellings, lowest_grade, highest_grade = levels[level]
                address = (
                    address
                    if rng.draw_boolean(0.6)
                    else replace(address, number=address.number + rng.choice([2, 10, 50]))
                )
                school_phone, enrollment = (rng.generate_phone(address), rng.randint(120, 1100))
                if rng.draw_boolean(0.93):
                    schools.append(
                        {
                            "NCESSCH": "48" + rng.draw_digits(10),
                            "SCH_NAME": f"{name} {level} School",
                            "LEA_NAME": f"{town.name} Independent School District",
                            "LSTREET1": f"{address.number} {address.street}",
                            "LCITY": town.name,
                            "LZIP": address.zip,
                            "PHONE": rng.format_phone(
                                rng.mask_value(school_phone, 0.3, district_phone)
                            ),
                            "GSLO": lowest_grade,
                            "GSHI": highest_grade,
                            "MEMBER": enrollment,
                            "entity": entity,
                        }
                    )
                if rng.draw_boolean(0.8):
                    site_address = district_office if rng.draw_boolean(0.12) else address
                    site_name = (
                        name.split()[-1] if name in eponyms and rng.draw_boolean(0.6) else name
                    )
                    first_grade = lowest_grade.replace("KG", "K").lstrip("0")
                    sites.append(
                        {
                            "CE Name": f"{town.name} ISD".upper(),
                            "Site ID": f"{rng.randint(1, 140):04d}",
                            "Site Name": " ".join(
                                [rng.add_typo(site_name, 0.04), rng.choice(level_spellings)]
                            ).upper(),
                            "Site Address": rng.mask_value(
                                rng.format_street_line(site_address).upper(), 0.05
                            ),
                            "Site City": town.name.upper(),
                            "Site Zip": site_address.zip,
                            "Contact Phone": rng.mask_value(school_phone, 0.65, district_phone),
                            "Grades": f"{first_grade}-{int(highest_grade)}",
                            "Enrollment": round(enrollment * rng.uniform(0.92, 1.08)),
                            "Lunches Claimed": enrollment * rng.randint(8, 17),
                            "entity": entity,
                        }
                    )
    return rng.build_table(schools), rng.build_table(sites)
