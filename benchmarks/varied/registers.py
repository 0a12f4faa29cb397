"""Deduplication tasks on registers, with the headers and formats of their source systems."""

from dataclasses import replace

import pandas as pd

from benchmarks.varied.population import FEMALE_NAMES, MALE_NAMES, SURNAMES, PopulationGenerator
from benchmarks.varied.random_generator import RandomGenerator, strip_accents
from workbench.datasets.words import parse_word_list


def generate_voter_roll(seed: int) -> pd.DataFrame:
    """Generate voters with a birth year only, a split address and a new ID per registration."""
    rng, rows = PopulationGenerator(seed, town_count=9, state_count=1), []
    people = rng.generate_population(3200)
    for father in people[:200]:
        if father.sex == "M" and father.birth_date.year < 1975:
            birth_date = rng.draw_date(father.birth_date.year + 21, father.birth_date.year + 30)
            people.append(
                replace(
                    father,
                    suffix="JR",
                    birth_date=birth_date,
                    phone=rng.generate_phone(father.address),
                )
            )
    for entity, person in enumerate(people):
        party, row_count = rng.choice(["DEM", "REP", "UNA"]), rng.draw_row_count(0.2)
        years = sorted(
            rng.randint(min(max(person.birth_date.year + 18, 1990), 2024), 2024)
            for _ in range(row_count)
        )
        for row_index, year in enumerate(years):
            if row_index and rng.draw_boolean(0.45):
                person = rng.relocate_person(person, 1)
            elif row_index and person.sex == "F" and rng.draw_boolean(0.2):
                person = replace(
                    person, middle_name=person.surname, surname=rng.choose_zipf(SURNAMES)
                )
            precinct = f"{person.address.zip[-2:]}-{len(person.address.street) % 4 + 1}"
            *street, street_type = person.address.street.upper().split()
            rows.append(
                {
                    "voter_reg_num": rng.draw_unique(lambda: rng.draw_digits(9)),
                    "status_cd": "A" if row_index == row_count - 1 else rng.choice("IR"),
                    "last_name": rng.add_typo(person.surname, 0.04).upper(),
                    "first_name": rng.add_typo(
                        rng.draw_nickname(person.given_name, 0.08), 0.03
                    ).upper(),
                    "midl_name": rng.choose_weighted(
                        (7, person.middle_name), (2, person.middle_name[0]), (1, "")
                    ).upper(),
                    "name_sufx_cd": rng.mask_value(person.suffix, 0.15),
                    "house_num": person.address.number,
                    "street_name": " ".join(street),
                    "street_type_cd": street_type,
                    "unit_num": rng.mask_value(person.address.unit, 0.2),
                    "res_city_desc": person.address.town.name.upper(),
                    "zip_code": person.address.zip,
                    "full_phone_number": rng.mask_value(person.phone, 0.55),
                    "birth_year": person.birth_date.year,
                    "gender_code": rng.mask_value(person.sex, 0.06, "U"),
                    "party_cd": rng.mask_value(party, 0.15, "UNA"),
                    "registr_dt": rng.draw_date(year, year).strftime("%m/%d/%Y"),
                    "precinct_abbrv": precinct,
                    "entity": entity,
                }
            )
    return rng.build_table(rows)


