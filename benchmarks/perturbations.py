"""Seeded variants of a labelled task, for the robustness sweep of `benchmarks.accuracy`.

Added columns are independent of `entity`, so an ideal matcher ignores them and keeps its F1.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.tasks import Task
from benchmarks.varied.population import PopulationGenerator

ROWS_PER_BATCH = 25
ROWS_PER_CASE_WORKER = 20
SOURCE_PROBABILITIES = {"crm": 0.5, "web": 0.3, "billing": 0.15, "legacy": 0.05}
ROUND_AMOUNTS = [10, 20, 25, 50, 100, 250, 500]

# Returns the given number of rows of additional columns.
ColumnGenerator = Callable[[np.random.Generator, int], pd.DataFrame]


def generate_event_columns(rng: np.random.Generator, row_count: int) -> pd.DataFrame:
    """Return a date, an amount and a batch ID. The rows of a batch share their date."""
    batch_count = 1 + row_count // ROWS_PER_BATCH
    batch_dates = np.datetime64("2023-01-01") + np.sort(rng.integers(0, 730, batch_count))
    batch_indices = rng.integers(0, batch_count, row_count)
    amounts = np.where(
        rng.random(row_count) < 0.5,
        rng.choice(ROUND_AMOUNTS, row_count),
        rng.lognormal(5, 1.2, row_count),
    )
    return pd.DataFrame(
        {
            "transaction_date": batch_dates[batch_indices].astype(str),
            "amount": [f"{amount:.2f}" for amount in amounts],
            "batch_id": [f"B{100_000 + index}" for index in batch_indices],
        }
    )


def generate_source_column(rng: np.random.Generator, row_count: int) -> pd.DataFrame:
    """Return the name of the system that each row came from."""
    systems, probabilities = zip(*SOURCE_PROBABILITIES.items(), strict=True)
    return pd.DataFrame({"source_system": rng.choice(systems, row_count, p=probabilities)})


def generate_second_person_columns(rng: np.random.Generator, row_count: int) -> pd.DataFrame:
    """Return the name, email and phone number of a case worker, whom unrelated rows share."""
    generator = PopulationGenerator(int(rng.integers(2**32)), town_count=200)
    case_workers = pd.DataFrame(
        {
            "case_worker_name": f"{person.given_name} {person.surname}",
            "case_worker_email": person.email,
            "case_worker_phone": person.phone,
        }
        # The upper bound keeps the generator from exhausting its unique phone numbers.
        for person in generator.generate_population(
            min(2 + row_count // ROWS_PER_CASE_WORKER, 10_000)
        )
    )
    return case_workers.iloc[rng.integers(0, len(case_workers), row_count)]


def add_columns(task: Task, generate_columns: ColumnGenerator) -> Task:
    """Append generated columns to `task`. Both sides of a link task draw from one pool of values.

    A name that `task` already uses gets a trailing underscore.
    """
    new_columns = generate_columns(np.random.default_rng(0), task.row_count).astype("str")
    while collisions := set(new_columns) & set(task.columns):
        new_columns = new_columns.rename(columns={name: f"{name}_" for name in collisions})
    tables, start = [], 0
    for table in task.tables:
        rows = new_columns.iloc[start : start + len(table)].set_axis(table.index)
        tables.append(pd.concat([table, rows], axis=1))
        start += len(table)
    return Task(tuple(tables))


def rename_headers(task: Task) -> Task:
    """Replace the headers of `task` with c1, c2, and so on."""
    headers = {name: f"c{index}" for index, name in enumerate(task.columns, 1)}
    return task.map_tables(lambda table: table.rename(columns=headers))


def shuffle_columns(task: Task) -> Task:
    """Permute the data columns of each table independently, never into their original order."""
    rng = np.random.default_rng(0)

    def shuffle_table(table: pd.DataFrame) -> pd.DataFrame:
        columns = table.columns.drop("entity")
        shuffled = columns[rng.permutation(len(columns))]
        return table[[*(shuffled[::-1] if shuffled.equals(columns) else shuffled), "entity"]]

    return task.map_tables(shuffle_table)


def sample_half_of_entities(task: Task) -> Task:
    """Keep all rows of a random half of the entities of `task`."""
    entities = pd.concat([table["entity"] for table in task.tables]).drop_duplicates()
    sample = entities.sample(frac=0.5, random_state=0)
    return task.map_tables(lambda table: table[table["entity"].isin(sample)])


PERTURBATIONS: dict[str, Callable[[Task], Task]] = {
    "headers renamed": rename_headers,
    "columns shuffled": shuffle_columns,
    "half the entities": sample_half_of_entities,
    "event columns added": partial(add_columns, generate_columns=generate_event_columns),
    "source column added": partial(add_columns, generate_columns=generate_source_column),
    "second person added": partial(add_columns, generate_columns=generate_second_person_columns),
}


def iter_variants(task: Task) -> Iterator[tuple[str, str, Task]]:
    """Yield (perturbation, label, variant) for `PERTURBATIONS` and for each dropped column."""
    for name, perturb_task in PERTURBATIONS.items():
        yield name, name, perturb_task(task)
    for column in task.columns if len(task.columns) > 1 else []:
        drop_column = partial(pd.DataFrame.drop, columns=column, errors="ignore")
        yield "one column dropped", f"without {column}", task.map_tables(drop_column)
