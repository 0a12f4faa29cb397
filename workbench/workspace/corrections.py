"""Corrections of clusters, which are saved to a project if there is one, and their reversal."""

from collections.abc import Sequence
from typing import Any

from workbench.api.project.project import Project
from workbench.api.results.matches import Matches


def apply_correction(
    matches: Matches, project: Project | None, answers: Sequence[Any], *, overrule: bool
) -> tuple[Matches, Any]:
    """Return the result under `answers`, and the entry that undoes them if they are new."""
    if project is None:
        decisions = matches.decisions.with_answers(answers, overrule=overrule)
        return matches.decide(decisions), matches.decisions
    change = project.decide(answers, overrule=overrule)
    return _reload_matches(matches, project), change.version if change else None


def undo_correction(matches: Matches, project: Project | None, undo_entry: Any) -> Matches:
    """Return the result without the correction for which `apply_correction` gave `undo_entry`."""
    if project is None:
        return matches.decide(undo_entry)
    project.revert(undo_entry)
    return _reload_matches(matches, project)


def _reload_matches(matches: Matches, project: Project) -> Matches:
    stored = project.matches
    is_stored_scorer = matches.settings.scorer == stored.settings.scorer
    return stored if is_stored_scorer else matches.decide(stored.decisions)