def generate_authors(seed: int) -> pd.DataFrame:
    """Generate authorships with initials, free-text affiliations, sparse ORCIDs and co-authors."""
    rng, rows = PopulationGenerator(seed, town_count=45), []
    topics_by_field = {
        "Chemistry": "catalysis ligands polymers solvents",
        "Physics": "phonons plasmas lasers spin",
        "Epidemiology": "cohorts influenza screening mortality",
        "Economics": "wages tariffs auctions inflation",
        "Geology": "basalts faults erosion zircons",
        "Computer Science": "compilers caches graphs routing",
    }
    school_templates = ["University of {}", "{} State University", "{} Institute of Technology"]
    schools = [(rng.choice(school_templates).format(town.name), town) for town in rng.towns]
    abbreviations = {
        "University": "Univ",
        "Institute": "Inst",
        "Technology": "Technol",
        "Department": "Dept",
    }
    chinese_surnames = parse_word_list("Wang Li Zhang Liu Chen Yang Huang Zhao Wu Zhou")
    pinyin_syllables = parse_word_list("xiao jian hong wei ming yu jun hui ling zhi fang qing")
    entity = 0
    for _ in range(260):
        (school, town), field = (rng.choose_zipf(schools, 10), rng.choice(list(topics_by_field)))
        lab_members = []
        for _ in range(rng.randint(2, 7)):
            while True:
                if rng.draw_boolean(0.22):
                    syllables = rng.sample(pinyin_syllables, 2)
                    given_spellings = ["".join(syllables).title(), "-".join(syllables).title()]
                    middle_initial, surname = "", rng.choose_zipf(chinese_surnames, 3)
                else:
                    given_spellings = [rng.choose_zipf(rng.choice([FEMALE_NAMES, MALE_NAMES]))]
                    surname = rng.choose_zipf(SURNAMES, 40)
                    middle_initial = rng.choice("ABCDEJLMRS") * rng.draw_boolean(0.6)
                if (key := (given_spellings[0][0], surname, school)) not in rng.used_values:
                    rng.used_values.add(key)
                    break
            local_part = rng.generate_email(given_spellings[0], surname).split("@")[0]
            orcid = (
                f"0000-000{rng.choice('123')}-{rng.draw_digits(4)}-{rng.draw_digits(4)}"
                * rng.draw_boolean(0.7)
            )
            lab_members.append(
                (entity := entity + 1, given_spellings, middle_initial, surname, local_part, orcid)
            )
        for _ in range(rng.randint(1, 8)):
            first_topic, second_topic = rng.sample(topics_by_field[field].split(), 2)
            title_prefix = rng.choice(["Modelling", "Revisiting", "Measuring", "On"])
            subtitle = rng.choice(["a review", "new evidence", "a case study", "first results"])
            paper = {
                "Article Title": f"{title_prefix} {first_topic} and {second_topic}: {subtitle}",
                "Source Title": rng.choice(["Journal of {}", "{} Letters", "Annals of {}"]).format(
                    field
                ),
                "Year": rng.randint(2012, 2025),
                "DOI": f"10.5555/{rng.draw_digits(7)}",
                "Times Cited": rng.choose_zipf(range(300), 3),
            }
            style_index = rng.randrange(4)
            affiliation = rng.choice(
                [
                    f"Department of {field}, {school}, {town.name}, {town.state}, USA",
                    school,
                    f"{school}, Department of {field}",
                ]
            )
            affiliation = rng.replace_words(
                affiliation.replace(",", " ,"), abbreviations, rng.choice([0, 1])
            ).replace(" ,", ",")
            for (
                entity_id,
                given_spellings,
                middle_initial,
                surname,
                local_part,
                orcid,
            ) in rng.sample(lab_members, rng.randint(2, len(lab_members))):
                given_name = rng.choice(given_spellings)
                initial = rng.mask_value(middle_initial, 0.25, "")
                dotted_initial = f" {initial}." if initial else ""
                name = [
                    f"{surname}, {given_name}{dotted_initial}",
                    f"{surname} {given_name[0]}{initial}",
                    f"{given_name}{dotted_initial} {surname}",
                    f"{surname}, {given_name[0]}.{dotted_initial}",
                ][style_index]
                email = f"{local_part}@{town.name.lower().replace(' ', '')}.example.edu"
                rows.append(
                    {
                        "Author": strip_accents(name) if style_index == 1 else name,
                        "Affiliation": rng.mask_value(affiliation, 0.03),
                        "ORCID": rng.mask_value(
                            rng.choice(["", "https://orcid.org/"]) + orcid if orcid else "", 0.55
                        ),
                        "Corresponding Email": rng.mask_value(email, 0.75),
                    }
                    | paper
                    | {"entity": entity_id}
                )
    return rng.build_table(rows)


