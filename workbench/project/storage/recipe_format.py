"""The schema of a recipe, and its TOML serialization."""

import re
import tomllib
from typing import Any

import tomli_w
from pydantic import BaseModel, Field

from workbench.utils.documents import OMITTED, Document, Pair, validate_document
from workbench.utils.errors import WorkbenchError

RECIPE_FORMAT_VERSION = 1
MAX_RECIPE_BYTES = 200_000_000
_HEADER_COMMENT = "# A workbench recipe. Replay it with: workbench run THIS_FILE -o result.xlsx\n\n"

type _RowReference = int | Pair[str, str]  # A row number, or a project's [source, source_id].
type _RowPairs = list[Pair[_RowReference, _RowReference]]
type _Label = str | int
_SHORT_ARRAY = re.compile(r"\[\n((?: +[-+.\de]+,\n){1,40}) *\]")


class ReadOptionsDocument(Document):
    """The keyword arguments with which a file was read."""

    sheet: _Label = OMITTED
    header: int | bool = OMITTED
    separator: str = OMITTED
    encoding: str = OMITTED
    table: str = OMITTED
    query: str = OMITTED
    parameters: list[str | int | float | bool] = OMITTED


class FixStepDocument(Document):
    """One preprocessing step."""

    checks: str = OMITTED
    fixes: str = OMITTED
    definitions: str = OMITTED
    mapping: dict[str, str] = OMITTED
    pad_postal_codes: bool = OMITTED
    column: str = OMITTED
    replacements: dict[str, str] = OMITTED


class GoldenRuleDocument(Document):
    """One survivorship rule."""

    columns: list[_Label]
    rule: str
    by: _Label = OMITTED
    order: list[str] = OMITTED
    decimal: str = OMITTED


class HouseholdsDocument(Document):
    """The options of household grouping. An empty string stands for None."""

    address: _Label = OMITTED
    date: _Label = OMITTED
    max_surnames: int = OMITTED


class _InputDocument(Document):
    path: str = Field(default=OMITTED, pattern=r"^[^\x00]*$")
    read_options: ReadOptionsDocument = Field(default=OMITTED, alias="read")
    fix_steps: list[FixStepDocument] = Field(default=OMITTED, alias="fixes")
    used_columns: list[_Label] = Field(default=OMITTED, alias="use")
    checksum: str = OMITTED
    source: str = OMITTED
    id_column: str = Field(default=OMITTED, alias="id")
    column_mapping: dict[str, _Label] = Field(default=OMITTED, alias="columns")
    translations: dict[str, dict[str, str]] = Field(default=OMITTED, alias="values")
    known_headers: dict[str, str] = Field(default=OMITTED, alias="headers")
    replace: bool = OMITTED
    skip_bad_ids: bool = OMITTED


class _StackingDocument(Document):
    """Present if the inputs are matched together, and not imported one by one as in a project."""

    checksum: str = OMITTED


class StageDocument(BaseModel, strict=True, extra="allow", defer_build=True):
    """A scorer or clusterer. The stage itself validates its parameters, the remaining keys."""

    name: str = OMITTED


class _MatchingDocument(Document):
    threshold: float = OMITTED
    fields: dict[str, str] = OMITTED
    ignore: list[str] = OMITTED
    exclude: list[str] = OMITTED
    comparisons: dict[str, str | float] = OMITTED
    directive: str | list[str] = OMITTED
    max_edit_distance: int = OMITTED
    scorer: str | StageDocument = OMITTED
    clusterer: str | StageDocument = OMITTED


class _DecisionsDocument(Document):
    same: _RowPairs = OMITTED
    different: _RowPairs = OMITTED
    unsure: _RowPairs = OMITTED
    held: _RowPairs = OMITTED
    always: list[_Label | list[_Label]] = OMITTED
    never: list[_Label | list[_Label]] = OMITTED
    one_per: _Label = OMITTED
    duplicate_free: list[str] = OMITTED


class _PinDocument(Document):
    row: _RowReference
    column: _Label
    value: str = OMITTED


class _GoldenDocument(Document):
    rules: list[GoldenRuleDocument] = OMITTED
    pins: list[_PinDocument] = OMITTED


class _RecipeDocument(Document):
    format_version: int = Field(alias="format")
    inputs: list[_InputDocument] = Field(default=OMITTED, alias="input")
    stacking: _StackingDocument = OMITTED
    matching: _MatchingDocument = OMITTED
    decisions: _DecisionsDocument = OMITTED
    golden: _GoldenDocument = OMITTED
    households: HouseholdsDocument = OMITTED
    row_checksums: dict[str, str] = OMITTED
    model: dict[str, Any] = OMITTED  # `Model.from_dict` validates it.


def format_recipe(document: dict[str, Any]) -> str:
    """Return `document` as TOML, with each short list of numbers on one line."""
    ordered = {
        name: document[name] for name in _RecipeDocument.get_stored_keys() if name in document
    }
    try:
        text = tomli_w.dumps(ordered, multiline_strings=True)
    except TypeError as error:
        raise WorkbenchError(f"A recipe holds only text and numbers: {error}.") from None
    compact = _SHORT_ARRAY.sub(lambda match: f"[{' '.join(match[1].split())[:-1]}]", text)
    for candidate in compact, text:  # Multi-line strings must survive the compaction.
        if tomllib.loads(candidate) == ordered:
            return _HEADER_COMMENT + candidate
    return _HEADER_COMMENT + tomli_w.dumps(ordered)


def parse_recipe(text: str) -> dict[str, Any]:
    """Parse and validate the TOML `text`. Raise `WorkbenchError` if it is invalid."""
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"it is not valid TOML ({error}).") from None
    if type(version := document.get("format")) is not int:
        raise WorkbenchError(
            f"it is not a recipe: its first setting should be format = {RECIPE_FORMAT_VERSION}."
        )
    if version != RECIPE_FORMAT_VERSION:
        raise WorkbenchError(
            f"it has format {version}, and this release reads format {RECIPE_FORMAT_VERSION}. "
            "Upgrade match-workbench."
        )
    validate_document(_RecipeDocument, document, "recipe")
    return document


def drop_empty_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return `settings` without the values that are None or empty."""
    return {name: value for name, value in settings.items() if value not in (None, [], {}, "")}
