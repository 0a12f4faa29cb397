"""A table with a row per input column and a dropdown for its role."""

from collections.abc import Callable, Hashable, Mapping

import pandas as pd

from workbench.widgets.components import cells
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.workspace.roles import ID_ROLE, TRUTH_ROLE, find_column_with_role

MATCH_ROLE_LABELS = {
    "person": "Person's name",
    "given_name": "Given name",
    "middle_name": "Middle name",
    "surname": "Surname",
    "suffix": "Name suffix",
    "gender": "Gender",
    "organization": "Organisation",
    "address": "Street address",
    "house_number": "House number",
    "street_type": "Street type or direction",
    "unit": "Flat or unit",
    "place": "City or region",
    "postcode": "Postcode",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "coordinates": "Latitude and longitude",
    "phone": "Phone",
    "email": "Email",
    "website": "Website",
    "date": "Date",
    "day": "Day",
    "month": "Month",
    "year": "Year",
    "identifier": "Identifier",
    "number": "Number",
    "measure": "Amount, duration or size",
    "category": "Category",
    "text": "Other text",
}
ROLE_LABELS = {
    "": "Not used",
    **MATCH_ROLE_LABELS,
    ID_ROLE: "Record id",
    TRUTH_ROLE: "Known answer",
}


class RoleTable(PagedTable):
    """`roles` maps each used column to its role. Every selection calls `on_change()`."""

    def __init__(self, panel: Panel, on_change: Callable[[], object]) -> None:
        super().__init__(panel, "Columns", page_size=12, sortable=False, on_menu=self.assign_role)
        self.roles: dict[Hashable, str] = {}
        self._on_change = on_change
        self.add_class("wb-roles")

    def show_roles(self, table: pd.DataFrame, roles: Mapping[Hashable, str]) -> None:
        self._table = table
        self.roles = {column: roles[column] for column in table.columns if column in roles}
        column_names = pd.DataFrame({"Column": list(table.columns)})
        self.show(column_names, self._describe_columns)

    def assign_role(self, position: int, role: str) -> None:
        """Assign `role` to the column at `position`. An empty string removes its role."""
        displaced = (
            {find_column_with_role(role, self.roles): ""} if role in (ID_ROLE, TRUTH_ROLE) else {}
        )
        roles = {**self.roles, **displaced, self._table.columns[position]: role}
        self.roles = {column: roles[column] for column in self._table.columns if roles.get(column)}
        self.show(self.frame, self._describe_columns, keep_page=True)
        self._on_change()

    def _describe_columns(self, rows: pd.DataFrame) -> pd.DataFrame:
        rendered_rows = []
        for position, name in rows["Column"].items():
            values = self._table.iloc[:, position]
            is_filled = values.notna()
            filled_fraction = is_filled.mean() if len(values) else 0.0
            filled_indices = is_filled.to_numpy().nonzero()[0]
            sample = values.iloc[filled_indices[:: len(filled_indices) // 50 + 1]]
            examples = list(dict.fromkeys(map(cells.format_cell_text, sample)))[:3]
            percent = (
                "<1%" if 0 < filled_fraction < 0.01 else f"{int(filled_fraction * 100 + 1e-9)}%"
            )
            menu = cells.render_dropdown(self.roles.get(name, ""), ROLE_LABELS, f"Role of {name}")
            blanks = [None] * (3 - len(examples))
            rendered_rows.append(
                [name, menu, cells.render_meter(filled_fraction, percent), *examples, *blanks]
            )
        return pd.DataFrame(
            rendered_rows, columns=["Column", "Match as", "Filled", "Examples", "", " "]
        )
