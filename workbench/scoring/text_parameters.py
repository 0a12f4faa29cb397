"""The parameters of the text stage, as a model stores them."""

from typing import NamedTuple

from workbench.comparison.term_frequencies import FrequencyTable


class TextStage(NamedTuple):
    """The parameters of the pretrained second stage of deduplication."""

    prior_offset: float  # In bits. It is added to the Fellegi-Sunter weights.
    boundary: float  # In bits. It is subtracted from the log odds of the ensemble.
    frequencies: tuple[FrequencyTable, ...] | None  # Of words and of n-grams. None: count them.
