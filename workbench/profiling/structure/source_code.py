"""A layout as source text: ECL record definitions, and pandas code that converts a table."""

import re
from collections.abc import Iterable, Sequence

from workbench.profiling.structure.type_tree import StructureField

_TO_NUMBERS_SOURCE = '''\
def to_numbers(column, dtype):
    """Convert `column` to `dtype`. Blanks become NA; a lossy conversion raises ValueError."""

    def parse_number(value):
        text = "" if pd.isna(value) else str(value).strip()
        if not text:
            return None
        try:
            parsed = float(text) if dtype.startswith("Float") else int(Decimal(text))
            converted = np.dtype(dtype.lower()).type(parsed)
            has_leading_zero = text.isdigit() and text != "0" and text.startswith("0")
            if not has_leading_zero and Decimal(str(converted)) == Decimal(text):
                return converted
        except (ArithmeticError, ValueError):
            pass
        raise ValueError(f"Column {column.name!r} holds {text!r}, which {dtype} cannot keep.")

    numbers = [parse_number(value) for value in column.array]
    return pd.Series(pd.array(numbers, dtype), column.index)
'''


def render_pandas_source(structure_fields: Sequence[StructureField]) -> str:
    """Return a module whose `convert(table)` applies the types. Only nesting needs workbench."""
    imports = "from decimal import Decimal\n\nimport numpy as np\nimport pandas as pd\n"
    if any(structure_field.children for structure_field in structure_fields):
        imports += "\nimport workbench as wb\n"
    steps = [
        f"    table[{structure_field.key!r}] = {step}\n"
        for structure_field in structure_fields
        if (step := _render_conversion(structure_field))
    ]
    body = f"def convert(table):\n    table = table.copy()\n{''.join(steps)}    return table\n"
    return "\n\n".join([imports, _TO_NUMBERS_SOURCE, body])


def _render_conversion(structure_field: StructureField) -> str:
    column = f"table[{structure_field.key!r}]"
    if structure_field.children:
        return f"wb.best_structure({column}).convert({column})[{structure_field.key!r}]"
    if structure_field.is_numeric:
        return f"to_numbers({column}, {structure_field.best_type.dtype!r})"
    if structure_field.best_type.dtype == "category":
        return f"{column}.astype('string').astype('category')"
    return f"{column}.astype('string')" if structure_field.best_type.dtype == "string" else ""


def render_ecl_lines(structure_fields: Sequence[StructureField], transform: bool) -> list[str]:
    """Return `NewLayout`, preceded by its nested layouts, and with `transform` the TRANSFORMs."""
    records: dict[str, Sequence[StructureField]] = {}
    layout_names: dict[int, str] = {}

    def declare_record(fields: Sequence[StructureField], name: str) -> None:
        for field in fields:
            if field.children:
                reserved = [*layout_names.values(), "Layout"]
                identifiers = _to_ecl_identifiers([*reserved, f"Layout_{field.name}"])
                layout_names[id(field)] = identifiers[-1]
                declare_record(_unwrap_record(field).children, layout_names[id(field)])
        records[name] = fields

    declare_record(structure_fields, "Layout")
    prefixes = ["New", "Old"] if transform else ["New"]
    lines = [
        line
        for prefix in prefixes
        for record_name, record_fields in records.items()
        for line in _render_layout(prefix, record_name, record_fields, layout_names)
    ]
    if transform:
        lines += [
            line
            for name, fields in records.items()
            for line in _render_transform(name, fields, layout_names)
        ]
    return lines


def _render_layout(
    prefix: str, name: str, fields: Sequence[StructureField], layout_names: dict[int, str]
) -> list[str]:
    lines = [f"{prefix}{name} := RECORD"]
    for field, identifier in _pair_with_identifiers(fields):
        ecl_type = (field.best_type.ecl if prefix == "New" else field.source_ecl_type).upper()
        if field.children:
            ecl_type = prefix + layout_names[id(field)]
        lines.append(
            f"    {f'DATASET({ecl_type})' if field.shape == 'table' else ecl_type} {identifier};"
        )
    return [*lines, "END;"]


def _render_transform(
    name: str, fields: Sequence[StructureField], layout_names: dict[int, str]
) -> list[str]:
    lines = [f"New{name} Make_New{name}(Old{name} r) := TRANSFORM"]
    for field, identifier in _pair_with_identifiers(fields):
        if field.shape == "table":
            transform = f"Make_New{layout_names[id(field)]}(LEFT)"
            lines.append(f"    SELF.{identifier} := PROJECT(r.{identifier}, {transform});")
        elif field.shape == "record":
            lines.append(
                f"    SELF.{identifier} := ROW(Make_New{layout_names[id(field)]}(r.{identifier}));"
            )
        elif field.source_ecl_type == "string" and field.is_numeric:  # The only cast needed.
            lines.append(f"    SELF.{identifier} := ({field.best_type.ecl.upper()})r.{identifier};")
    return [*lines, "    SELF := r;", "END;"]


def _unwrap_record(structure_field: StructureField) -> StructureField:
    return (
        _unwrap_record(structure_field.children[0])
        if structure_field.shape == "table"
        else structure_field
    )


def _pair_with_identifiers(
    fields: Sequence[StructureField],
) -> Iterable[tuple[StructureField, str]]:
    return zip(fields, _to_ecl_identifiers(str(field.key) for field in fields), strict=True)


def _to_ecl_identifiers(names: Iterable[str]) -> list[str]:
    """Convert `names` to ASCII identifiers that are unique regardless of case."""
    identifiers: dict[str, str] = {}
    for name in names:
        base_name = re.sub(
            r"^(?![A-Za-z])", "f_", re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        )
        identifier, suffix = base_name, 1
        while identifier.lower() in identifiers:
            suffix += 1
            identifier = f"{base_name}_{suffix}"
        identifiers[identifier.lower()] = identifier
    return list(identifiers.values())
