"""`wb.Project`: a persistent master list."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from os import PathLike
from typing import Any

import numpy as np

from workbench.api.project.decisions import ProjectDecisions
from workbench.api.project.households import ProjectHouseholds
from workbench.api.project.recipe import Recipe, build_project_recipe, build_recipe
from workbench.api.project.results import Change
from workbench.api.project.review_sheet import read_review_sheet, write_review_sheet
from workbench.api.project.sources import ProjectSources
from workbench.api.project.views import to_record_key
from workbench.api.results.export import export_project
from workbench.api.results.review.cluster_review import Review
from workbench.clustering.decisions import Answer
from workbench.io.lineage import track_inputs
from workbench.io.write import WriteReport
from workbench.project import operations
from workbench.project.revert import (
    OVERRIDDEN_CODE,
    find_revertible_index,
    list_answer_changes,
    revert_change,
)
from workbench.project.snapshot import RecordKey
from workbench.project.transaction import MatchOverrides, Transaction
from workbench.schema.roles import FieldsLike
from workbench.scoring.model import Model
from workbench.standardize.text_conversion import to_text
from workbench.utils.errors import WorkbenchError

REVIEW_SHEET_PAIR_COUNT = 200


@track_inputs(lambda self: self._get_protected_paths())
class Project(ProjectSources, ProjectDecisions, ProjectHouseholds):
    """A persistent set of sources, decisions and entity ids.

    A record's key is `(source, source_id)`. Each change is saved immediately and atomically, and
    can be undone. Several threads and processes may use one project concurrently.

    Parameters
    ----------
    folder : str or PathLike
        The project directory, which is created if it does not exist.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        super().__init__(folder, build_recipe)

    def commit(
        self,
        threshold: float | None = None,
        *,
        model: Model | None = None,
        fields: FieldsLike = None,
        directive: Any = None,
        max_edit_distance: int | None = None,
        retrain: bool = False,
        scorer: Any = None,
        clusterer: Any = None,
        ignore: Collection[str] | None = None,
        exclude: Collection[Hashable] | None = None,
        comparisons: Any = None,
    ) -> Change:
        """Recluster all records under other settings. None keeps the current value of a setting.

        Changing `fields`, `ignore` or `exclude` trains a new model, unless `model` is given.
        `directive=""` removes the directive.

        Parameters
        ----------
        threshold : float, optional
            The minimum score of a match.
        model : Model, optional
            A model to use instead of training one.
        fields : list or mapping, optional
            The columns to match on, as in `dedupe`.
        directive : str or list of str, optional
            The blocking directives, as in `dedupe`.
        max_edit_distance : int, optional
            The edit distance of fuzzy directives, as in `dedupe`.
        retrain : bool
            Train a new model on the current records.
        scorer, clusterer, ignore, exclude, comparisons : optional
            As in `dedupe`. A new `scorer` starts at its default threshold.

        Returns
        -------
        Change
        """
        overrides = MatchOverrides.from_arguments(locals())
        return self._apply_change(
            "commit",
            lambda transaction: operations.commit_settings(transaction, overrides, retrain),
        )

    def set_golden_rules(self, rules: Any) -> Change:
        """Replace the rules that select golden values. None restores the defaults.

        Parameters
        ----------
        rules : mapping or list, optional
            Golden rules, as in `Matches.golden`.

        Returns
        -------
        Change
        """
        return self._apply_change(
            "golden", lambda transaction: operations.set_golden_rules(transaction, rules)
        )

    def pin(self, entity_id: int, column: Hashable, value: Any) -> Change:
        """Override one golden value of an entity.

        Parameters
        ----------
        entity_id : int
            A current or forwarded entity id.
        column : Hashable
            A column of the project.
        value : Any
            The value, which is stored as text.

        Returns
        -------
        Change
        """
        return self._set_pin(entity_id, column, (to_text(value),))

    def unpin(self, entity_id: int, column: Hashable) -> Change:
        """Remove a pin, so that the golden rule applies again.

        Parameters
        ----------
        entity_id : int
            A current or forwarded entity id.
        column : Hashable
            A column of the project.

        Returns
        -------
        Change
        """
        return self._set_pin(entity_id, column, ())

    def _set_pin(self, entity_id: int, column: Hashable, value: Any) -> Change:
        def apply_operation(transaction: Transaction) -> str:
            surviving_id = self.resolve(entity_id)
            forwarded_ids = self._compute_view(
                lambda state: np.flatnonzero(state.surviving_ids == surviving_id).tolist()
            )
            return operations.set_pin(
                transaction, list(dict.fromkeys([surviving_id, *forwarded_ids])), column, value
            )

        return self._apply_change("golden", apply_operation)

    def undo(self, version: int | None = None) -> Change:
        """Undo the latest change.

        Parameters
        ----------
        version : int, optional
            The latest change's version. Required if another session's change follows this
            session's.

        Returns
        -------
        Change
        """
        return Change.from_log_entry(self._session.undo_or_redo("undo", version))

    def redo(self) -> Change:
        """Apply the most recently undone change again.

        Returns
        -------
        Change
        """
        return Change.from_log_entry(self._session.undo_or_redo("redo"))

    def revert(self, version: int) -> Change:
        """Take back one change, and keep all later ones. The entity ids that it ended return.

        Parameters
        ----------
        version : int
            The version of the change, as in `history` or `imports`.

        Returns
        -------
        Change
        """
        with self._session.lock_state() as state:
            is_latest = find_revertible_index(state, version) == len(state.applied) - 1
        if is_latest:
            return self.undo(version)
        return self._apply_source_change(
            "revert",
            lambda transaction, state, load: revert_change(transaction, state, version, load),
        )

    def _revert_latest_answer(self, preferred_versions: Collection[int]) -> Answer | None:
        """Revert the latest change of answers, first among `preferred_versions`, and return one."""
        changes = self._compute_view(list_answer_changes)
        for version in sorted(changes, key=lambda v: (v in preferred_versions, v), reverse=True):
            try:
                self.revert(version)
            except WorkbenchError as error:
                if error.diagnostic.code != OVERRIDDEN_CODE:
                    raise
            else:
                return changes[version]
        return None

    def review(self) -> Review:
        """Start an active-learning review, whose answers are saved in this project.

        Returns
        -------
        Review
        """

        return Review(self.matches, self)

    @property
    def recipe(self) -> Recipe:
        """The input files, settings and decisions that reproduce these entities."""

        return self._compute_view(build_project_recipe)

    def export(self, path: str | PathLike[str], *, exact: bool = False) -> WriteReport:
        """Write masters, crosswalk, forwarding, decisions, rejected rows and a summary.

        Parameters
        ----------
        path : str or PathLike
            The path of the file.
        exact : bool
            As in `Matches.export`.

        Returns
        -------
        WriteReport
        """

        with self._session.lock_state():
            return export_project(self, path, exact=exact, protect=self._get_protected_paths())

    def export_review(self, path: str | PathLike[str], pairs: Any = None) -> WriteReport:
        """Write a sheet of record pairs for a reviewer to answer.

        Parameters
        ----------
        path : str or PathLike
            The path of the file.
        pairs : DataFrame or iterable, optional
            The record pairs. The default is the ambiguous and the most uncertain pairs.

        Returns
        -------
        WriteReport
        """

        with self._session.lock_state():
            pairs = self._select_review_pairs() if pairs is None else _to_record_pairs(pairs)
            return write_review_sheet(self.table, pairs, path, self._get_protected_paths())

    def _select_review_pairs(self) -> list[tuple[RecordKey, RecordKey]]:
        names = self.ambiguous[["source", "source_id", "rival_source", "rival_source_id"]]
        pairs = [(row[:2], row[2:]) for row in names.itertuples(index=False, name=None)]
        pairs += _to_record_pairs(self.review().queue(REVIEW_SHEET_PAIR_COUNT))
        return list({frozenset(pair): pair for pair in pairs}.values())

    def import_review(self, path: str | PathLike[str], *, overrule: bool = False) -> Change:
        """Record the answers in a review sheet, as one change. Blank answers are skipped.

        Parameters
        ----------
        path : str or PathLike
            The path of the file.
        overrule : bool
            Drop earlier answers that contradict this change.

        Returns
        -------
        Change
        """

        return self.decide(read_review_sheet(path), overrule=overrule)


def _to_record_pairs(pairs: Any) -> list[tuple[RecordKey, RecordKey]]:
    entries = pairs[["left", "right"]].to_numpy() if hasattr(pairs, "columns") else pairs
    return [(to_record_key(a), to_record_key(b)) for a, b in entries]
