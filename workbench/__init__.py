"""Turn messy lists of people, companies or buildings into one trusted master list.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS_BY_MODULE = {
    "utils.errors": ["WorkbenchError"],
    "api.files": ["read", "write"],
    "io.databases.location": ["Database"],
    "api.profiling.profile": ["profile", "Profile"],
    "api.profiling.structure": ["best_structure", "Structure"],
    "api.profiling.counts": ["cardinality", "benford"],
    "api.rules": ["validate", "fix"],
    "api.values": ["cluster_values", "replace_values"],
    "api.dedupe": ["dedupe"],
    "api.results.matches": ["Matches"],
    "api.link": ["link"],
    "api.results.links": ["Links"],
    "api.results.review.cluster_review": ["Review"],
    "api.levenshtein": ["levenshtein"],
    "api.index": ["build_index", "load_index"],
    "api.results.index": ["NeighborhoodIndex"],
    "api.estimate": ["estimate_index", "IndexEstimate"],
    "api.find": ["find_records"],
    "api.suggest": ["suggest"],
    "api.masterize": ["masterize"],
    "api.canonical": ["match_canonical"],
    "api.mapping": ["suggest_mapping", "apply_mapping", "remember_mapping"],
    "api.addresses": ["normalize_addresses", "split_addresses"],
    "api.project.project": ["Project"],
    "api.project.recipe": ["Recipe"],
    "blocking.directive": ["Directive"],
    "clustering.decisions": ["Decisions"],
    "scoring.model": ["Model"],
    "scoring.rule_based": ["Points", "Similarity"],
    "clustering.greedy": ["Greedy"],
}
_MODULE_BY_EXPORT = {name: module for module, names in _EXPORTS_BY_MODULE.items() for name in names}
_LAZY_SUBPACKAGES = ["datasets", "widgets"]

__all__ = list(_MODULE_BY_EXPORT)


def __getattr__(name: str) -> Any:
    if name in _LAZY_SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _MODULE_BY_EXPORT:
        return getattr(import_module(f"{__name__}.{_MODULE_BY_EXPORT[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_MODULE_BY_EXPORT, *_LAZY_SUBPACKAGES])