def generate_beneficiaries(seed: int) -> pd.DataFrame:
    """Generate farmers with few names, variable spelling, fathers' names, ages and masked IDs."""
    rng, rows = RandomGenerator(seed), []
    male_names = parse_word_list("""
        Ramesh Suresh Rajesh Mahesh Dinesh Sanjay Vijay Ajay Manoj Ashok Santosh Sunil Anil Rakesh
        Mukesh Pradeep Sandeep Deepak Vinod Pramod Ram_Prasad Shiv_Shankar Om_Prakash Jagdish
        Rajendra Surendra Virendra Dharmendra Krishna Gopal Mohan Sohan Lakshman Bhola Umesh Arvind
    """)
    female_names = parse_word_list("""
        Sunita Anita Geeta Seeta Meena Rekha Lakshmi Savitri Pushpa Kamla Urmila Shanti Poonam Mamta
        Asha Usha Radha Parvati Sushila Nirmala
    """)
    castes = parse_word_list(
        "Yadav Singh Verma Sharma Patel Maurya Pal Gupta Mishra Nishad Kushwaha Chaudhary"
    )
    phonetic_substitutions = [
        ("ee", "i"),
        ("oo", "u"),
        ("sh", "s"),
        ("v", "w"),
        ("V", "B"),
        ("ksh", "x"),
        ("dra", "der"),
        ("au", "ou"),
    ]
    villages = rng.sample(
        [
            prefix + suffix
            for prefix in parse_word_list(
                "Ram Sultan Hari Kishan Madho Fateh Chand Gopal Devi Shah Raghu Bhawani"
            )
            for suffix in ("pur", "ganj", "garh", "nagar", "pur Kalan", "pur Khurd")
        ],
        60,
    )

    def corrupt_spelling(text: str) -> str:
        for old, new in phonetic_substitutions:
            text = text.replace(old, new) if rng.draw_boolean(0.2) else text
        return rng.add_typo(text.replace(" ", "") if rng.draw_boolean(0.15) else text, 0.03)

    entity = 0
    for _ in range(1500):
        village_index, father = rng.draw_unique(
            lambda: (rng.randrange(60), rng.choose_zipf(male_names))
        )
        caste, household_phone = rng.choose_zipf(castes, 3), rng.choice("6789") + rng.draw_digits(9)
        for given_name in rng.sample(
            [name for name in male_names + female_names if name != father], rng.choice([1, 1, 2, 3])
        ):
            entity += 1
            is_female = given_name in female_names
            age = rng.randint(22, 72)
            id_suffix = rng.draw_digits(4)
            account = rng.draw_digits(11)
            personal_phone = (
                household_phone
                if rng.draw_boolean(0.5)
                else rng.choice("6789") + rng.draw_digits(9)
            )
            for _ in range(rng.draw_row_count(0.3)):
                year = rng.randint(2019, 2023)
                name_suffix = rng.choice(
                    ["Devi", "Devi", caste, ""]
                    if is_female
                    else ["Kumar", caste, caste, f"Kumar {caste}", ""]
                )
                reported_age = age + year - 2019
                serial_number = rng.draw_unique(lambda: rng.draw_digits(6))
                rows.append(
                    {
                        "Application No": f"AG/{year}/{serial_number}",
                        "Farmer Name": rng.change_case(
                            f"{rng.mask_value('Smt. ' if is_female else 'Shri ', 0.85, '')}"
                            f"{corrupt_spelling(given_name)} {name_suffix}".strip(),
                            0.4,
                        ),
                        "Father/Husband Name": rng.change_case(
                            f"{rng.mask_value('W/O ' if is_female else 'S/O ', 0.7, '')}"
                            f"{corrupt_spelling(father)} {rng.mask_value(caste, 0.5, '')}".strip(),
                            0.4,
                        ),
                        "Gender": "Female" if is_female else "Male",
                        "Age": 5 * round(reported_age / 5)
                        if rng.draw_boolean(0.3)
                        else reported_age,
                        "Village": rng.add_typo(villages[village_index], 0.08),
                        "Block": ["Sadar", "Bilgram", "Sandi", "Pihani"][village_index % 4],
                        "Mobile No": rng.choose_weighted(
                            (65, rng.add_digit_error(personal_phone, 0.04)),
                            (15, f"94150{village_index // 6:02d}731"),
                            (5, "9999999999"),
                            (15, ""),
                        ),
                        "Aadhaar": rng.mask_value(f"XXXX-XXXX-{id_suffix}", 0.3),
                        "A/c No": rng.mask_value(rng.add_digit_error(account, 0.05), 0.45),
                        "IFSC": f"GRMB00{4100 + village_index // 5}",
                        "Area (Ha)": f"{rng.uniform(0.1, 2):.2f}",
                        "Crop": rng.choice(["Wheat", "Paddy", "Mustard"]),
                        "entity": entity,
                    }
                )
    return rng.build_table(rows)


