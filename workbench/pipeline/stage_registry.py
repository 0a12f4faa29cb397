"""The scorers and clusterers that can be selected by name, by object or by stored settings."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from workbench.clustering.agglomerative import AgglomerativeClusterer, TransitiveClusterer
from workbench.clustering.base import Clusterer
from workbench.clustering.greedy import Greedy
from workbench.comparison.string_metrics import get_metric_name
from workbench.scoring.rule_based import Points, Similarity
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

# The keys are public and stored, and the first is the default. A class takes settings.
SCORERS: dict[str, Any] = {"probability": None, "points": Points, "similarity": Similarity}
CLUSTERERS: dict[str, Any] = {
    "guarded": AgglomerativeClusterer(),
    "greedy": Greedy,
    "transitive": TransitiveClusterer(),
}


def resolve_rule(scorer: Any) -> Points | Similarity | None:
    """Return the rule that the `scorer` setting selects, or None for the trained scorer."""
    return _resolve_stage("scorer", scorer, SCORERS)


def resolve_clusterer(clusterer: Any) -> Clusterer:
    """Return the clusterer that the `clusterer` setting selects."""
    return _resolve_stage("clusterer", clusterer, CLUSTERERS)


def serialize_stage(setting: Any) -> Any:
    """Return a `scorer` or `clusterer` setting as plain values that select the same stage."""
    names = {
        stage: name for name, stage in (SCORERS | CLUSTERERS).items() if isinstance(stage, type)
    }
    if type(setting) not in names:
        return setting
    options = {key: value for key, value in vars(setting).items() if value is not None}
    if "scorers" in options:
        options["scorers"] = {
            column: get_metric_name(metric) for column, metric in options["scorers"].items()
        }
    return {"name": names[type(setting)], **options}


def _resolve_stage(argument: str, setting: Any, registry: dict[str, Any]) -> Any:
    if type(setting) in registry.values():
        return setting
    options = dict(setting) if isinstance(setting, Mapping) else {"name": setting}
    name = options.pop("name", None) or next(iter(registry))
    if name not in list(registry):
        raise WorkbenchError(
            f"{argument}={name!r} is not known. {format_suggestion(name, registry)}"
        )
    stage = registry[name]
    allowed_keys = [field.name for field in fields(stage)] if isinstance(stage, type) else []
    for key in options.keys() - set(allowed_keys):
        raise WorkbenchError(
            f"The {argument} {name!r} has no setting {key!r}. "
            f"{format_suggestion(key, allowed_keys)}"
        )
    return stage(**options) if isinstance(stage, type) else stage
