"""A trained model: the table schema, the match weights and the term frequencies."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.comparison.term_frequencies import FieldFrequencies
from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.comparison.likelihoods import ModelParameters
from workbench.records.comparison_types import LOCALITY_TYPES
from workbench.records.fields import ComparisonField
from workbench.records.table import TableSchema
from workbench.schema.roles import ColumnRoles
from workbench.scoring.correction import Correction
from workbench.scoring.latent_classes import LATENT_CLASSES
from workbench.scoring.text_parameters import TextStage
from workbench.utils.formatting import format_count

# The partial agreement levels that get a term frequency adjustment, as EQUAL does.
_FREQUENCY_ADJUSTED_LEVELS = {
    r.METHOD_NAME: [r.VARIANT, r.TYPO, r.LOOKALIKE, r.NEAR, r.SWAPPED, r.PART],
    r.METHOD_ADDRESS: [r.VARIANT, r.TYPO, r.PART],
    r.METHOD_TOKENS: [r.VARIANT, r.TYPO, r.NEAR],
    r.METHOD_CALLBACK: list(r.THRESHOLD_LEVELS),
}


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """With a model, the score of two rows depends on those rows alone."""

    schema: TableSchema
    row_count: int  # Of the table that the model was built from.
    m_probabilities: np.ndarray  # (fields, LEVELS): each level's probability
    u_probabilities: np.ndarray
    latent_classes: tuple[str, ...]
    priors: np.ndarray  # The probability of each latent class for a random pair of rows.
    share_probabilities: np.ndarray  # (latent classes, fields)
    frequencies: tuple[FieldFrequencies, ...] | None  # None: count them in the input table.
    is_trained: bool = False
    allows_rescoring: bool = False  # Whether `link` may add its pretrained second stage.
    text_stage: TextStage | None = None
    correction: Correction | None = None  # Learned from answers.

    @property
    def roles(self) -> ColumnRoles:
        """The role of each column that is used."""
        return dict(self.schema.roles)

    @property
    def fields(self) -> tuple[ComparisonField, ...]:
        return self.schema.fields

    @property
    def weights(self) -> pd.DataFrame:
        """For each field and level, the evidence in bits for a value of ordinary frequency."""
        rows = [
            (
                field.name,
                field.spec.describe_level(level),
                m[level],
                u[level],
            )
            for field, m, u in zip(
                self.fields, self.m_probabilities, self.u_probabilities, strict=True
            )
            for level in (*field.spec.levels, r.DIFFERENT)
        ]
        table = pd.DataFrame(rows, columns=["field", "agreement", "among_matches", "by_chance"])
        return table.assign(bits=np.log2(table.among_matches / table.by_chance))

    def get_correlation_group_indices(self) -> np.ndarray:
        """Return, for each field, the index of the first field in its correlation group."""
        groups = [field.spec.correlation_group or index for index, field in enumerate(self.fields)]
        return np.array([groups.index(group) for group in groups], np.int64)

    def to_kernel_parameters(self) -> ModelParameters:
        """Convert the model to the `ModelParameters` that the kernels take."""
        u_probabilities = np.maximum(self.u_probabilities, 1e-12)
        bayes_factors, reference_frequencies, related_factors = (
            self.m_probabilities / u_probabilities,
            *np.zeros((2, *u_probabilities.shape)),
        )
        for index, field in enumerate(self.fields):
            spec = field.spec
            reference_frequencies[index, _FREQUENCY_ADJUSTED_LEVELS.get(spec.method, [])] = (
                u_probabilities[index, r.EQUAL]
            )
            related_factors[index, list(spec.related_level_probabilities)] = list(
                spec.related_level_probabilities.values()
            )
        related_factors = (
            related_factors / u_probabilities + 1 - related_factors.sum(axis=1, keepdims=True)
        )
        bayes_factors[:, r.EQUAL] = self.m_probabilities[:, r.EQUAL]
        bayes_factors[:, r.MISSING] = related_factors[:, r.MISSING] = 1
        latent_classes = [LATENT_CLASSES[name] for name in self.latent_classes]
        types = [field.comparison_type for field in self.fields]
        return ModelParameters(
            bayes_factors,
            reference_frequencies,
            related_factors,
            self.get_correlation_group_indices(),
            np.array(self.share_probabilities, order="C"),
            np.array(
                [latent_class.related_probability for latent_class in latent_classes], np.float64
            ),
            np.array(self.priors),
            sum(latent_class.is_match for latent_class in latent_classes),
            np.flatnonzero([name == "coordinates" for name in types]),
            np.flatnonzero([name in ("address", *LOCALITY_TYPES) for name in types]),
        )

    def to_dict(self, *, frequencies: bool = False) -> dict[str, Any]:
        """Serialize the model.

        Parameters
        ----------
        frequencies : bool
            Whether to include the term frequencies. Without them, they are counted again on use.

        Returns
        -------
        dict
            Plain values for JSON or TOML, which `from_dict` reads.
        """
        from workbench.scoring import model_format  # It imports pydantic, which is slow.
        from workbench.scoring.correction_format import CorrectionDocument

        probabilities = np.stack([self.m_probabilities, self.u_probabilities], axis=-1)
        tables = self.frequencies if frequencies and self.frequencies else [()] * len(self.fields)
        document = model_format.ModelDocument.model_construct(
            version=model_format.MODEL_FORMAT_VERSION,
            row_count=self.row_count,
            is_trained=self.is_trained,
            allows_rescoring=self.allows_rescoring,
            text_stage=self.text_stage
            and model_format.TextStageDocument.from_stage(self.text_stage, frequencies),
            roles=[
                model_format.RoleDocument.model_construct(column=column, role=role)
                for column, role in self.roles.items()
            ],
            excluded_columns=[
                model_format.ExcludedColumnDocument.model_construct(
                    column=column, role=role, reason=reason.value
                )
                for column, role, reason in self.schema.excluded_columns
            ],
            ignored_values=list(self.schema.ignored_values),
            options=model_format.OptionsDocument.from_options(self.schema.options),
            latent_classes=[
                model_format.LatentClassDocument.model_construct(
                    name=name, prior=prior.item(), share_probabilities=shares.tolist()
                )
                for name, prior, shares in zip(
                    self.latent_classes, self.priors, self.share_probabilities, strict=True
                )
            ],
            correction=self.correction and CorrectionDocument.from_correction(self.correction),
            fields=[
                model_format.FieldDocument.from_field(*arguments)
                for arguments in zip(self.fields, probabilities, tables, strict=True)
            ],
        )
        return document.model_dump(by_alias=True, exclude_defaults=True)

    @staticmethod
    def from_dict(stored: Any) -> Model:
        """Deserialize a model.

        Parameters
        ----------
        stored : dict
            The result of `to_dict`. An invalid value raises `WorkbenchError`.

        Returns
        -------
        Model
        """
        from workbench.scoring.model_format import parse_model_document

        document = parse_model_document(stored)
        probabilities, classes = document.build_level_probabilities(), document.latent_classes
        return Model(
            document.build_schema(),
            document.row_count,
            probabilities[..., 0],
            probabilities[..., 1],
            tuple(latent_class.name for latent_class in classes),
            np.array([latent_class.prior for latent_class in classes]),
            np.array([latent_class.share_probabilities for latent_class in classes]),
            document.build_frequencies(),
            document.is_trained,
            document.allows_rescoring,
            text_stage=document.text_stage.to_stage() if document.text_stage else None,
            correction=document.correction.to_correction() if document.correction else None,
        )

    def __repr__(self) -> str:
        origin = (
            f"trained on {self.row_count:,} rows" if self.is_trained else "with default weights"
        )
        if self.correction:
            origin += f" and {format_count(len(self.correction.examples.keys), 'answer')}"
        return f"<Model {origin}: {', '.join(field.name for field in self.fields)}>"

    def _repr_html_(self) -> str:
        return self.weights.to_html(index=False, float_format="{:.3g}".format)
