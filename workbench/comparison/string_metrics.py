"""rapidfuzz's string metrics, selected by name or object and scaled to [0, 1]."""

from collections.abc import Callable, Collection, Hashable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.validation import find_column

_METRICS = {
    "levenshtein": "Levenshtein",
    "damerau_levenshtein": "DamerauLevenshtein",
    "osa": "OSA",
    "indel": "Indel",
    "lcs_seq": "LCSseq",
    "hamming": "Hamming",
    "jaro": "Jaro",
    "jaro_winkler": "JaroWinkler",
    "prefix": "Prefix",
    "postfix": "Postfix",
}
_FORMS = ["distance", "similarity", "normalized_distance", "normalized_similarity"]


class StringMetric(NamedTuple):
    """A symmetric scorer of two strings, which returns `max_score` for equal strings."""

    name: str
    scorer: Callable[..., float]
    max_score: float

    def compute_pairwise(self, a: list[str], b: list[str]) -> np.ndarray:
        """Return the similarity of each `a[i]` and `b[i]`."""
        from rapidfuzz import process

        return process.cpdist(a, b, scorer=self.scorer, dtype=np.float64) / self.max_score

    def find_similar_pairs(
        self, a: list[str], b: list[str], min_similarity: float
    ) -> tuple[np.ndarray, ...]:
        """Return the indices (i, j) of all pairs that reach `min_similarity`, within 1e-6."""
        from rapidfuzz import process

        cutoff = max(min_similarity - 1e-6, 0) * self.max_score
        return np.nonzero(process.cdist(a, b, scorer=self.scorer, score_cutoff=cutoff) >= cutoff)


@cache
def _load_metrics() -> list[tuple[StringMetric, list[Any]]]:
    """Return each metric with the names and objects that select it."""
    from rapidfuzz import distance, fuzz

    metrics = []
    for name, module_name in _METRICS.items():
        module = getattr(distance, module_name)
        aliases = [name, module, *(getattr(module, form) for form in _FORMS)]
        metrics.append((StringMetric(name, module.normalized_similarity, 1), aliases))
    for name in (name for name in dir(fuzz) if name.lower().endswith("ratio")):
        metrics.append((StringMetric(name, getattr(fuzz, name), 100), [name, getattr(fuzz, name)]))
    return metrics


def resolve_string_metrics(
    scorers: Mapping[Any, Any] | None, fields: Collection[Hashable]
) -> dict[Hashable, StringMetric | None]:
    """Return the metric of each field named in `scorers`."""
    if not isinstance(scorers, Mapping | None):
        raise WorkbenchError(
            "scorers must map fields to metrics, as in {'name': 'token_sort_ratio'}, "
            f"got {scorers!r}."
        )
    scorer_items = (scorers or {}).items()
    return {
        find_column(name, fields, "scorers"): _resolve_metric(scorer)
        for name, scorer in scorer_items
    }


def find_string_metric(scorer: Any) -> StringMetric | None:
    """Return the rapidfuzz metric that the name or object `scorer` selects, if there is one."""
    return next((metric for metric, aliases in _load_metrics() if scorer in aliases), None)


def list_metric_names() -> list[str]:
    """Return the name of each rapidfuzz metric."""
    return [metric.name for metric, _ in _load_metrics()]


def get_metric_name(scorer: Any) -> str:
    """Return the name under which `scorer` is stored."""
    if metric := find_string_metric(scorer):
        return metric.name
    raise WorkbenchError(f"Only rapidfuzz's own measures can be stored, and {scorer!r} is not one.")


def _resolve_metric(scorer: Any) -> StringMetric | None:
    """Return the metric for a name, rapidfuzz scorer or function; None for Levenshtein."""
    if metric := find_string_metric(scorer):
        return None if metric.name == "levenshtein" else metric
    if not callable(scorer):
        names = list_metric_names()
        raise WorkbenchError(
            f"There is no string measure {scorer!r}. {format_suggestion(scorer, names)}"
        )
    name, max_score = getattr(scorer, "__name__", repr(scorer)), scorer("alder", "alder")
    if max_score not in (1, 100):
        raise WorkbenchError(
            f"The measure {name} gives {max_score!r} for equal strings. Pass one that gives "
            "1 or 100, such as rapidfuzz.fuzz.token_sort_ratio."
        )
    # rapidfuzz passes options such as `score_cutoff`, which a plain function does not expect.
    return StringMetric(name, lambda a, b, **_: scorer(a, b), max_score)
