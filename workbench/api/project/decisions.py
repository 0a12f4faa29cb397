"""The methods of `wb.Project` that record decisions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from workbench.api.project.base import MutableProject
from workbench.api.project.results import Change
from workbench.api.project.views import to_record_key
from workbench.clustering.decisions import (
    DIFFERENT,
    SAME,
    UNSURE,
    Answer,
    Decisions,
    build_merge_answers,
    build_split_answers,
)
from workbench.io.lineage import track_inputs
from workbench.project import operations
from workbench.project.snapshot import RecordKey
from workbench.project.transaction import Transaction
from workbench.utils.errors import WorkbenchError


@track_inputs(lambda self: self._get_protected_paths())
class ProjectDecisions(MutableProject):
    """Records answers about pairs, and persistent matching rules."""

    def decide(self, answers: Any, *, overrule: bool = False) -> Change:
        """Record `answers` as one change.

        Parameters
        ----------
        answers : Decisions or iterable
            Answers, or (record, record, verdict) triples.
        overrule : bool
            Drop earlier answers that contradict this change.

        Returns
        -------
        Change
        """
        value = answers.answers if isinstance(answers, Decisions) else answers
        parsed = [_to_answer(answer) for answer in value]
        return self._apply_change(
            "decide", lambda transaction: operations.record_answers(transaction, parsed, overrule)
        )

    def together(self, a: Any, b: Any, *, overrule: bool = False) -> Change:
        """Record that `a` and `b` are the same entity.

        Parameters
        ----------
        a : tuple
            The (source, source_id) of the first record.
        b : tuple
            The (source, source_id) of the second record.
        overrule : bool
            Drop earlier answers that contradict this change.

        Returns
        -------
        Change
        """
        return self.decide([(a, b, SAME)], overrule=overrule)

    def apart(self, a: Any, b: Any, *, overrule: bool = False) -> Change:
        """Record that `a` and `b` never share an entity, not even transitively.

        Parameters
        ----------
        a : tuple
            The (source, source_id) of the first record.
        b : tuple
            The (source, source_id) of the second record.
        overrule : bool
            Drop earlier answers that contradict this change.

        Returns
        -------
        Change
        """
        return self.decide([(a, b, DIFFERENT)], overrule=overrule)

    def unsure(self, a: Any, b: Any) -> Change:
        """Record that the pair was reviewed, and leave it to its score.

        Parameters
        ----------
        a : tuple
            The (source, source_id) of the first record.
        b : tuple
            The (source, source_id) of the second record.

        Returns
        -------
        Change
        """
        return self.decide([(a, b, UNSURE)])

    def forget(self, a: Any, b: Any) -> Change:
        """Remove the answer about a pair.

        Parameters
        ----------
        a, b : tuple
            The (source, source_id) of each record.

        Returns
        -------
        Change
        """
        return self._apply_change(
            "decide",
            lambda transaction: operations.forget_answer(
                transaction, to_record_key(a), to_record_key(b)
            ),
        )

    def _decide_under_lock(
        self, build_answers: Callable[[], list[Answer]], description: str, overrule: bool
    ) -> Change:
        """Record the answers that `build_answers` derives while the write lock is held."""

        def apply_operation(transaction: Transaction) -> str:
            operations.record_answers(transaction, build_answers(), overrule)
            return description

        return self._apply_change("decide", apply_operation)

    def _get_entity_records(self, entity_id: int) -> list[RecordKey]:
        return sorted(self.members(entity_id).index)

    def merge(self, entity_ids: Iterable[int], *, overrule: bool = False) -> Change:
        """Merge all records of `entity_ids` into one entity.

        Parameters
        ----------
        entity_ids : iterable of int
            At least two distinct entity ids.
        overrule : bool
            Drop earlier answers that contradict this change.

        Returns
        -------
        Change
        """
        ids = list(entity_ids)

        def build_answers() -> list[Answer]:
            if len({self.resolve(entity_id) for entity_id in ids}) < 2:
                raise WorkbenchError(
                    f"merge: entity_ids={ids} must name at least two different entities."
                )
            return build_merge_answers(
                [record for entity_id in ids for record in self._get_entity_records(entity_id)]
            )

        return self._decide_under_lock(
            build_answers, f"Merged entities {', '.join(map(str, ids))}.", overrule
        )

    def split(self, records: Iterable[Any], *, overrule: bool = False) -> Change:
        """Move `records` out of their entities, into one entity.

        Parameters
        ----------
        records : iterable of tuples
            The (source, source_id) of each record.
        overrule : bool
            Drop earlier answers that contradict this change.

        Returns
        -------
        Change
        """
        record_keys = [to_record_key(key) for key in records]

        def build_answers() -> list[Answer]:
            entity_ids = sorted({self.entity_of(key) for key in record_keys})
            members = [record for key in entity_ids for record in self._get_entity_records(key)]
            if len(entity_ids) == 1 and set(members) == set(record_keys):
                raise WorkbenchError("split: that is the whole entity. Leave some records in it.")
            return build_split_answers(record_keys, members)

        return self._decide_under_lock(
            build_answers, f"Split off {', '.join(map(repr, record_keys[:5]))}.", overrule
        )

    def move(self, record: Any, to: int, *, overrule: bool = False) -> Change:
        """Move `record` from its entity to the entity `to`.

        Parameters
        ----------
        record : tuple
            A (source, source_id).
        to : int
            The id of the destination entity.
        overrule : bool
            Drop earlier answers that contradict this change.

        Returns
        -------
        Change
        """
        record_key = to_record_key(record)

        def build_answers() -> list[Answer]:
            if (current_id := self.entity_of(record_key)) == self.resolve(to):
                return []
            return build_split_answers(
                [record_key, *self._get_entity_records(to)], self._get_entity_records(current_id)
            )

        return self._decide_under_lock(
            build_answers, f"Moved {record_key!r} to entity {to}.", overrule
        )

    def set_rules(self, **rules: Any) -> Change:
        """Replace the standing rules that are named.

        Parameters
        ----------
        **rules : Any
            The columns for `always`, `never` or `one_per`; the sources for `duplicate_free`.

        Returns
        -------
        Change
        """
        return self._apply_change(
            "rules", lambda transaction: operations.set_rules(transaction, rules)
        )


def _to_answer(value: Any) -> Answer:
    if not isinstance(value, (tuple, list)) or len(value) != 3:
        raise WorkbenchError(f"An answer must be (record, record, verdict), got {value!r}.")
    return Answer(to_record_key(value[0]), to_record_key(value[1]), value[2])
