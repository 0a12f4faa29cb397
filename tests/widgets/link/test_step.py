import json

import pandas as pd
import pytest

import workbench as wb
from tests.widgets.helpers import download_sheets, run_copied_code
from workbench.api.results.review.base import Learning
from workbench.clustering.decisions import Answer
from workbench.widgets.link.files import RIGHT_FILE_TAB
from workbench.widgets.link.step import COLUMNS_TAB, LINKS_TAB, LinkStep
from workbench.workspace import jobs
from workbench.workspace.linking.result_state import build_result_state

CANONICAL = pd.DataFrame(
    [
        ("C1", "Mill", "1 Elm St", "Ely"),
        ("C2", "Mill Annex", "1 Elm Street", "Ely"),
        ("C3", "Hall", "9 Oak Rd", "Wye"),
    ],
    columns=["id", "name", "address", "city"],
)
INCOMING = pd.DataFrame(
    [("The Mill", "1 ELM ST", "Ely"), ("Hall", "9 Oak Road", "Wye"), ("Depot", "4 Bay Ln", "Rye")],
    columns=["Property Name", "Street Address", "City"],
)


@pytest.fixture(scope="module")
def tables_to_link():
    people = wb.datasets.people(900)[["first_name", "last_name", "city", "birth_date"]]
    right = people[1::2]
    full_names = right.first_name.fillna("") + " " + right.last_name.fillna("")
    return people[::2], pd.DataFrame(
        {"Name": full_names, "Town": right.city, "Born": right.birth_date}
    )


def wait_for_jobs(widget):
    jobs.wait()
    assert not widget.error
    return widget


def run_link(widget):
    wait_for_jobs(widget).plan_view.link_button.click()
    return wait_for_jobs(widget)


def press_key(widget, key):
    widget.results_view.pair.shortcuts.handle_press(key)
    wait_for_jobs(widget)


def execute_code(widget):
    return run_copied_code(widget)["result"]


def test_columns_are_paired_confirmed_and_corrected(tables_to_link):
    widget = wait_for_jobs(LinkStep(*tables_to_link))
    assert widget.tabs.selector.value == COLUMNS_TAB
    assert widget.result is None
    assert widget.plan.columns == {
        "first_name + last_name": "Name",
        "city": "Town",
        "birth_date": "Born",
    }
    widget.plan_view.pairs.handle_message({"event": "menu", "row": 2, "value": ""})
    assert "city" not in run_link(widget).result.columns
    assert widget.tabs.selector.value == LINKS_TAB
    assert len(widget.result.pairs) > 50


def test_threshold_and_answers_round_trip_as_choices_and_code(tables_to_link):
    widget = run_link(LinkStep(*tables_to_link))
    initial_link_count = len(widget.result.pairs)
    widget.results_view.slider.value = 0.99
    assert len(wait_for_jobs(widget).result.pairs) < initial_link_count
    widget.results_view.links.handle_message({"event": "cell", "row": 0, "column": 0})
    for key in "nyu":
        press_key(widget, key)
    press_key(widget, "z")
    rejected, accepted = (item[:2] for item in widget.answers)
    pairs = set(zip(widget.result.pairs.left, widget.result.pairs.right, strict=True))
    assert accepted in pairs
    assert rejected not in pairs
    pd.testing.assert_frame_equal(execute_code(widget).pairs, widget.result.pairs)
    restored = wait_for_jobs(
        LinkStep(*tables_to_link, choices=json.loads(json.dumps(widget.choices)))
    )
    pd.testing.assert_frame_equal(restored.result.pairs, widget.result.pairs)


def test_restored_answers_resolve_to_original_rows(tables_to_link):
    left, right = (item.reset_index(drop=True) for item in tables_to_link)
    widget = run_link(wait_for_jobs(LinkStep(left, right)))
    for index in (0, 1):
        widget.results_view.links.handle_message({"event": "cell", "row": index * 3, "column": 0})
        press_key(widget, "n")
    retained_answer, dropped_answer = widget.answers
    choices = json.loads(json.dumps(widget.choices))

    edited = left.drop(dropped_answer.left)[::-1].reset_index(drop=True)
    restored = wait_for_jobs(LinkStep(edited, right, choices=choices))
    [answer] = restored.answers
    assert (
        edited.loc[answer.left].equals(left.loc[retained_answer.left])
        and answer[1:] == retained_answer[1:]
    )
    assert "Set aside 1 answer" in restored.results_view.answer_notice.text
    reverted = wait_for_jobs(
        LinkStep(left, right, choices=json.loads(json.dumps(restored.choices)))
    )
    assert set(reverted.answers) == {retained_answer, dropped_answer}
    assert len(restored.results_view.unlinked_right.frame) == restored.result.summary.right_unlinked

    fixed = left.assign(checked="yes")
    assert wait_for_jobs(LinkStep(fixed, right, choices=choices, original=left)).answers == [
        retained_answer,
        dropped_answer,
    ]


