"""Synthetic labelled tables of any size. The column `entity` holds the ground truth."""

from workbench.datasets.building_table import buildings
from workbench.datasets.organization_table import organizations
from workbench.datasets.person_table import people
from workbench.datasets.transaction_tables import donations, ledgers

__all__ = ["buildings", "donations", "ledgers", "organizations", "people"]
