"""The stored format of a model's learned correction."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from workbench.scoring.correction import MAX_EXAMPLES, Correction, FeatureScaler, TrainingExamples
from workbench.utils.documents import Document

type _Number = Annotated[float, Field(ge=-1e6, le=1e6)]
_UNDEFINED_FEATURE = -99.0  # JSON has no NaN.


class ExampleDocument(Document):
    """An answered pair, and the coefficient of its radial term."""

    key: str = Field(pattern="^[0-9a-f]{16}$")
    is_match: bool = Field(alias="same")
    pair_weight: _Number
    merge_weight: _Number
    coefficient: _Number
    features: list[_Number]


class CorrectionDocument(Document):
    """The fields of `Correction`."""

    means: list[_Number]
    factors: list[_Number]
    intercept: _Number
    slope: _Number
    linear_coefficients: list[_Number] = Field(alias="linear")
    weight_range: list[_Number] = Field(alias="range", min_length=2, max_length=2)
    examples: list[ExampleDocument] = Field(min_length=1, max_length=MAX_EXAMPLES)

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        rows = [self.factors, self.linear_coefficients, *(item.features for item in self.examples)]
        if any(len(row) != len(self.means) for row in rows):
            raise ValueError(f"needs {len(self.means)} items in each list of features")
        return self

    @classmethod
    def from_correction(cls, correction: Correction) -> Self:
        examples = correction.examples
        features = np.nan_to_num(examples.features, nan=_UNDEFINED_FEATURE)
        return cls.model_construct(
            means=correction.scaler.means.tolist(),
            factors=correction.scaler.factors.tolist(),
            intercept=correction.intercept,
            slope=correction.slope,
            linear_coefficients=correction.linear_coefficients.tolist(),
            weight_range=list(correction.weight_range),
            examples=[
                ExampleDocument.model_construct(
                    key=f"{examples.keys[index]:016x}",
                    is_match=bool(examples.is_match[index]),
                    pair_weight=float(examples.pair_weights[index]),
                    merge_weight=float(examples.merge_weights[index]),
                    coefficient=float(correction.radial_coefficients[index]),
                    features=features[index].tolist(),
                )
                for index in range(len(features))
            ],
        )

    def to_correction(self) -> Correction:
        features = np.array([item.features for item in self.examples], np.float32)
        return Correction(
            TrainingExamples(
                np.array([int(item.key, 16) for item in self.examples], np.uint64),
                np.where(features == _UNDEFINED_FEATURE, np.float32(np.nan), features),
                np.array([item.pair_weight for item in self.examples], np.float32),
                np.array([item.merge_weight for item in self.examples], np.float32),
                np.array([item.is_match for item in self.examples], bool),
            ),
            FeatureScaler(np.array(self.means), np.array(self.factors)),
            self.intercept,
            self.slope,
            np.array(self.linear_coefficients),
            np.array([item.coefficient for item in self.examples]),
            (self.weight_range[0], self.weight_range[1]),
        )
