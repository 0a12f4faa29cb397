from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.clustering.decisions import Answer, ContradictionError, Decisions
from workbench.utils.errors import WorkbenchError

PAIR = st.sampled_from(list(combinations(range(6), 2)))


def compute_components(pairs, count=6):
    groups = [{row} for row in range(count)]
    for a, b in pairs:
        joined = groups[a] | groups[b]
        groups = [joined if row in joined else group for row, group in enumerate(groups)]
    return groups


def is_consistent(answers):
    groups = compute_components([(a, b) for a, b, verdict in answers if verdict == "same"])
    return all(b not in groups[a] for a, b, verdict in answers if verdict == "different")


@given(st.lists(st.tuples(PAIR, st.sampled_from(["same", "different"])), max_size=12))
def test_only_contradictory_answers_raise(steps):
    decisions = Decisions()
    for (a, b), verdict in steps:
        answer = Answer(a, b, verdict)
        if is_consistent([*decisions.answers, answer]):
            decisions = decisions.with_answers([answer])
            continue
        with pytest.raises(ContradictionError) as error:
            decisions.with_answers([answer])
        assert set(error.value.contradicts) <= set(decisions.answers)
        assert not is_consistent([*error.value.contradicts, answer])
        overruled = decisions.with_answers([answer], overrule=True)
        assert answer in overruled.answers
        assert is_consistent(overruled.answers)


def test_contradiction_error_lists_the_conflicting_path():
    decisions = Decisions(same=[("a", "b"), ("b", "c"), ("x", "y")])
    with pytest.raises(WorkbenchError, match="'a' and 'b' are the same; 'b' and 'c' are the same"):
        decisions.apart("a", "c")
    with pytest.raises(WorkbenchError, match="contradicts"):
        Decisions(same=[(1, 2)], different=[(2, 1)])


def test_unsure_and_definite_verdicts_replace_each_other():
    assert Decisions(unsure=[(1, 2)]).together(2, 1).verdict(1, 2) == "same"
    assert Decisions(same=[(1, 2)]).unsure(1, 2).apart(1, 2).verdict(1, 2) == "different"
    assert Decisions(same=[(1, 2)]).forget(2, 1) == Decisions()


def test_cluster_decisions_are_pair_decisions():
    split = Decisions().split([1, 2], [1, 2, 3, 4])
    assert (split.pairs("same"), split.pairs("different")) == ([(1, 2)], [(1, 3), (1, 4)])
    assert Decisions().move(1, 9, [2]) == Decisions(same=[(1, 9)], different=[(1, 2)])
    assert Decisions().merge([1, 2, 3]).pairs("same") == [(1, 2), (1, 3)]


def test_always_ignores_spelling_blanks_and_placeholders():
    table = pd.DataFrame({"tax": ["12-345 x", "12345X", "n/a", "n/a", None, None]})
    must_link = Decisions(always="tax").to_constraints(table).must_link
    assert [sorted(pair) for pair in must_link.tolist()] == [[0, 1]]


CELL = st.sampled_from([None, "p", "q"])


@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=6, max_size=6), st.lists(PAIR, max_size=2))
def test_always_pairs_are_dropped_only_for_higher_priority_constraints(rows, different):
    table = pd.DataFrame(rows, columns=["tax", "sex", "source"], dtype="str")
    decisions = Decisions(different=different, always="tax", never="sex", one_per="source")
    groups = compute_components(decisions.to_constraints(table).must_link.tolist())

    def is_allowed(group):
        members = table.iloc[sorted(group)]
        return (
            members["sex"].nunique() < 2
            and members["source"].dropna().is_unique
            and not any({a, b} <= group for a, b in different)
        )

    assert all(map(is_allowed, groups))
    for a, b in combinations(range(6), 2):
        if rows[a][0] and rows[a][0] == rows[b][0]:
            assert b in groups[a] or not is_allowed(groups[a] | groups[b])


def test_rules_may_name_a_level_of_the_index():
    index = pd.MultiIndex.from_tuples([("a", "1"), ("a", "2"), ("b", "1")], names=["source", "id"])
    table = pd.DataFrame({"name": list("xyz")}, index=index)
    constraints = Decisions(same=[(("a", "2"), ("b", "1"))], one_per="source").to_constraints(table)
    assert (constraints.must_link.tolist(), constraints.one_per_codes.tolist()) == (
        [[1, 2]],
        [0, 0, 1],
    )


@pytest.mark.parametrize(
    ("build_decisions", "message"),
    [
        (lambda: Decisions(same=[(0, 7)]), "no row labelled 7"),
        (lambda: Decisions(same=(0, 1)), "is not a pair"),
        (lambda: Decisions(same=[(0, 0)]), "needs two rows"),
        (lambda: Decisions(never="nme"), "Did you mean 'name'"),
        (lambda: Decisions().with_rules(nevr="name"), "Did you mean 'never'"),
    ],
)
def test_invalid_decision_raises_descriptive_error(build_decisions, message):
    with pytest.raises(WorkbenchError, match=message):
        build_decisions().to_constraints(pd.DataFrame({"name": ["a", "b"]}))
