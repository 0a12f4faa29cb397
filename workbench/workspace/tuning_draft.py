"""The scorer and threshold that are being tried. They change no entity id until committed."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from workbench.api.project.project import Project
from workbench.api.project.results import Change
from workbench.api.results.matches import Matches
from workbench.pipeline.stage_registry import SCORERS
from workbench.project.transaction import MatchOverrides, to_stored_stage
from workbench.utils.errors import WorkbenchError
from workbench.workspace.history import find_inverse_change
from workbench.workspace.view_state import ViewState

INITIAL_THRESHOLD_FRACTION = 2 / 3  # Of the maximum total of points.
DRAFT_KEY = "tuning"


class TuningDraft:
    """A `scorer` and a `threshold` over those of `project`. A commit by anyone discards it."""

    def __init__(self, project: Project, view: ViewState) -> None:
        self._project, self._view = project, view
        self._cached_matches: tuple[Any, Matches] | None = None

    def _get_committed(self) -> dict[str, Any]:
        config = self._project._config
        return {"scorer": config.scorer, "threshold": config.threshold}

    @property
    def pending(self) -> dict[str, Any] | None:
        """The `scorer` and `threshold` of the draft, or None if there is none."""
        draft = self._view.get_value(DRAFT_KEY, {})
        return draft["settings"] if draft.get("base") == self._get_committed() else None

    def stage_settings(self, scorer: Any, threshold: float | None) -> None:
        """Try `scorer` and `threshold`. The view state's next `save` makes the draft durable."""
        base = self._get_committed()
        settings = {"scorer": scorer and to_stored_stage(scorer, SCORERS), "threshold": threshold}
        is_committed = settings["scorer"] == base["scorer"] and (
            threshold in (base["threshold"], self._project.threshold)
        )
        draft = None if is_committed else {"base": base, "settings": settings}
        self._view.stage_values(**{DRAFT_KEY: draft, _get_memory_key(settings["scorer"]): settings})

    def select_points(self, columns: Sequence[str] | None) -> None:
        """Try points for `columns`, or the trained scorer for None, as they were last tuned."""
        current = self.pending or self._get_committed()
        self._view.stage_values(**{_get_memory_key(current["scorer"]): current})
        scorer = None if columns is None else {"name": "points", "columns": list(columns)}
        remembered = self._view.get_value(_get_memory_key(scorer))
        if remembered and _get_columns(remembered["scorer"]) == _get_columns(scorer):
            scorer, threshold = remembered["scorer"], remembered["threshold"]
        elif scorer:
            matches = self._compute_scores(scorer)
            initial_total = round(matches.run.scorer.max_score * INITIAL_THRESHOLD_FRACTION)
            threshold = float(max(matches.threshold, initial_total))
        else:
            threshold = None
        self.stage_settings(scorer, threshold)
        self._view.save()

    def compute_matches(self) -> Matches:
        """Return the project's clusters under the draft. A draft that no longer fits is dropped."""
        if not (draft := self.pending):
            return self._project.matches
        try:
            matches = self._compute_scores(draft["scorer"])
            default_threshold = matches.run.scorer.default_threshold
            return matches.at(
                default_threshold if draft["threshold"] is None else draft["threshold"]
            )
        except WorkbenchError:
            self._view.save(**{DRAFT_KEY: None, _get_memory_key(draft["scorer"]): None})
            return self._project.matches

    def _compute_scores(self, scorer: Any) -> Matches:
        if scorer == self._get_committed()["scorer"]:
            return self._project.matches
        key = self._project.version, json.dumps(scorer)
        if self._cached_matches is None or self._cached_matches[0] != key:
            overrides = MatchOverrides(scorer=scorer or "probability")
            self._cached_matches = key, self._project._preview_matches(overrides)
        return self._cached_matches[1]

    def commit(self) -> Change:
        """Make the draft the project's settings, as one entry of the log."""
        if not (draft := self.pending) or not len(self._project):
            return Change()
        if inverse := self._project._compute_view(partial(find_inverse_change, **draft)):
            change = self._project.revert(inverse)
        else:
            threshold = self.compute_matches().threshold
            scorer = draft["scorer"] or "probability"
            change = self._project.commit(threshold, scorer=scorer) if self.pending else Change()
        self._view.save(**{DRAFT_KEY: None})
        return change


def _get_memory_key(scorer: Any) -> str:
    return "last rule-based tuning" if scorer else "last learned tuning"


def _get_columns(scorer: Any) -> Any:
    return scorer.get("columns") if isinstance(scorer, dict) else None
