"""Deduplication tasks in European languages, with local headers and formats."""

import pandas as pd

from benchmarks.varied.population import generate_residents
from benchmarks.varied.random_generator import RandomGenerator, Row, strip_accents
from workbench.datasets.words import generate_vocabulary, parse_word_list

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


def generate_german(seed: int) -> pd.DataFrame:
    """Generate customers with transliterated umlauts and four spellings of Straße."""
    rng = RandomGenerator(seed + 1400)
    given_names = parse_word_list("""
        Thomas Sabine Michael Petra Andreas Ursula Jürgen Monika Stefan Claudia Wolfgang Birgit
        Klaus Jörg Susanne Günter Anja Matthias Bärbel Uwe Katrin Hans-Peter Heike Sören Jana
        Lukas Käthe Florian Annegret Björn Lena Dieter Gisela Tobias Mehmet Ayşe Rüdiger Silke
    """)
    surnames = generate_vocabulary(
        600,
        parse_word_list("""
            Müller Schmidt Schneider Fischer Weber Meyer Wagner Becker Schulz Hoffmann Schäfer
            Koch Bauer Richter Klein Schröder Neumann Schwarz Krüger Köhler Weiß Jäger Yılmaz Groß
        """),
        parse_word_list(
            "Stein Rosen Grün Hof Berg Linden Eich Wald Brück Löwen Hage Ober Nieder Kirch Süß"
        ),
        parse_word_list(
            "mann meier bauer berger huber müller feld hardt ke ling bach thal häuser städt"
        ),
    )
    street_stems = parse_word_list("""
        Haupt Schul Garten Bahnhof Dorf Berg Birken Linden Kirch Wald Ring Schiller Goethe Mühlen
        Wiesen Rosen Feld Blumen Friedhof Eichen Mozart Tannen Brücken Markt Schloß Jahn
    """)
    town_names = generate_vocabulary(
        35,
        [],
        parse_word_list("Alten Neu Rothen Hohen Mühl Schön Königs"),
        parse_word_list("burg stadt hausen heim bach"),
    )
    towns = [(name, rng.draw_digits(5)) for name in town_names]

    def generate_household() -> Row:
        street = rng.choose_zipf(street_stems, 8) + rng.choose_weighted(
            (6, "straße"), (2, "weg"), (1, "allee")
        )
        number = f"{rng.choose_zipf(range(1, 180))}{rng.choose_weighted((9, ''), (1, 'a'))}"
        town, phone = rng.choose_zipf(towns, 3), f"0100 {rng.draw_digits(7)}"
        return {
            "name": rng.choose_zipf(surnames),
            "street": street,
            "house_number": number,
            "town": town,
            "phone": phone,
        }

    def generate_row(person: Row) -> Row:
        street_suffix = rng.choice(["straße", "str.", "strasse", " Str."])
        street = rng.add_typo(person["street"], 0.06).replace("straße", street_suffix)
        phone = rng.choice(
            [person["phone"], "+49 " + person["phone"][1:], person["phone"].replace(" ", "/")]
        )
        row = {
            "Kundennr.": rng.draw_unique(lambda: rng.draw_digits(6)),
            "Vorname": rng.add_typo(person["given_name"], 0.07),
            "Nachname": rng.add_typo(person["name"], 0.1),
            "Straße und Hausnummer": f"{street} {person['house_number']}",
            "PLZ": rng.mask_value(person["town"][1], 0.04),
            "Ort": person["town"][0],
            "Geburtsdatum": rng.mask_value(f"{person['birth_date']:%d.%m.%Y}", 0.2),
            "Telefon": rng.mask_value(phone, 0.35),
        }
        is_transliterated = rng.draw_boolean(0.25)
        return {
            name: cell.translate(_UMLAUTS) if cell and is_transliterated else cell
            for name, cell in row.items()
        }

    return rng.build_table_with_duplicates(
        generate_residents(rng, generate_household, given_names, 2000),
        generate_row,
        repeat_probability=0.35,
    )