def test_answers_resolve_canonical_review_rows():
    widget = wait_for_jobs(LinkStep(INCOMING, CANONICAL))
    widget.plan_view.method.value = "canonical"
    assert list(run_link(widget).result.review.canonical_id) == ["C1", "C2"]
    press_key(widget, "n")
    assert widget.result.summary["review"] == 1
    press_key(widget, "n")
    assert list(widget.result.matches.status) == ["new", "matched", "new"]
    assert list(widget.result.canonical.id) == ["C1", "C2", "C3", "C4", "C5"]
    press_key(widget, "z")
    press_key(widget, "y")
    assert list(widget.result.matches.canonical_id) == ["C2", "C3", "C4"]
    assert widget.result.summary == {
        "rows": 3,
        "matched": 2,
        "review": 0,
        "new": 1,
        "unparsed": 0,
        "canonical": 4,
    }
    pd.testing.assert_frame_equal(execute_code(widget).matches, widget.result.matches)
    with pytest.raises(wb.WorkbenchError, match="not under review"):
        widget.result.settle({0: "C1"})


def test_missing_file_is_requested_and_reopened_after_restart(tables_to_link, tmp_path):
    tables_to_link[1].to_csv(tmp_path / "second.csv", index=False)
    widget = wait_for_jobs(LinkStep(tables_to_link[0], folder=tmp_path))
    assert widget.tabs.selector.value == RIGHT_FILE_TAB
    widget.load_steps[1].picker.select_path("second.csv")
    assert f"wb.read({(tmp_path / 'second.csv').as_posix()!r}" in run_link(widget).code.replace(
        "(\n    ", "("
    )
    restored = wait_for_jobs(LinkStep(tables_to_link[0], folder=tmp_path, choices=widget.choices))
    assert restored.result.summary == widget.result.summary


def test_link_without_column_pairs_shows_error():
    widget = wait_for_jobs(LinkStep(INCOMING[["City"]], CANONICAL[["city"]]))
    widget.plan_view.pairs.handle_message({"event": "menu", "row": 0, "value": ""})
    widget.plan_view.link_button.click()
    jobs.wait()
    assert "Pair at least one column" in widget.error


def select_menu(widget, row, value):
    widget.plan_view.pairs.handle_message({"event": "menu", "row": row, "value": value})


def answer_link(widget, row, key):
    widget.results_view.links.handle_message({"event": "cell", "row": row, "column": 0})
    press_key(widget, key)


def test_unchanged_suggestion_gives_result_of_default_link_call(tables_to_link):
    widget, expected = run_link(LinkStep(*tables_to_link)), wb.link(*tables_to_link)
    pd.testing.assert_frame_equal(widget.result.pairs, expected.pairs)
    assert "wb.link(left, right)" in widget.code
    _, sheets = download_sheets(widget, widget.results_view.download_controls)
    [sheet] = sheets.values()
    assert list(sheet) == ["link_score", *tables_to_link[0], *tables_to_link[1]]


def test_editing_one_pair_keeps_other_roles_and_chosen_role_is_used(tables_to_link):
    widget = wait_for_jobs(LinkStep(*tables_to_link))
    select_menu(widget, 2, "role:text")
    expected = wb.link(*tables_to_link).roles | {"city": "text"}
    assert run_link(widget).result.roles == expected
    pd.testing.assert_frame_equal(execute_code(widget).pairs, widget.result.pairs)
    assert LinkStep(*tables_to_link, choices=widget.choices).result.roles == expected

    select_menu(widget, 2, "")
    assert "before you last changed" in widget.results_view.plan_notice.text
    widget.results_view.plan_notice.buttons["Link again"].click()
    assert widget.result.roles == {"first_name + last_name": "person", "birth_date": "date"}
    assert not widget.results_view.plan_notice.text


