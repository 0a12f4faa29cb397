"""A bound on the rate of distinct entities at one point, for links between two tables.

EM cannot tell a renamed entity from two tenants of one site. The rows within each table can: if no
table lists two entities at one point, then two rows at one point, one from each, are a match.
"""

import numpy as np

from workbench.blocking.derived_keys import hash_grid_cells
from workbench.records.table import RecordTable
from workbench.scoring.priors import PairPopulation

SITE_CELL_SIZE_METERS = 300
MIN_LOCATED_FRACTION = 0.8
CELL_BOUNDARY_FACTOR = 2  # Allows for the pairs that a cell boundary separates.
PRIOR_COLOCATED_PAIR_COUNT = 1


def estimate_max_tenant_rate(records: RecordTable, population: PairPopulation) -> float:
    """Return the maximum pairs per row of the class `tenants`; infinity if there is no bound."""
    types = [field.comparison_type for field in records.schema.fields]
    if not population.is_link or "coordinates" not in types:
        return np.inf
    codes, points = records.columns[types.index("coordinates")]
    cells, rates = hash_grid_cells(points, SITE_CELL_SIZE_METERS), []
    for side in (population.left, population.right):
        located = side[codes[side] >= 0]
        if len(located) <= MIN_LOCATED_FRACTION * len(side):
            return np.inf
        sizes = np.unique(cells[codes[located]], return_counts=True)[1]
        pair_count = CELL_BOUNDARY_FACTOR * (sizes @ (sizes - 1)) / 2 + PRIOR_COLOCATED_PAIR_COUNT
        rates.append(pair_count / len(located) / population.sample_fraction)
    return float(np.max(rates))