def generate_spanish(seed: int) -> pd.DataFrame:
    """Generate members with identity numbers and two frequent surnames, the second optional."""
    rng = RandomGenerator(seed + 1500)
    given_names = parse_word_list("""
        Antonio María_Carmen Manuel María José Carmen Francisco Ana_María David Josefa Juan Isabel
        Javier Laura José_Luis María_Dolores Jesús Cristina Ángel Marta Miguel Lucía Rafael Pilar
        Sergio Concepción Álvaro Nuria Ramón Inés Joaquín Rocío Iñigo Begoña Andrés Montserrat
    """)
    surnames = parse_word_list("""
        García Rodríguez González Fernández López Martínez Sánchez Pérez Gómez Martín Jiménez Ruiz
        Hernández Díaz Moreno Muñoz Álvarez Romero Alonso Gutiérrez Navarro Torres Domínguez
        Vázquez Ramos Gil Ramírez Serrano Blanco Molina Morales Suárez Ortega Delgado Castro Ortiz
        Rubio Marín Sanz Núñez Iglesias Medina Garrido Cortés Castillo Lozano Guerrero Cano Prieto
        Méndez Calvo Gallego Vidal León Márquez Peña Cabrera de_la_Fuente del_Río Ibáñez Echeverría
    """)
    streets = [
        *parse_word_list("Mayor Real del_Sol de_la_Iglesia Nueva de_la_Paz San_Roque del_Mar"),
        *surnames,
    ]
    town_names = generate_vocabulary(
        20,
        [],
        parse_word_list("Villa Torre Fuente Monte Valde"),
        parse_word_list("nueva alta seca mayor luna"),
    )
    towns = [(name, str(rng.randrange(10_000, 50_000))) for name in town_names]
    nicknames = {"José": "Pepe", "Francisco": "Paco", "María": "Mª", "Concepción": "Concha"}

    def generate_household() -> Row:
        return {
            "surnames": [rng.choose_zipf(surnames, 10), rng.choose_zipf(surnames, 10)],
            "street_types": rng.choose_weighted(
                (7, ["Calle", "C/", "C."]), (2, ["Avenida", "Avda.", "Av."])
            ),
            "street": rng.choose_zipf(streets),
            "house_number": rng.choose_zipf(range(1, 120)),
            "unit": (rng.randint(1, 7), rng.choice("ABCD")),
            "town": rng.choose_zipf(towns, 2),
        }

    def generate_row(person: Row) -> Row:
        unit = rng.choice([", {}º {}", " {}-{}", ", {}º{}", ""]).format(*person["unit"])
        street_type, separator = rng.choice(person["street_types"]), rng.choice([", ", " ", " nº "])
        street = f"{street_type} {person['street']}{separator}"
        check_letter = "TRWAGMYFPDXBNJZSQVHLCKE"[int(person["personal_number"]) % 23]
        surname = " ".join(person["surnames"][: rng.choose_weighted((5, 2), (1, 1))])
        texts = {
            "Nombre": rng.replace_words(person["given_name"], nicknames, 0.25),
            "Apellidos": rng.add_typo(surname, 0.1),
            "Dirección": f"{street}{person['house_number']}{unit}",
            "Población": person["town"][0],
        }
        if rng.draw_boolean(0.3):
            texts = {name: strip_accents(text).upper() for name, text in texts.items()}
        return texts | {
            "Código postal": person["town"][1],
            "DNI": rng.mask_value(
                rng.add_digit_error(person["personal_number"], 0.04)
                + rng.choice(["", "-"])
                + check_letter,
                0.45,
            ),
            "Fecha de nacimiento": rng.mask_value(f"{person['birth_date']:%d/%m/%Y}", 0.15),
            "Fecha de alta": f"{rng.draw_date(2010, 2025):%d/%m/%Y}",
        }

    return rng.build_table_with_duplicates(
        generate_residents(rng, generate_household, given_names, 2000),
        generate_row,
        repeat_probability=0.35,
    )


