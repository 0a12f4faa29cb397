"""Widgets for JupyterLab and Voilà. Each class is imported on first access."""

from importlib import import_module
from typing import Any

_MODULE_BY_CLASS = {
    "Workbench": "app.workbench",
    "LoadStep": "load.step",
    "ProfileDashboard": "profile.dashboard",
    "RuleEditor": "rules.editor",
    "ValueCleaner": "values.cleaner",
    "DirectiveBuilder": "directive.builder",
    "ThresholdTuner": "match.tuner",
    "MatchSettings": "settings.match_settings",
    "ClusterExplorer": "match.explorer",
    "ReviewQueue": "review.queue",
    "GoldenRecords": "master.golden_records",
    "LinkStep": "link.step",
    "RecordSearch": "search.record_search",
}

__all__ = list(_MODULE_BY_CLASS)


def __getattr__(name: str) -> Any:
    if name in _MODULE_BY_CLASS:
        return getattr(import_module(f"{__name__}.{_MODULE_BY_CLASS[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(_MODULE_BY_CLASS)
