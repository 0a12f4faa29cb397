import pandas as pd
import pytest

import workbench as wb
from workbench.widgets.review.queue import RANDOM_MODE, ReviewQueue
from workbench.workspace import jobs


@pytest.fixture(scope="module")
def people():
    return wb.datasets.people(600)


@pytest.fixture(scope="module")
def matches(people):
    return wb.dedupe(people.drop(columns="entity"))


def create_queue(*arguments):
    widget = ReviewQueue(*arguments)
    jobs.wait()
    assert not widget.error
    return widget


def press_key(widget, key):
    widget.pair.shortcuts.handle_press(key)
    jobs.wait()
    assert not widget.error


def answer_from_truth(widget, truth, count):
    for _ in range(count):
        press_key(
            widget, "y" if truth[widget.question.left] == truth[widget.question.right] else "n"
        )


def execute_code(widget, **namespace):
    exec(widget.code, namespace)
    return namespace["matches"]


def test_shortcuts_record_answers_and_undo_restores_question(matches):
    widget, displayed_pairs = create_queue(matches), []
    for key in "ynu":
        displayed_pairs.append((widget.question.left, widget.question.right))
        press_key(widget, key)
    assert [tuple(answer) for answer in widget.decisions.answers] == [
        (*pair, verdict)
        for pair, verdict in zip(displayed_pairs, ["same", "different", "unsure"], strict=True)
    ]
    labels = widget.matches.labels
    assert labels[displayed_pairs[0][0]] == labels[displayed_pairs[0][1]]
    assert labels[displayed_pairs[1][0]] != labels[displayed_pairs[1][1]]
    pd.testing.assert_series_equal(execute_code(widget, matches=matches).labels, labels)
    press_key(widget, "z")
    assert (widget.question.left, widget.question.right) == displayed_pairs[2]
    assert len(widget.decisions.answers) == 2
    assert not matches.decisions


def test_next_question_appears_before_the_answer_is_saved(matches):
    widget, displayed_pairs = create_queue(matches), []
    with jobs.UI_LOCK:  # No job can deliver a result.
        for _ in range(3):
            displayed_pairs.append((widget.question.left, widget.question.right))
            widget.pair.shortcuts.handle_press("n")
    jobs.wait()
    assert len(set(displayed_pairs)) == 3
    assert widget.decisions.pairs("different") == displayed_pairs
    assert widget.learning.answers == 3


def test_undo_waits_for_unsaved_answers_and_blocks_new_ones(matches):
    widget = create_queue(matches)
    first = widget.question
    with jobs.UI_LOCK:
        for key in "nnzy":
            widget.pair.shortcuts.handle_press(key)
    jobs.wait()
    assert list(widget.decisions.answers) == [(first.left, first.right, "different")]


def test_earlier_answer_can_be_changed(matches):
    widget = create_queue(matches)
    first = widget.question
    press_key(widget, "y")
    widget.answered_table.handle_message({"event": "cell", "row": 0, "column": 0})
    jobs.wait()
    press_key(widget, "n")
    assert list(widget.decisions.answers) == [(first.left, first.right, "different")]


def test_accuracy_is_shown_only_after_random_checks(matches, people):
    widget = create_queue(matches)
    answer_from_truth(widget, people.entity, 3)
    assert "95% intervals" not in widget._accuracy.value
    widget.mode.value = RANDOM_MODE
    jobs.wait()
    answer_from_truth(widget, people.entity, 10)
    assert widget.estimate.answers >= 10
    assert "95% intervals" in widget._accuracy.value
    restored = execute_code(widget)
    assert restored.model.to_dict() == widget.matches.model.to_dict()
    pd.testing.assert_series_equal(restored.labels, widget.matches.labels)


def test_project_takes_the_learned_model_only_when_it_is_applied(people, tmp_path):
    project = wb.Project(tmp_path)
    project.add(people[["first_name", "last_name", "city"]], source="crm")
    widget = create_queue(project)
    assert widget.adopt_button.layout.display == "none"
    for key in "ynyy":
        press_key(widget, key)
    learned_labels = widget.matches.labels
    assert project.model.correction is None and widget.adopt_button.layout.display != "none"
    pd.testing.assert_series_equal(execute_code(widget).labels, learned_labels)
    widget.adopt_button.click()
    jobs.wait()
    assert project.model.correction and widget.adopt_button.layout.display == "none"
    assert pd.factorize(project.labels)[0].tolist() == pd.factorize(learned_labels)[0].tolist()


def test_project_persists_each_answer_immediately(people, tmp_path):
    project = wb.Project(tmp_path)
    project.add(people.drop(columns="entity"), source="crm", id="id")
    widget = create_queue(project.matches, project)
    press_key(widget, "n")
    press_key(widget, "y")
    restored = create_queue(wb.Project(tmp_path))
    assert [answer.verdict for answer in restored.decisions.answers] == ["different", "same"]
    press_key(restored, "z")
    assert len(project.decisions.answers) == 1


def test_assigning_matches_updates_queue(matches):
    widget = create_queue(matches)
    widget.matches = matches.at(0.99)
    jobs.wait()
    assert widget.estimate.threshold == 0.99


def test_empty_queue_shows_empty_state():
    widget = create_queue(pd.DataFrame({"name": ["Ada Quill"], "city": ["Ely"]}))
    assert widget.question is None
    assert widget.pair.buttons["same"].disabled
    press_key(widget, "y")
    assert not widget.decisions


DAYS = pd.date_range("2020-01-01", periods=600, tz="Europe/Paris")


@pytest.mark.parametrize(
    "index",
    [DAYS, pd.Index(DAYS.date), pd.MultiIndex.from_arrays([DAYS, DAYS - DAYS[0]])],
    ids=["timestamps", "dates", "levels"],
)
def test_generated_code_supports_any_index_type(people, index):
    matches = wb.dedupe(people.drop(columns="entity").set_axis(index))
    widget = create_queue(matches)
    press_key(widget, "n")
    assert execute_code(widget, matches=matches).decisions.answers == widget.decisions.answers
