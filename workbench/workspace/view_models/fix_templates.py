"""The rule text of the common fixes that the menus offer."""

import hashlib
import re
from typing import NamedTuple

from workbench.profiling.alerts.finding import quote_column, quote_rule_literal
from workbench.utils.errors import WorkbenchError


class FixTemplate(NamedTuple):
    """A menu entry. `text` may use {column}, {trimmed} and {argument}."""

    label: str
    text: str
    argument: str = ""  # What the user must supply: "text", "number" or "column".


# Each template is true of the rows to leave unchanged.
ROW_TEMPLATES = {
    "all": FixTemplate("All filled rows", "{trimmed} = ''"),
    "empty": FixTemplate("Empty rows", "{trimmed} <> ''"),
    "value": FixTemplate("With the value", "{trimmed} <> {argument}", "text"),
    "pattern": FixTemplate("With the pattern", "Patternize({trimmed}) <> {argument}", "text"),
    "other_pattern": FixTemplate(
        "With another pattern than",
        "{trimmed} = '' OR Patternize({trimmed}) = {argument}",
        "text",
    ),
    "digits": FixTemplate("With digits", r"NOT REGEXFIND('\d', {trimmed})"),
    "letters": FixTemplate("With letters", r"NOT REGEXFIND('\pL', {trimmed})"),
}
ACTION_TEMPLATES = {
    "clear": FixTemplate("Clear the cell", "{column} := NULL"),
    "replace": FixTemplate("Replace with", "{column} := {argument}", "text"),
    "swap": FixTemplate("Swap with", "Swap({column}, {argument})", "column"),
    "copy": FixTemplate("Copy from", "{column} := {argument}", "column"),
    "trim": FixTemplate("Remove extra spaces", r"{column} := REGEXREPLACE('\s+', {trimmed}, ' ')"),
    "upper": FixTemplate("Make upper case", "{column} := Upper({column})"),
    "lower": FixTemplate("Make lower case", "{column} := Lower({column})"),
    "digits": FixTemplate("Keep only digits", "{column} := OnlyDigits({column})"),
    "pad": FixTemplate(
        "Add zeros up to length",
        "{column} := IF(IsOnlyDigits({trimmed}) AND LENGTH({trimmed}) < {argument}, "
        "INTFORMAT({trimmed}, {argument}, 1), {column})",
        "number",
    ),
    "dmy": FixTemplate("Read dates day first", "{column} := IsoDate({column}, 'dmy')"),
    "mdy": FixTemplate("Read dates month first", "{column} := IsoDate({column}, 'mdy')"),
    "remove": FixTemplate("Remove the row", "SkipRecord()"),
}
MAX_PADDED_LENGTH = 18


class RowSelection(NamedTuple):
    """Rows by their cell in `column`. `kind` is a key of `ROW_TEMPLATES`, or "check".

    For "check", `argument` is the text of a named check, and the rows are those that fail it.
    """

    column: str
    kind: str = "all"
    argument: str = ""


def build_fix_texts(rows: RowSelection, action: str, argument: str = "") -> tuple[str, str]:
    """Return the check that `rows` fail, and the fix that applies `action` to them."""
    if ACTION_TEMPLATES[action].argument == "column" and argument == rows.column:
        raise WorkbenchError(f"Choose a column other than {rows.column!r}.")
    if rows.kind == "check":
        check = rows.argument
    else:
        condition = _fill_template(ROW_TEMPLATES[rows.kind], rows.column, rows.argument.strip())
        digest = hashlib.sha256(condition.encode()).hexdigest()[:4]  # Keeps the names distinct.
        stem = re.sub("[^A-Za-z0-9]+", "_", rows.column)[:30]
        check = f"{rows.kind}_{stem}_{digest}: {condition}"
    statement = _fill_template(ACTION_TEMPLATES[action], rows.column, argument)
    return check, f"{check.partition(':')[0]}: {statement}"


def _fill_template(template: FixTemplate, column: str, argument: str) -> str:
    if template.argument and not argument:
        raise WorkbenchError(f"“{template.label}” needs a {template.argument} beside it.")
    if template.argument == "number":
        if not (re.fullmatch("[0-9]{1,2}", argument) and int(argument) <= MAX_PADDED_LENGTH):
            raise WorkbenchError(f"The length must be a whole number up to {MAX_PADDED_LENGTH}.")
    else:
        argument = (quote_column if template.argument == "column" else quote_rule_literal)(argument)
    quoted = quote_column(column)
    trimmed = f"TRIM({quoted}, LEFT, RIGHT)"
    return template.text.format(column=quoted, trimmed=trimmed, argument=argument)