def test_answers_survive_changes_of_pairs_method_and_file(tables_to_link):
    left, right = tables_to_link
    widget = run_link(LinkStep(left, right))
    answer_link(widget, 0, "n")
    answers = list(widget.answers)
    select_menu(widget, 2, "")
    assert run_link(widget).answers == answers

    widget.plan_view.method.value = "canonical"
    wait_for_jobs(widget)
    select_menu(widget, 2, "use:id_columns")
    assert run_link(widget).answers == []
    widget.plan_view.method.value = "likeness"
    assert run_link(widget).answers == answers

    widget.load_steps[0].set_table(left[::-1], {})
    assert wait_for_jobs(widget).answers == answers


def test_rows_with_several_links_are_reported_with_remedy(tables_to_link):
    left, right = tables_to_link
    widget = wait_for_jobs(LinkStep(left, pd.concat([right, right])))
    widget.plan_view.relation.value = "many_to_many"
    notice = run_link(widget).results_view.result_notice
    line_count = len(widget.result.joined) - widget.result.summary.right_unlinked
    assert f"450 rows of the first file become {line_count:,} lines" in notice.text
    notice.buttons["Keep each row's best link"].click()
    assert widget.result.pairs.left.is_unique
    assert "become" not in notice.text


@pytest.mark.parametrize("header", ["Address 1", "addr", "Property Address"])
def test_canonical_download_joins_on_id_and_holds_incoming_cells(header):
    widget = wait_for_jobs(LinkStep(INCOMING, CANONICAL.rename(columns={"address": header})))
    widget.plan_view.method.value = "canonical"
    assert wait_for_jobs(widget).plan.column_uses["Street Address"] == "address"
    _, sheets = download_sheets(run_link(widget), widget.results_view.download_controls)
    joined = sheets["matches"].merge(sheets["canonical"], on="canonical_id", suffixes=("", "_set"))
    assert joined[header].tolist() == ["1 ELM ST", "1 ELM ST", "9 Oak Road", "4 Bay Ln"]
    assert joined[f"{header}_set"].tolist() == ["1 Elm St", "1 Elm Street", "9 Oak Rd", "4 Bay Ln"]


def test_canonical_link_without_address_is_reported():
    widget = wait_for_jobs(LinkStep(INCOMING, CANONICAL))
    widget.plan_view.method.value = "canonical"
    wait_for_jobs(widget)
    select_menu(widget, 1, "use:id_columns")
    assert "No column is used as the address" in run_link(widget).results_view.result_notice.text


def test_next_question_appears_before_learning_ends_and_result_is_that_of_review(tables_to_link):
    widget = run_link(LinkStep(*tables_to_link))
    review, pair_view = wb.Review(wb.link(*tables_to_link)), widget.results_view.pair
    question, initial_result = review.next(), widget.result
    with jobs.UI_LOCK:  # No job can deliver its result.
        for key in "yny":
            pair_view.shortcuts.handle_press(key)
        assert widget.result is initial_result and not pair_view.buttons["same"].disabled
    assert widget.answers[0][:2] == (question.left, question.right)
    assert len({answer[:2] for answer in widget.answers}) == 3
    for answer in widget.answers:
        review.answer(*answer)
    pd.testing.assert_frame_equal(widget.result.pairs, review.links.pairs)
    assert "3 answers" in widget.results_view.effect.value


def test_effect_of_answers_is_counted_at_the_displayed_threshold(tables_to_link):
    links = wb.link(*tables_to_link)
    weakest = links.pairs.nsmallest(1, "score").iloc[0]
    answers = [Answer(weakest.left, weakest.right, "different")]
    effects = []
    for threshold in links.threshold, (weakest.score + 1) / 2:
        state = build_result_state(links, links.left, threshold, answers)
        before, after = (
            set(zip(pairs.left, pairs.right, strict=True))
            for pairs in (links.at(threshold).pairs, state.pairs)
        )
        expected = Learning(1, len(after - before), len(before - after), 0, False)
        assert state.effect == expected.summary
        effects.append(state.effect)
    assert effects[0] != effects[1]


def test_rejected_lines_of_either_file_stay_visible(tmp_path):
    (tmp_path / "set.csv").write_text(CANONICAL.to_csv(index=False) + "C4,Barn,2 Ash Rd,Ely,x\n")
    widget = wait_for_jobs(LinkStep(INCOMING, tmp_path / "set.csv"))
    assert widget.tabs.selector.value == COLUMNS_TAB
    assert "set.csv: Left out line 5" in widget.files.notice.text
    widget.files.notice.buttons["See the second file"].click()
    assert widget.tabs.selector.value == RIGHT_FILE_TAB