def generate_french(seed: int) -> pd.DataFrame:
    """Generate small businesses with a leading or trailing legal form, and stripped accents."""
    rng = RandomGenerator(seed + 1600)
    trades = parse_word_list("""
        Boulangerie Garage Pharmacie Menuiserie Transports Établissements Cabinet Librairie Hôtel
        Plomberie Imprimerie Boucherie Électricité Maçonnerie Société_Nouvelle Pépinières
    """)
    owners = generate_vocabulary(
        400,
        parse_word_list("""
            Martin Bernard Dubois Durand Lefèvre Moreau Girard Rousseau Mercier Faure André
            Chevalier François Gauthier Perrin Clément
            du_Centre de_la_Gare du_Marché des_Écoles Saint-Éloi
        """),
        parse_word_list("Beau Bel Char Mont Ville Roche Cham Mar Four Bois Pré Gau Thé Cour Dela"),
        parse_word_list("mont court lieu fort pierre nier chand vallée geot reau tin roux"),
    )
    streets = parse_word_list("""
        de_la_République Victor_Hugo Pasteur Jean_Jaurès de_l'Église du_Général_de_Gaulle des_Lilas
        du_Moulin Gambetta de_la_Liberté Saint-Martin du_Château des_Tilleuls Émile_Zola Carnot
    """)
    town_names = generate_vocabulary(
        28,
        [],
        parse_word_list("Saint-Aubin Mérignol Châtelnau Villeroy Épinac Brézac Aubray"),
        parse_word_list("-sur-Orne -le-Vieux -les-Bains -en-Brie"),
    )
    towns = [(name, f"{rng.randint(1, 95):02d}{rng.randrange(10, 99)}0") for name in town_names]
    abbreviations = {
        "Établissements": "Ets",
        "Société": "Sté",
        "avenue": "av.",
        "boulevard": "bd",
        "rue": "r.",
    }

    def generate_company() -> Row:
        street_type = rng.choose_weighted((6, "rue"), (2, "avenue"), (1, "boulevard"), (1, "place"))
        return {
            "name": f"{rng.choice(trades)} {rng.choose_zipf(owners)}",
            "form": rng.choice(["SARL", "SAS", "EURL", "SA"]),
            "house_number": str(rng.choose_zipf(range(1, 150)))
            + rng.choose_weighted((12, ""), (1, " bis")),
            "street": f"{street_type} {rng.choice(streets)}",
            "town": rng.choose_zipf(towns, 4),
            "siret": [
                rng.draw_digits(3),
                rng.draw_digits(3),
                rng.draw_digits(3),
                "000" + rng.draw_digits(2),
            ],
            "phone": ["01", "99", *(rng.draw_digits(2) for _ in range(3))],
        }

    def generate_row(company: Row) -> Row:
        name = rng.add_typo(rng.replace_words(company["name"], abbreviations, 0.5), 0.1)
        legal_form = company["form"]
        name = rng.choice(
            [
                name,
                name,
                f"{legal_form} {name}",
                f"{name} {legal_form}",
                f"{name} ({'.'.join(legal_form)}.)",
            ]
        )
        street, town = rng.replace_words(company["street"], abbreviations, 0.3), company["town"][0]
        return {
            "Raison sociale": rng.apply_with_probability(
                lambda text: strip_accents(text).upper(), name, 0.35
            ),
            "Adresse": f"{company['house_number']}{rng.choice([' ', ', '])}{street}",
            "Code postal": rng.apply_with_probability(
                lambda code: code.lstrip("0"), company["town"][1], 0.2
            ),
            "Commune": rng.choice([town, town.replace("Saint", "St").replace("-", " ").upper()]),
            "SIRET": rng.mask_value(rng.choice(["", " "]).join(company["siret"]), 0.6),
            "Téléphone": rng.mask_value(rng.choice(["", " ", "."]).join(company["phone"]), 0.3),
        }

    companies_by_name_and_town = {
        (company["name"], company["town"]): company
        for company in (generate_company() for _ in range(1800))
    }
    return rng.build_table_with_duplicates(
        companies_by_name_and_town.values(), generate_row, repeat_probability=0.4
    )


