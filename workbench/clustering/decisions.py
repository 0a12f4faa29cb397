"""User decisions: verdicts on pairs of rows, and standing rules on columns."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.clustering.constraint_compiler import (
    RowHasher,
    compile_constraints,
    find_pair_indices,
)
from workbench.clustering.constraints import Constraints
from workbench.clustering.standing_rules import normalize_rules, serialize_rules
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

SAME, DIFFERENT, UNSURE = VERDICTS = ("same", "different", "unsure")
RULE_NAMES = ("always", "never", "one_per", "duplicate_free")
Pair = tuple[Hashable, Hashable]


class Answer(NamedTuple):
    """A verdict on two rows, named by their labels."""

    left: Hashable
    right: Hashable
    verdict: str

    @property
    def pair(self) -> frozenset[Hashable]:
        return frozenset((self.left, self.right))

    def __str__(self) -> str:
        phrases = {SAME: "are the same", DIFFERENT: "are different", UNSURE: "are in doubt"}
        return f"{self.left!r} and {self.right!r} {phrases[self.verdict]}"


class ContradictionError(WorkbenchError):
    """Raised for inconsistent answers. `contradicts` lists those that conflict with `refused`."""

    def __init__(self, refused: Answer, contradicts: Sequence[Answer]) -> None:
        super().__init__(
            f"Cannot decide that {refused}. It contradicts these decisions: "
            f"{'; '.join(map(str, contradicts))}. Undo or forget one of them.",
            code="contradictory_decision",
            remedy=Remedy("Or overrule them", "overrule", True),
        )
        self.refused, self.contradicts = refused, list(contradicts)

    def __reduce__(self) -> tuple[type, tuple[Answer, list[Answer]]]:
        return type(self), (self.refused, self.contradicts)


@dataclass(frozen=True, init=False, repr=False)
class Decisions:
    """Answers about pairs of rows, and standing rules. Every method returns a new value.

    `same`, `different` and `unsure` are pairs of index labels. Rows with equal values in an
    `always` column match; rows with different values in a `never` column do not; a cluster holds
    at most one row for each value of `one_per`. Each item of `always` and `never` is one rule. An
    item that is itself a list of columns applies only if all of them are equal, or all differ:
    `always=["email", ["name", "born"]]`. An answer outranks the rules, and `never` and `one_per`
    outrank `always`. `held` pairs are those that a project keeps apart, because only an ambiguous
    row joins them, until an answer or an `always` rule says otherwise. No two rows of a
    source in `duplicate_free` share a cluster; this rule ranks with `never`.
    """

    answers: tuple[Answer, ...]
    always: tuple[Hashable, ...]
    never: tuple[Hashable, ...]
    one_per: Hashable | None
    duplicate_free: tuple[str, ...]
    held: tuple[Pair, ...]

    def __init__(
        self,
        same: Iterable[Pair] = (),
        different: Iterable[Pair] = (),
        unsure: Iterable[Pair] = (),
        *,
        always: Any = (),
        never: Any = (),
        one_per: Hashable | None = None,
        duplicate_free: Any = (),
        answers: Iterable[Sequence[Any]] = (),
        held: Iterable[Pair] = (),
    ) -> None:
        raw_answers = [*answers]
        for verdict, pairs in ((UNSURE, unsure), (SAME, same), (DIFFERENT, different)):
            raw_answers += [(*_validate_pair(pair, verdict), verdict) for pair in pairs]
        object.__setattr__(self, "answers", _combine_answers((), raw_answers, overrule=False))
        object.__setattr__(self, "always", normalize_rules(always, "always"))
        object.__setattr__(self, "never", normalize_rules(never, "never"))
        object.__setattr__(self, "one_per", one_per)
        object.__setattr__(self, "duplicate_free", normalize_source_names(duplicate_free))
        object.__setattr__(
            self, "held", tuple(_validate_pair(normalize_label(pair), "held") for pair in held)
        )

    def with_answers(
        self, answers: Iterable[Sequence[Any]], *, overrule: bool = False
    ) -> Decisions:
        """Add (left, right, verdict) triples. `overrule` drops what they contradict.

        Parameters
        ----------
        answers : (left, right, verdict) triples.
        overrule : Whether to drop earlier answers that contradict the new ones, instead of raising.

        Returns
        -------
        A new `Decisions`.
        """
        return replace(self, answers=_combine_answers(self.answers, answers, overrule))

    def together(self, a: Hashable, b: Hashable, *, overrule: bool = False) -> Decisions:
        """Add a must-link answer: rows `a` and `b` are the same entity.

        Parameters
        ----------
        a, b : The index labels of two rows.
        overrule : Whether to drop earlier answers that contradict the new ones, instead of raising.

        Returns
        -------
        A new `Decisions`.
        """
        return self.with_answers([(a, b, SAME)], overrule=overrule)

    def apart(self, a: Hashable, b: Hashable, *, overrule: bool = False) -> Decisions:
        """Add a cannot-link answer: rows `a` and `b` never share a cluster, even transitively.

        Parameters
        ----------
        a, b : The index labels of two rows.
        overrule : Whether to drop earlier answers that contradict the new ones, instead of raising.

        Returns
        -------
        A new `Decisions`.
        """
        return self.with_answers([(a, b, DIFFERENT)], overrule=overrule)

    def unsure(self, a: Hashable, b: Hashable) -> Decisions:
        """Mark rows `a` and `b` as reviewed without a constraint, replacing an earlier verdict.

        Parameters
        ----------
        a, b : The index labels of two rows.

        Returns
        -------
        A new `Decisions`.
        """
        return self.with_answers([(a, b, UNSURE)])

    def merge(self, rows: Sequence[Hashable], *, overrule: bool = False) -> Decisions:
        """Add must-link answers that connect all of `rows`.

        Parameters
        ----------
        rows : The index labels of the rows to connect.
        overrule : Whether to drop earlier answers that contradict the new ones, instead of raising.

        Returns
        -------
        A new `Decisions`.
        """
        return self.with_answers(build_merge_answers(rows), overrule=overrule)

    def split(
        self, rows: Sequence[Hashable], rest: Sequence[Hashable], *, overrule: bool = False
    ) -> Decisions:
        """Add answers that connect `rows` and separate them from each of `rest`.

        Parameters
        ----------
        rows : The index labels of the rows to split off.
        rest : The index labels of the other rows of their cluster.
        overrule : Whether to drop earlier answers that contradict the new ones, instead of raising.

        Returns
        -------
        A new `Decisions`.
        """
        return self.with_answers(build_split_answers(rows, rest), overrule=overrule)

    def move(
        self, row: Hashable, to: Hashable, rest: Sequence[Hashable], *, overrule: bool = False
    ) -> Decisions:
        """Add answers that link `row` to `to` and separate it from `rest`, its current cluster.

        Parameters
        ----------
        row : The index label of the row to move.
        to : The index label of a row of the destination cluster.
        rest : The index labels of the other rows of its current cluster.
        overrule : Whether to drop earlier answers that contradict the new ones, instead of raising.

        Returns
        -------
        A new `Decisions`.
        """
        return self.split([row, to], rest, overrule=overrule)

    def forget(self, a: Hashable, b: Hashable) -> Decisions:
        """Remove the answer about rows `a` and `b`, if there is one.

        Parameters
        ----------
        a, b : The index labels of two rows.

        Returns
        -------
        A new `Decisions`.
        """
        return replace(
            self, answers=tuple(answer for answer in self.answers if answer.pair != {a, b})
        )

    def with_rules(self, **rules: Any) -> Decisions:
        """Replace the standing rules that are named.

        Parameters
        ----------
        rules : New values of `always`, `never`, `one_per` or `duplicate_free`.

        Returns
        -------
        A new `Decisions`.
        """
        for name in rules.keys() - RULE_NAMES:
            raise WorkbenchError(
                f"{name!r} is no standing rule. {format_suggestion(name, RULE_NAMES)}"
            )
        return replace(self, **rules)

    @property
    def rules(self) -> dict[str, Any]:
        """The standing rules, as `with_rules` takes them. `duplicate_free` is omitted if empty."""
        return {
            "always": serialize_rules(self.always),
            "never": serialize_rules(self.never),
            "one_per": self.one_per,
        } | ({"duplicate_free": list(self.duplicate_free)} if self.duplicate_free else {})

    def pairs(self, verdict: str) -> list[Pair]:
        """Return the pairs with `verdict`: "same", "different" or "unsure".

        Parameters
        ----------
        verdict : "same", "different" or "unsure".

        Returns
        -------
        Pairs of index labels, oldest first.
        """
        return [(answer.left, answer.right) for answer in self.answers if answer.verdict == verdict]

    def verdict(self, a: Hashable, b: Hashable) -> str | None:
        """Return the verdict on rows `a` and `b`, or None if that pair has no answer.

        Parameters
        ----------
        a, b : The index labels of two rows.

        Returns
        -------
        The verdict, or None.
        """
        return next((answer.verdict for answer in self.answers if answer.pair == {a, b}), None)

    @property
    def table(self) -> pd.DataFrame:
        """The answers, oldest first, as columns `left`, `right` and `verdict`."""
        return pd.DataFrame(list(self.answers), columns=list(Answer._fields))

    def to_constraints(
        self, table: pd.DataFrame, hash_rows: RowHasher | None = None
    ) -> Constraints:
        """Return the constraints on a clustering of `table`, by row index."""
        constraints = compile_constraints(
            table, self.pairs(SAME), self.pairs(DIFFERENT), **self.rules, hash_rows=hash_rows
        )
        held = find_pair_indices(table.index, self.held)
        return constraints._replace(cannot_link=np.concatenate([constraints.cannot_link, held]))

    def __bool__(self) -> bool:
        rules = self.always, self.never, self.one_per is not None, self.duplicate_free
        return any((self.answers, self.held, *rules))

    def __repr__(self) -> str:
        parts = [f"{len(self.pairs(verdict)):,} {verdict}" for verdict in VERDICTS]
        parts += [f"{name}={rule!r}" for name, rule in self.rules.items() if rule not in (None, [])]
        return f"<Decisions: {', '.join(parts)}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self)[1:-1])}</p>{self.table.to_html(max_rows=20, index=False)}"


def build_merge_answers(rows: Sequence[Hashable]) -> list[Answer]:
    """Return the answers that make `rows` one entity."""
    distinct = list(dict.fromkeys(rows))
    return [Answer(distinct[0], row, SAME) for row in distinct[1:]]


def build_split_answers(rows: Sequence[Hashable], rest: Sequence[Hashable]) -> list[Answer]:
    """Return the answers that make `rows` one entity, without any of `rest`."""
    rows = list(rows)
    if not rows:
        raise WorkbenchError("Name at least one row to split off.")
    split_rows = set(rows)
    return build_merge_answers(rows) + [
        Answer(rows[0], row, DIFFERENT) for row in rest if row not in split_rows
    ]


def _validate_pair(pair: Any, argument: str) -> Pair:
    if not isinstance(pair, (tuple, list, np.ndarray)) or len(pair) != 2:
        raise WorkbenchError(f"{argument}: {pair!r} is not a pair. Give a list such as [(3, 17)].")
    return pair[0], pair[1]


def normalize_source_names(names: Any) -> tuple[str, ...]:
    """Return one source name, or a collection of them, as a tuple of distinct strings."""
    names = () if names is None else names if pd.api.types.is_list_like(names) else [names]
    return tuple(dict.fromkeys(map(str, names)))


def normalize_label(label: Any) -> Hashable:
    """Convert NumPy scalars in `label` to Python scalars, and lists to tuples."""
    if isinstance(label, (list, tuple)):
        return tuple(map(normalize_label, label))
    if not isinstance(label, Hashable):
        raise WorkbenchError(f"{label!r} is not the label of a row.")
    return label.item() if isinstance(label, (np.number, np.str_, np.bool_)) else label


def _parse_answer(raw_answer: Sequence[Any]) -> Answer:
    left, right, verdict = raw_answer
    answer = Answer(normalize_label(left), normalize_label(right), verdict)
    if verdict not in VERDICTS:
        raise WorkbenchError(f"{verdict!r} is no verdict. {format_suggestion(verdict, VERDICTS)}")
    if answer.left == answer.right:
        raise WorkbenchError(f"A decision needs two rows, but both are {answer.left!r}.")
    return answer


def _combine_answers(
    old: Sequence[Answer], raw_answers: Iterable[Sequence[Any]], overrule: bool
) -> tuple[Answer, ...]:
    """Return `old` and `raw_answers` as one consistent list, with one answer per pair."""
    new = [_parse_answer(answer) for answer in raw_answers]
    unsure_pairs = {answer.pair for answer in new if answer.verdict == UNSURE}
    earlier = {answer for answer in old if answer.pair not in unsure_pairs} - set(new)
    overruled: list[Answer] = []
    while chain := next(
        _find_conflicts([*(answer for answer in old if answer in earlier), *new]), None
    ):
        overrulable = [answer for answer in chain if answer in earlier]
        if not (overrule and overrulable):
            refused = max(set(chain) - earlier, key=new.index)
            raise ContradictionError(refused, [answer for answer in chain if answer != refused])
        earlier.remove(overrulable[0])
        overruled.append(overrulable[0])
    kept = [answer for answer in old if answer in earlier]
    answers = [*kept, *_reconnect_rows(overruled, [*kept, *new]), *new]
    return tuple({answer.pair: answer for answer in answers}.values())


def _reconnect_rows(overruled: Sequence[Answer], answers: Sequence[Answer]) -> list[Answer]:
    """Return "same" answers among the rows that only an `overruled` answer's other row joined.

    A merge links its first row to each other row. Splitting that row off must not part the rest.
    """
    neighbours: dict[Hashable, list[Hashable]] = defaultdict(list)
    for left, right, verdict in overruled:
        if verdict == SAME:
            neighbours[left].append(right)
            neighbours[right].append(left)
    added: list[Answer] = []
    answered_pairs = {answer.pair for answer in answers}
    for rows in neighbours.values():
        for answer in build_merge_answers(rows):
            if answer.pair not in answered_pairs and not any(
                _find_conflicts([*answers, *added, answer])
            ):
                added.append(answer)
    return added


def _find_conflicts(answers: Sequence[Answer]) -> Iterator[list[Answer]]:
    """Yield each contradicted "different" answer, followed by the path of "same" answers."""
    adjacency: dict[Hashable, list[tuple[Hashable, Answer]]] = defaultdict(list)
    for answer in answers:
        if answer.verdict == SAME:
            adjacency[answer.left].append((answer.right, answer))
            adjacency[answer.right].append((answer.left, answer))

    def search_breadth_first(start: Hashable) -> dict[Hashable, Any]:
        predecessors: dict[Hashable, Any] = {start: None}
        queue = deque([start])
        while queue:
            row = queue.popleft()
            for other, edge in adjacency[row]:
                if other not in predecessors:
                    predecessors[other] = (row, edge)
                    queue.append(other)
        return predecessors

    components: dict[Hashable, int] = {}
    for component, row in enumerate(list(adjacency)):
        if row not in components:
            components |= dict.fromkeys(search_breadth_first(row), component)
    for answer in answers:
        if answer.verdict == DIFFERENT and components.get(answer.left, -1) == components.get(
            answer.right, -2
        ):
            predecessors, row, chain = search_breadth_first(answer.right), answer.left, [answer]
            while predecessors[row]:
                row, edge = predecessors[row]
                chain.append(edge)
            yield chain
