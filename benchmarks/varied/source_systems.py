"""Grants to village groups, and pupils in a clinic's register.

The errors of a row are correlated, because they depend on its source system.
"""

import random
import unicodedata
from functools import partial
from itertools import product

import pandas as pd

from benchmarks.varied.random_generator import build_shuffled_table, choose_skewed
from workbench.datasets.words import parse_word_list

Row = dict[str, str]

_choose_skewed = partial(choose_skewed, exponent=2)

_OCR_CONFUSIONS = {"m": "rn", "l": "1", "O": "0", "e": "c", "h": "b", "S": "5", "i": "l", "B": "8"}


def _generate_groups(rng: random.Random) -> list[Row]:
    prefixes = parse_word_list(
        "Abbots Bishops Chipping Great Little Long Market Nether Upper Kings Much Stoke"
    )
    suffixes = parse_word_list(
        "Aldwick Barnby Cotesham Dunsley Elmstow Farleigh Haddon Ickford Norcott Wenlow"
    )
    villages = rng.sample(
        [f"{prefix} {suffix}" for prefix, suffix in product(prefixes, suffixes)], 110
    )
    group_types = parse_word_list("""
        Village_Hall_Committee Parent_Teacher_Association Cricket_Club Womens_Institute Pre-School
        Allotment_Society Scout_Group Bowls_Club Almshouse_Charity Amateur_Dramatic_Society
        Community_Association Playing_Field_Trust Youth_Football_Club Choral_Society Food_Bank
        Local_History_Group Parochial_Church_Council Horticultural_Society Silver_Band Tennis_Club
    """)
    streets = parse_word_list("""
        High_Street Church_Lane Station_Road The_Green Mill_Lane School_Road Manor_Close Back_Lane
        Chapel_Street Orchard_Way Glebe_Crescent London_Road Vicarage_Gardens Pound_Hill
    """)
    house_names = parse_word_list(
        "Rose_Cottage The_Old_Forge Yew_Tree_House The_Laurels Home_Farm Brookside"
    )
    surnames = parse_word_list("""
        Atkinson Barlow Chadwick Dawson Eccles Fairclough Goodwin Hargreaves Iqbal Jarvis Kaur Lowe
        Metcalfe Naylor Oakes Pritchard Quigley Rowe Sykes Tomlinson Underhill Vickers Whitaker
    """)
    groups = []
    for village in villages:
        district = f"Z{rng.choice('ABCDEF')}{rng.randint(1, 29)}"

        def generate_address(district: str = district) -> Row:
            street = _choose_skewed(rng, streets)
            unit = "".join(rng.choices("ABDEFGHJLNPQRSTUWXYZ", k=2))
            premises = f"{rng.choice(house_names)}," if rng.random() < 0.25 else rng.randint(1, 90)
            return {
                "street_line": f"{premises} {street}",
                "postcode": f"{district} {rng.randint(1, 9)}{unit}",
            }

        hall_address = generate_address()
        for group_type in rng.sample(group_types, rng.randint(5, 18)):
            groups.append(
                (hall_address if rng.random() < 0.25 else generate_address())
                | {
                    "village": village,
                    "group_type": group_type,
                    "number": str(rng.randrange(200_000, 1_200_000)) * (rng.random() < 0.7),
                    "officer": f"{rng.choice('ABCDEGHJKLMPRST')} {rng.choice(surnames)}",
                    "successor": f"{rng.choice('ABCDEGHJKLMPRST')} {rng.choice(surnames)}",
                }
            )
    return groups


def _format_register_row(rng: random.Random, group: Row) -> Row:
    return {
        "Recipient": f"{rng.choice(['', 'The '])}{group['village']} {group['group_type']}",
        "Reg no": group["number"],
        "Correspondent": group["officer"],
        "Add1": group["street_line"],
        "Add2": group["village"],
        "Post code": group["postcode"],
    }


def _format_ledger_row(rng: random.Random, group: Row) -> Row:
    row = {
        name: cell.upper()[:28].strip() for name, cell in _format_register_row(rng, group).items()
    }
    name = f"{group['village']} {group['group_type']}".upper()[:28].strip()
    return row | {"Recipient": name, "Reg no": "", "Post code": group["postcode"].replace(" ", "")}


def _format_ocr_row(rng: random.Random, group: Row) -> Row:
    return {
        name: "".join(
            _OCR_CONFUSIONS.get(character, character) if rng.random() < 0.1 else character
            for character in cell
        )
        for name, cell in _format_register_row(rng, group).items()
    }


def _format_application_row(rng: random.Random, group: Row) -> Row:
    words = group["group_type"].split()
    group_type = "".join(word[0] for word in words) if len(words) > 1 else words[0]
    name = rng.choice(
        [f"{group['village']} {group_type}", f"{group['group_type']} ({group['village']})"]
    )
    row = _format_register_row(rng, group) | {
        "Recipient": name,
        "Post code": group["postcode"].lower(),
    }
    row["Correspondent"] = (
        rng.choice(["Mr ", "Mrs ", ""]) + group[rng.choice(["officer", "successor"])]
    )
    row["Reg no"] = rng.choice([group["number"], "", "not registered"])
    if rng.random() < 0.3:
        row["Add1"] = "c/o The Treasurer"
        row["Add2"] = f"{group['street_line']}, {group['village']}"
    return row