def generate_dwellings(seed: int) -> pd.DataFrame:
    """Generate Dutch dwellings that differ only in house number, with a suffix in either column."""
    rng, rows, entity = RandomGenerator(seed), [], 0
    street_stems = parse_word_list("""
        Kerk Molen School Linden Beuken Wilhelmina Juliana Rembrandt Vondel Haven Spoor Tulp
        Burgemeester_de_Wit Prins_Hendrik Van_Gogh Sint_Joris Dokter_Kuyper Koningin_Emma Merel Duin
    """)
    abbreviations = {
        "Burgemeester": "Burg.",
        "Prins": "Pr.",
        "Sint": "St.",
        "Dokter": "Dr.",
        "Koningin": "Kon.",
        "Van": "v.",
    }
    towns = [("Oosterdam", 3410), ("'s-Gravenhout", 5220), ("Veldwijk aan Zee", 2040)]

    def draw_postcode_letters(digits: int) -> str:
        return rng.draw_unique(lambda: (digits, "".join(rng.choices("ABCEGHJKLMNPRTVWX", k=2))))[1]

    for _ in range(110):
        (town, postcode_digits), street = rng.draw_unique(
            lambda: (
                rng.choice(towns),
                rng.choice(street_stems) + rng.choice(["straat", "laan", "weg", "plein"]),
            )
        )
        year_built = rng.randint(1900, 2015)
        area = rng.randint(55, 140)
        has_apartments = rng.draw_boolean(0.25)
        postcode_digits = postcode_digits + rng.randrange(6)
        postcode_letters = [draw_postcode_letters(postcode_digits) for _ in range(2)]
        for number in range(1, rng.randint(7, 28)):
            for number_suffix in "ABC"[: rng.randint(2, 3)] if has_apartments else [""]:
                entity += 1
                letters = postcode_letters[number % 2]
                floor_area = area + rng.choice([0, 0, 0, 6, 14])
                bag_id = f"0{postcode_digits // 10}0100{rng.draw_digits(8)}"
                for _ in range(rng.draw_row_count(0.33)):
                    street_name = rng.replace_words(street, abbreviations, 0.5)
                    is_suffix_inline = rng.draw_boolean(0.35)
                    street_name = rng.add_typo(
                        street_name.replace("straat", "str.")
                        if rng.draw_boolean(0.3)
                        else street_name,
                        0.06,
                    )
                    rows.append(
                        {
                            "Objectnr": rng.draw_unique(lambda: rng.draw_digits(6)),
                            "Straatnaam": rng.change_case(street_name, 0.2),
                            "Huisnr": (
                                str(number)
                                + rng.choice(["", "-", " "])
                                + rng.change_case(number_suffix, 1)
                                if is_suffix_inline and number_suffix
                                else number
                            ),
                            "Toev.": "" if is_suffix_inline else rng.change_case(number_suffix, 1),
                            "Postcode": rng.mask_value(
                                f"{postcode_digits}{rng.choice(['', ' '])}{letters}",
                                0.12,
                            ),
                            "Woonplaats": rng.change_case(town, 0.3),
                            "BAG-id": rng.mask_value(
                                bag_id.lstrip("0") if rng.draw_boolean(0.3) else bag_id, 0.65
                            ),
                            "Bouwjaar": rng.mask_value(year_built, 0.15),
                            "Opp. m2": floor_area + rng.choice([0, 0, 0, -1, 2]),
                            "Type": "Appartement"
                            if has_apartments
                            else rng.choice(["Rijwoning", "Eengezinswoning"]),
                            "WOZ-waarde": floor_area * rng.randint(30, 36) // 10 * 1000,
                            "Bron": rng.choice(["Taxatie", "Verhuur", "Onderhoud"]),
                            "entity": entity,
                        }
                    )
    return rng.build_table(rows)
