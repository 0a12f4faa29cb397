"""The settings of a project. A log entry stores the settings that it changes."""

from collections.abc import Collection, Hashable
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, SkipValidation

from workbench.pipeline.config import MatchConfig
from workbench.project.storage.recipe_format import (
    FixStepDocument,
    GoldenRuleDocument,
    HouseholdsDocument,
    StageDocument,
)
from workbench.scoring.model import Model
from workbench.utils.documents import OMITTED, Document, check_against

type _StoredStage = str | Annotated[dict[str, Any], check_against(StageDocument)] | None


class SourceDocument(Document):
    """How a source is identified, mapped to the project's columns and fixed."""

    id_column: str | None = Field(alias="id")
    column_mapping: dict[str, str | None] = Field(alias="columns")
    fix_steps: list[FixStepDocument] = Field(alias="fixes")
    date_orders: dict[str, str] = OMITTED
    known_headers: dict[str, str] = Field(default=OMITTED, alias="headers")


class StandingRulesDocument(Document):
    """The columns of the standing rules."""

    always: list[str | list[str]] = OMITTED
    never: list[str | list[str]] = OMITTED
    one_per: str = OMITTED
    duplicate_free: list[str] = OMITTED  # Sources, not columns.


class ProjectConfig(Document):
    """The stored form of a project's `MatchConfig`, with its sources, rules and training state.

    The fields are flat because a log entry stores only the keys that it changes. All except `model`
    are JSON values.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    columns: list[str] = Field(default=[])
    sources: dict[str, Annotated[dict[str, Any], check_against(SourceDocument)]] = Field(default={})
    date_orders: dict[str, str] = Field(default={})
    # Per column, the lists of columns whose join fills its missing values, longest first.
    joins: dict[str, list[list[str]]] = Field(default={})
    fields: dict[str, str | None] | None = None
    directives: list[str] = Field(default=[], alias="directive")  # Empty: adaptive blocking.
    max_edit_distance: int = MatchConfig.max_edit_distance
    scorer: _StoredStage = None  # None: the trained scorer.
    clusterer: _StoredStage = None
    ignore: list[str] = Field(default=[])
    exclude: list[str] = Field(default=[])
    comparisons: dict[str, str | float] = Field(default={})
    model: SkipValidation[Model | None] = None  # `apply_changes` validates the stored form.
    is_model_user_supplied: bool = Field(default=False, alias="model_is_chosen")
    training_row_count: int = Field(default=0, alias="trained_on")
    rows_added_since_training: int = Field(default=0, alias="added_since_training")
    threshold: float | None = None  # None: the scorer's default.
    standing_rules: Annotated[dict[str, Any], check_against(StandingRulesDocument)] = Field(
        default={}, alias="rules"
    )
    golden_rules: list[Annotated[dict[str, Any], check_against(GoldenRuleDocument)]] = Field(
        default=[]
    )
    households: Annotated[dict[str, Any], check_against(HouseholdsDocument)] | None = None
    reverted_versions: list[int] = Field(default=[], alias="reverted")
    # The only source's imports are stored, but its records are not yet created or matched.
    is_deferred: bool = Field(default=False, alias="deferred")

    @property
    def roles(self) -> dict[Hashable, str]:
        """The role of each column that the model compares."""
        return self.model.roles if self.model else {}

    @property
    def blocking_settings(self) -> tuple[Any, ...]:
        """The settings that links depend on, besides the model."""
        return self.directives, self.max_edit_distance, self.scorer is None, self.joins

    @property
    def schema_settings(self) -> tuple[Any, ...]:
        """The settings that a trained model depends on."""
        return self.fields, self.ignore, self.exclude, self.comparisons

    @property
    def clustering_settings(self) -> tuple[Any, ...]:
        """The settings that turn links into entities."""
        return self.threshold, self.scorer, self.clusterer, self.standing_rules

    @property
    def matched_columns(self) -> list[str]:
        """`columns`, followed by the model's columns that only a removed source had."""
        return list(dict.fromkeys([*self.columns, *map(str, self.roles)]))

    @property
    def redundant_columns(self) -> list[str]:
        """The parts of the joined columns, unless the user has chosen to compare them."""
        stated = {*(self.fields or ()), *self.comparisons}
        return [
            part
            for whole, alternatives in self.joins.items()
            if whole in self.columns and whole not in self.exclude
            for parts in alternatives
            for part in parts
            if part in self.columns and part not in stated
        ]

    def to_match_config(self, columns: Collection[str] | None = None) -> MatchConfig:
        """Return the `MatchConfig`, without decisions, for a table of `columns` (default: all).

        `fields` and `exclude` may name columns that only a removed source had. Those are
        omitted.
        """
        columns = self.columns if columns is None else columns
        fields = {name: role for name, role in (self.fields or {}).items() if name in columns}
        comparisons = {name: value for name, value in self.comparisons.items() if name in columns}
        return MatchConfig(
            fields=fields or None,
            directive=self.directives or None,
            max_edit_distance=self.max_edit_distance,
            model=self.model,
            scorer=self.scorer,
            clusterer=self.clusterer,
            ignore=self.ignore,
            comparisons=None if self.scorer else comparisons,
            exclude=[name for name in self.exclude if name in columns],
        )

    def differs_from(self, other: ProjectConfig) -> bool:
        """Return whether any setting differs. `==` also compares which fields were assigned."""
        return vars(self) != vars(other)

    def serialize_changes(self, previous: ProjectConfig) -> dict[str, Any]:
        """Return the settings that differ from `previous`, as JSON values under the stored keys."""
        changes = {
            key: getattr(self, name)
            for key, name in self.get_stored_keys().items()
            if getattr(self, name) != getattr(previous, name)
        }
        if changes.get("model"):
            changes["model"] = changes["model"].to_dict(frequencies=True)
        return changes

    def apply_changes(self, changes: dict[str, Any]) -> Self:
        """Return a copy with `changes`, a validated result of `serialize_changes`."""
        field_names = self.get_stored_keys()
        update = {field_names[key]: value for key, value in changes.items()}
        if update.get("model") is not None:
            update["model"] = Model.from_dict(update["model"])
        return self.model_copy(update=update)