def generate_russian(seed: int) -> pd.DataFrame:
    """Generate clients with surname, given name and patronymic (or initials) in one column."""
    rng = RandomGenerator(seed + 1700)
    male_names = parse_word_list(
        "Александр Сергей Дмитрий Андрей Алексей Иван Михаил Владимир Пётр Артём Фёдор Олег"
    )
    female_names = parse_word_list(
        "Елена Ольга Наталья Татьяна Анна Ирина Мария Светлана Юлия Алёна Екатерина Дарья"
    )
    patronymic_stems = parse_word_list(
        "Александров Сергеев Дмитриев Андреев Иванов Петров Николаев Викторов Юрьев Борисов"
    )
    surname_stems = parse_word_list("""
        Иван Смирн Кузнец Поп Петр Сокол Михайл Новик Фёдор Мороз Волк Семён Егор Павл Козл Степан
        Орл Макар Никит Захар Борис Роман Белоус Тарас Комар Жук Баран Фрол Крыл Максим Сидор Гром
        Титк Карп Власк Медвед Ерш Щербак Блин Колесник Мельник Гончар Рыбак Котельник Голубк Быстр
    """)
    surnames = generate_vocabulary(
        140, [f"{root}ов" for root in surname_stems], surname_stems, ["ин", "енков"]
    )
    streets = parse_word_list(
        "Ленина Мира Советская Садовая Школьная Лесная Гагарина Молодёжная Заречная Победы"
    )
    towns = parse_word_list(
        "Верхнеозёрск Светлоград Краснолесск Заволжье-Новое Белоречье Сосновец Ясногорье"
    )

    def generate_household() -> Row:
        address = (rng.choose_zipf(streets, 4), rng.randint(1, 60), rng.randint(1, 140))
        return {
            "surname": rng.choose_zipf(surnames),
            "address": address,
            "town": rng.choose_zipf(towns, 1),
        }

    def generate_row(person: Row) -> Row:
        given_name, is_female = person["given_name"], person["given_name"] in female_names
        surname = rng.add_typo(person["surname"] + "а" * is_female, 0.08)
        patronymic = patronymic_stems[int(person["personal_number"]) % len(patronymic_stems)] + (
            "на" if is_female else "ич"
        )
        name = rng.choose_weighted(
            (6, f"{surname} {given_name} {patronymic}"),
            (2, f"{surname} {given_name}"),
            (1, f"{given_name} {patronymic} {surname}"),
            (1, f"{surname} {given_name[0]}.{patronymic[0]}."),
        )
        template = rng.choice(["ул. {}, д. {}, кв. {}", "улица {}, дом {}, кв. {}", "{} {}-{}"])
        phone = rng.choice(["+7 (555) {}", "8555{}", "8 555 {}"]).format(
            person["personal_number"][:7]
        )
        return {
            "ФИО": rng.change_case(name.replace("ё", rng.choice("ёе")), 0.1),
            "Дата рождения": rng.mask_value(f"{person['birth_date']:%d.%m.%Y}", 0.12),
            "Город": rng.choice(["", "г. "]) + person["town"],
            "Адрес": template.format(*person["address"]).replace("ё", rng.choice("ёе")),
            "Телефон": rng.mask_value(phone, 0.3),
        }

    given_names = [name for pair in zip(male_names, female_names, strict=True) for name in pair]
    return rng.build_table_with_duplicates(
        generate_residents(rng, generate_household, given_names, 1900),
        generate_row,
        repeat_probability=0.37,
    )
