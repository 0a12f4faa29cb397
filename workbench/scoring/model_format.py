"""The stored format of a trained model, as `Model.to_dict`, recipes and projects write it."""

from base64 import b64decode, b64encode
from collections.abc import Collection, Hashable, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, field_validator, model_validator

from workbench.comparison.custom_notation import parse_comparison, serialize_comparison
from workbench.comparison.term_frequencies import FieldFrequencies, FrequencyTable
from workbench.kernels.comparison.record_arrays import DIFFERENT, LEVEL_COUNT
from workbench.records.comparison_types import COMPARISON_SPECS
from workbench.records.fields import MAX_COMPARISON_FIELDS, ComparisonField, FieldSource
from workbench.records.options import ComparisonOptions
from workbench.records.table import TableSchema
from workbench.schema.exclusions import ExcludedColumn, ExclusionReason
from workbench.schema.roles import ROLES
from workbench.scoring.correction import count_features
from workbench.scoring.correction_format import CorrectionDocument
from workbench.scoring.latent_classes import LATENT_CLASSES
from workbench.scoring.text_parameters import TextStage
from workbench.utils.documents import Document, validate_document
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

MODEL_FORMAT_VERSION = 1
# The stored key of each comparison level, by level number.
_LEVEL_KEYS = (
    "missing equal variant typo lookalike near swapped part hint most many some few clash different"
).split()
_FREQUENCY_DTYPE = np.dtype([("hash", "<u8"), ("count", "<u4")])


def _restrict_to(choices: Collection[str]) -> AfterValidator:
    def check_choice(value: str) -> str:
        if value not in choices:
            suggestion = format_suggestion(value, choices).removesuffix(".")
            raise ValueError(f"has the unknown value {value!r} ({suggestion})")
        return value

    return AfterValidator(check_choice)


def _list_levels(field: ComparisonField) -> tuple[int, ...]:
    return (*field.spec.levels, DIFFERENT)


type _Count = Annotated[int, Field(ge=0, lt=2**53)]
type _Role = Annotated[str, _restrict_to(ROLES)]
type _TwoItems[Item] = Annotated[list[Item], Field(min_length=2, max_length=2)]


class FrequencyDocument(Document):
    """A frequency table. `packed_counts` is the Base64 text of its (hash, count) entries."""

    total_count: _Count = Field(alias="total")
    packed_counts: str = Field(alias="counts")

    @field_validator("packed_counts")
    @classmethod
    def _check_encoding(cls, text: str) -> str:
        try:
            np.frombuffer(b64decode(text), _FREQUENCY_DTYPE)
        except ValueError as error:
            raise ValueError(f"cannot be decoded ({error})") from None
        return text

    @classmethod
    def from_table(cls, table: FrequencyTable) -> Self:
        packed = np.rec.fromarrays(table.frequent_entries, dtype=_FREQUENCY_DTYPE).tobytes()
        return cls.model_construct(
            total_count=table.total_count, packed_counts=b64encode(packed).decode()
        )

    def to_table(self) -> FrequencyTable:
        entries = np.frombuffer(b64decode(self.packed_counts), _FREQUENCY_DTYPE)
        counts = entries["count"].astype(np.int64)
        return FrequencyTable(entries["hash"].copy(), counts, self.total_count)


class FieldDocument(Document):
    """A comparison field. `levels` maps each level's key to its [m, u] probabilities."""

    columns: list[Hashable] = Field(min_length=1)
    role: _Role
    part: str
    comparison_type: Annotated[str, _restrict_to(COMPARISON_SPECS)] = Field(alias="kind")
    order: (
        Literal["dmy", "mdy", "given_first", "surname_first", "decimal_point", "decimal_comma"]
        | None
    ) = None
    levels: dict[str, _TwoItems[Annotated[float, Field(ge=1e-12, le=1)]]]
    frequencies: _TwoItems[FrequencyDocument] | None = None
    embeds_values: bool = Field(False, alias="embeds")
    comparison: str | None = None

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        for level in _list_levels(self.to_field()):
            if _LEVEL_KEYS[level] not in self.levels:
                raise ValueError(f"lacks the level {_LEVEL_KEYS[level]!r}")
        return self

    @classmethod
    def from_field(
        cls,
        field: ComparisonField,
        probabilities: np.ndarray,
        frequencies: Sequence[FrequencyTable],
    ) -> Self:
        """Describe `field`. `probabilities` has a row of (m, u) for each level number."""
        levels, comparison = _list_levels(field), field.source.comparison
        return cls.model_construct(
            columns=list(field.source.columns),
            role=field.source.role,
            part=field.part,
            comparison_type=field.comparison_type,
            order=field.source.order or None,
            embeds_values=field.embeds_values,
            comparison=serialize_comparison(comparison, field.name) if comparison else None,
            levels={_LEVEL_KEYS[level]: probabilities[level].tolist() for level in levels},
            frequencies=[FrequencyDocument.from_table(table) for table in frequencies] or None,
        )

    def to_field(self) -> ComparisonField:
        comparison = None if self.comparison is None else parse_comparison(self.comparison)
        source = FieldSource(self.role, tuple(self.columns), self.order, comparison)
        return ComparisonField(source, self.part, self.comparison_type, self.embeds_values)


class RoleDocument(Document):
    """The role of one column."""

    column: Hashable
    role: _Role


class ExcludedColumnDocument(Document):
    """A column that is not compared."""

    column: str
    role: _Role | None = None
    reason: Annotated[str, _restrict_to([reason.value for reason in ExclusionReason])]


