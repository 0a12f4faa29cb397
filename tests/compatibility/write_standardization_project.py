"""Write a project of values whose standardised form depends on the release.

Run with release 0.1.0: python write_standardization_project.py OUTPUT_DIRECTORY
"""

import sys
from pathlib import Path

import pandas as pd

import workbench as wb


def generate_contacts():
    people = wb.datasets.people(260, seed=11).drop_duplicates("entity").dropna(subset="last_name")
    titles, legal_forms = (
        ["Dr.", "Mme", "Prof. Dr.", "Rev."],
        ["S.A.R.L.", "О.О.О.", "GmbH & Co. KG"],
    )
    companies = ["Ö.B.B.", "Dupont", "Lumière", "Nord"]
    rows = [
        {
            "id": f"c{index}",
            "name": f"{titles[index % 4]} {person.first_name} {person.last_name}",
            "phone": f"+33 1 42 {10 + index % 89} {10 + index * 7 % 83} {10 + index * 13 % 79}",
            "address": f"Rural Route {index % 9 + 1} Box {index * 37 % 900 + 1}",
            "company": f"{companies[index % 4]} {legal_forms[index % 3]}",
            "birth_date": person.birth_date,
        }
        for index, person in enumerate(people.fillna("").itertuples())
    ]
    contacts = pd.DataFrame(rows)
    duplicates = contacts[:40].assign(id=lambda table: table["id"] + "b", birth_date=None)
    national = contacts[40:60].assign(
        id=lambda table: table["id"] + "n",
        phone=lambda table: table["phone"].str.replace("+33 ", "0"),
        address=None,
        birth_date=None,
    )
    return pd.concat([contacts, duplicates, national], ignore_index=True)


if __name__ == "__main__":
    output_directory = Path(sys.argv[1])
    project = wb.Project(output_directory / "project")
    project.add(generate_contacts(), source="crm", id="id")
    project.crosswalk.to_parquet(output_directory / "crosswalk.parquet")
    project.model.weights.to_parquet(output_directory / "weights.parquet")