def generate_village_grants(seed: int) -> pd.DataFrame:
    """Generate grant recipients from a register, a ledger, OCR output and application forms."""
    rng = random.Random(f"first {seed}")
    probability_by_formatter = {
        _format_register_row: 0.75,
        _format_ledger_row: 0.45,
        _format_ocr_row: 0.3,
        _format_application_row: 0.45,
    }
    rows = [
        format_row(rng, group)
        | {"Award": f"£{50 * rng.randint(2, 100):,}", "entity": str(entity_id)}
        for entity_id, group in enumerate(_generate_groups(rng))
        for format_row, probability in probability_by_formatter.items()
        if rng.random() < probability
    ]
    return build_shuffled_table(rng, rows)


def _generate_children(rng: random.Random) -> list[Row]:
    female_names = parse_word_list("""
        Maria_Eduarda Ana_Clara Júlia Letícia Beatriz Ana_Luíza Vitória Larissa Isabela Gabriela
        Yasmin Rafaela Heloísa Thaís Lívia Manuela Camila Sophia Emanuelly Giovanna
    """)
    male_names = parse_word_list("""
        João_Pedro Gabriel Lucas Matheus Luiz_Felipe Guilherme Thiago Vinícius João_Victor Kauã
        Rafael Pedro_Henrique Arthur Davi Gustavo Wellington Caio Otávio Murilo Raphael
    """)
    mother_names = parse_word_list("""
        Maria_Aparecida Adriana Márcia Fernanda Patrícia Aline Sandra Juliana Francisca Antônia
        Luciana Cláudia Rosângela Maria_José Simone Vanessa Elizângela Cristiane Raimunda Kátia
    """)
    surnames = parse_word_list("""
        da_Silva dos_Santos de_Oliveira de_Souza Rodrigues Ferreira Alves Pereira Lima Gomes Costa
        Ribeiro Martins Carvalho de_Almeida Lopes Soares Fernandes Vieira Barbosa Rocha Dias Moraes
        do_Nascimento Andrade Moreira Nunes Marques Machado Mendes de_Freitas Cardoso Gonçalves
        Araújo Teixeira da_Conceição Cavalcante Queiroz Brandão Magalhães
    """)
    districts = parse_word_list(
        "Centro Vila_Nova São_José Boa_Vista Jardim_América Santa_Luzia Alto_Alegre"
    )
    children = []
    for _ in range(1900):
        grandmaternal, maternal, paternal = (_choose_skewed(rng, surnames) for _ in range(3))
        household = {
            "mother": f"{_choose_skewed(rng, mother_names)} {grandmaternal} {maternal}",
            "district": _choose_skewed(rng, districts),
        }
        for given_name in rng.sample(female_names + male_names, rng.choice([1, 1, 2, 2, 3])):
            birth_date = (
                f"{rng.randint(2008, 2019)}-{rng.randint(1, 12):02d}-{rng.randint(1, 28):02d}"
            )
            number = f"{rng.randrange(10**11):011d}"
            name = f"{given_name} {maternal} {paternal}"
            sex = "F" if given_name in female_names else "M"
            children.append(
                household | {"name": name, "sex": sex, "birth_date": birth_date, "number": number}
            )
    return children


def _apply_phonetic_errors(rng: random.Random, name: str) -> str:
    name = unicodedata.normalize("NFD", name).encode("ascii", "ignore").decode().upper()
    for original, replacement in [
        ("TH", "T"),
        ("Z", "S"),
        ("PH", "F"),
        ("LL", "L"),
        ("Y", "I"),
        ("CT", "T"),
    ]:
        name = name.replace(original, replacement) if rng.random() < 0.4 else name
    words = name.split()
    if rng.random() < 0.3:
        words = [word for word in words if word not in ("DA", "DE", "DO", "DOS")]
    if rng.random() < 0.25 and len(words[1]) > 3:
        words[1:2] = rng.choice([[words[1][0]], []])
    return " ".join(words)


def generate_pupils(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Generate Brazilian school and clinic records, each of which also names the mother."""
    rng = random.Random(f"second {seed}")
    school_rows, clinic_rows = [], []
    for entity, pupil in enumerate(_generate_children(rng)):
        number, (year, month, day) = pupil["number"], pupil["birth_date"].split("-")
        formatted_number = f"{number[:3]}.{number[3:6]}.{number[6:9]}-{number[9:]}"
        if rng.random() < 0.8:
            school_rows.append({
                "Aluno": pupil["name"], "Nascimento": f"{day}/{month}/{year}",
                "Nome da mãe": pupil["mother"], "CPF": formatted_number * (rng.random() < 0.5),
                "Bairro": pupil["district"], "Turma": f"{rng.randint(1, 9)}º {rng.choice('ABC')}",
                "entity": str(entity),
            })  # fmt: skip
        if rng.random() < 0.65:
            error_draw = rng.random()
            day = f"{rng.randint(1, 28):02d}" if error_draw < 0.06 else day
            clinic_rows.append({
                "NO_PACIENTE": _apply_phonetic_errors(rng, pupil["name"]), "SG_SEXO": pupil["sex"],
                "DT_NASC": year + month + day,
                "NO_MAE": (
                    "IGNORADO" if error_draw > 0.92
                    else _apply_phonetic_errors(rng, pupil["mother"])
                ),
                "NU_CPF": number.lstrip("0") * (rng.random() < 0.4),
                "NO_BAIRRO": pupil["district"].upper() * (rng.random() < 0.8),
                "entity": str(entity),
            })  # fmt: skip
    return build_shuffled_table(rng, school_rows), build_shuffled_table(rng, clinic_rows)
