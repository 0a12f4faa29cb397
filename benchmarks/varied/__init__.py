"""Generators of labelled tables, each with a different kind of difficulty.

A generator takes a seed and returns one table to deduplicate or two to link, with the ground truth
in `entity`. The rows are meant to hold enough information to recover that truth.
"""

from collections.abc import Callable
from functools import partial

import pandas as pd

from benchmarks.varied import (
    companies,
    east_asian,
    edge_cases,
    european,
    link_tasks,
    multi_source,
    persons,
    register_links,
    registers,
    source_systems,
)
from workbench import datasets

type Tables = pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]

_GENERATORS: list[Callable[[int], Tables]] = [
    companies.generate_suppliers,
    companies.generate_chains,
    companies.generate_one_giant,
    companies.generate_company_names,
    persons.generate_nicknames,
    persons.generate_full_names,
    persons.generate_households,
    persons.generate_crm_export,
    european.generate_german,
    european.generate_spanish,
    european.generate_french,
    european.generate_russian,
    east_asian.generate_chinese,
    east_asian.generate_japanese,
    edge_cases.generate_blank_headers,
    edge_cases.generate_twenty_rows,
    edge_cases.generate_no_duplicates,
    edge_cases.generate_all_duplicates,
    link_tasks.generate_two_years,
    link_tasks.generate_many_to_one,
    link_tasks.generate_two_registers,
    source_systems.generate_village_grants,
    source_systems.generate_pupils,
    register_links.generate_alumni_gifts,
    register_links.generate_school_meals,
    registers.generate_voter_roll,
    registers.generate_authors,
    registers.generate_beneficiaries,
    registers.generate_dwellings,
    multi_source.generate_over_the_years,
    multi_source.generate_insured_firms,
]
# Table name -> generator.
VARIED: dict[str, Callable[[int], Tables]] = {
    **{generator.__name__.removeprefix("generate_"): generator for generator in _GENERATORS},
    **{
        f"sample_{name}": partial(getattr(datasets, name), 3000)
        for name in datasets.__all__
        if name != "ledgers"  # A mapping of several sources, which is no task.
    },
}