class LatentClassDocument(Document):
    """A latent class, with its prior and the probability that it shares each field."""

    name: Annotated[str, _restrict_to(LATENT_CLASSES)]
    prior: float = Field(ge=1e-30, le=1)
    share_probabilities: list[Annotated[float, Field(ge=0, le=1)]] = Field(alias="shared")


class OptionsDocument(Document):
    """The fields of `ComparisonOptions`."""

    uses_name_rules: bool = Field(default=False, alias="name_rules")
    transliterated_columns: list[Hashable] = Field(default=[], alias="transliterated")
    spelling_counts: list[_TwoItems[_Count]] = Field(default=[], alias="spellings")

    @classmethod
    def from_options(cls, options: ComparisonOptions) -> Self:
        return cls.model_construct(
            uses_name_rules=options.uses_name_rules,
            transliterated_columns=list(options.transliterated_columns),
            spelling_counts=list(map(list, options.spelling_counts)),
        )

    def to_options(self) -> ComparisonOptions:
        counts = tuple((key, count) for key, count in self.spelling_counts)
        return ComparisonOptions(self.uses_name_rules, tuple(self.transliterated_columns), counts)


class TextStageDocument(Document):
    """The fields of `TextStage`. `version` identifies the ensemble and its features."""

    version: Literal[1]
    prior_offset: float = Field(ge=0, le=60, alias="offset")
    boundary: float = Field(ge=-60, le=60)
    frequencies: _TwoItems[FrequencyDocument] | None = None

    @classmethod
    def from_stage(cls, stage: TextStage, with_frequencies: bool) -> Self:
        tables = stage.frequencies if with_frequencies else None
        return cls.model_construct(
            version=1,
            prior_offset=stage.prior_offset,
            boundary=stage.boundary,
            frequencies=tables and [FrequencyDocument.from_table(table) for table in tables],
        )

    def to_stage(self) -> TextStage:
        tables = tuple(document.to_table() for document in self.frequencies or ())
        return TextStage(self.prior_offset, self.boundary, tables or None)


class ModelDocument(Document):
    """A complete model."""

    version: int
    row_count: _Count = Field(alias="rows")
    is_trained: bool = Field(alias="trained")
    allows_rescoring: bool = Field(False, alias="rescore")
    text_stage: TextStageDocument | None = Field(None, alias="text")
    roles: list[RoleDocument]
    excluded_columns: list[ExcludedColumnDocument] = Field(default=[], alias="excluded")
    ignored_values: list[Any] = Field(alias="ignore")
    options: OptionsDocument = OptionsDocument()
    latent_classes: list[LatentClassDocument] = Field(alias="relations")
    fields: list[FieldDocument] = Field(max_length=MAX_COMPARISON_FIELDS)
    correction: CorrectionDocument | None = Field(None, alias="learned")

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        columns = {entry.column for entry in self.roles}
        for column in (column for field in self.fields for column in field.columns):
            if column not in columns:
                raise ValueError(f"has a field on the column {column!r}, which 'roles' lacks")
        names = [latent_class.name for latent_class in self.latent_classes]
        if names[:1] != ["same"] or "strangers" not in names:
            raise ValueError(f"needs 'same' first and 'strangers' in 'relations', but has {names}")
        for latent_class in self.latent_classes:
            if len(latent_class.share_probabilities) != len(self.fields):
                raise ValueError(
                    f"needs {len(self.fields)} items in 'shared' of {latent_class.name!r}"
                )
        feature_count = count_features(len(self.fields))
        if self.correction and len(self.correction.means) != feature_count:
            raise ValueError(f"needs {feature_count} items in 'means' of 'learned'")
        return self

    def build_schema(self) -> TableSchema:
        return TableSchema(
            {entry.column: entry.role for entry in self.roles},
            tuple(field.to_field() for field in self.fields),
            tuple(map(str, self.ignored_values)),
            tuple(
                ExcludedColumn(entry.column, entry.role, ExclusionReason(entry.reason))
                for entry in self.excluded_columns
            ),
            options=self.options.to_options(),
        )

    def build_level_probabilities(self) -> np.ndarray:
        """Return the m and u probabilities, with shape (fields, LEVEL_COUNT, 2)."""
        probabilities = np.zeros((len(self.fields), LEVEL_COUNT, 2))
        for index, field in enumerate(self.fields):
            for level in _list_levels(field.to_field()):
                probabilities[index, level] = field.levels[_LEVEL_KEYS[level]]
        return probabilities

    def build_frequencies(self) -> tuple[FieldFrequencies, ...] | None:
        """Return the term frequencies of the fields, or None unless all fields store them."""
        frequencies = tuple(
            FieldFrequencies(*(document.to_table() for document in field.frequencies))
            for field in self.fields
            if field.frequencies
        )
        return frequencies if len(frequencies) == len(self.fields) else None


def parse_model_document(stored: Any) -> ModelDocument:
    """Validate `stored`. Raise `WorkbenchError` if it is damaged or has another format version."""
    if isinstance(stored, dict) and stored.get("version") not in (None, MODEL_FORMAT_VERSION):
        raise WorkbenchError(
            f"The model has format {stored['version']!r}; this release reads format "
            f"{MODEL_FORMAT_VERSION}."
        )
    try:
        return validate_document(ModelDocument, stored, "model")
    except WorkbenchError as error:
        raise WorkbenchError(f"The model is damaged: {error} Train it again.") from None
