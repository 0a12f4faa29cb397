import pandas as pd
import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser import wait_until_idle
from workbench.widgets.values.cluster_list import PAGE_SIZE
from workbench.workspace import jobs

CITIES = ["Chicago"] * 30 + ["CHICAGO", "CHICAGO", "Chicgo", "Oslo", "Oslo", "oslo", "NYC", None]


@pytest.fixture
def table():
    return pd.DataFrame({"id": range(len(CITIES)), "city": CITIES, "team": "<b>x</b>"})


def create_cleaner(*arguments, **options):
    cleaner = wb.widgets.ValueCleaner(*arguments, **options)
    jobs.wait()
    assert not cleaner.error
    return cleaner


def send_event(cleaner, event, **arguments):
    cleaner.cluster_list.handle_message({"event": event, **arguments})


def get_replacements(cleaner):
    jobs.wait()
    return dict(cleaner.replacements[["value", "canonical"]].to_numpy())


def test_only_accepted_clusters_are_applied_and_undo_restores_the_decisions(table):
    cleaner = create_cleaner(table)
    assert cleaner.column_selector.value == "city" and cleaner.apply_button.disabled
    send_event(cleaner, "accept", cluster=0, value=True)
    send_event(cleaner, "exclude", index=2, value=True)
    cleaner.apply_button.click()
    jobs.wait()
    assert cleaner.steps == ({"column": "city", "replacements": {"CHICAGO": "Chicago"}},)
    assert set(cleaner.table["city"].dropna()) == {"Chicago", "Chicgo", "Oslo", "oslo", "NYC"}
    cleaner.undo_button.click()
    assert get_replacements(cleaner) == {"CHICAGO": "Chicago"}
    assert cleaner.table.equals(table) and not cleaner.steps


def test_excluding_the_canonical_value_promotes_the_next(table):
    cleaner = create_cleaner(table, "city")
    send_event(cleaner, "use", index=0)
    send_event(cleaner, "exclude", index=0, value=True)
    assert get_replacements(cleaner) == {"Chicgo": "CHICAGO"}


def test_search_finds_a_single_value_to_rename(table):
    cleaner = create_cleaner(table, "city")
    cleaner.search_box.value = "nyc"
    jobs.wait()
    [cluster] = cleaner.cluster_list.page["clusters"]
    with pytest.raises(wb.WorkbenchError, match="cannot be empty"):
        send_event(cleaner, "edit", cluster=cluster["cluster"], value=" ")
    send_event(cleaner, "edit", cluster=cluster["cluster"], value="New York")
    cleaner.search_box.value = ""
    assert get_replacements(cleaner) == {"NYC": "New York"}
    assert cleaner.cluster_list.page["total"] == 3


def test_decisions_survive_another_column_but_not_a_larger_cluster(table):
    cleaner = create_cleaner(table, "city")
    cleaner.tolerance_selector.value = "strict"
    jobs.wait()
    cleaner.accept_button.click()
    stale_version = cleaner.cluster_list.page["version"]
    cleaner.column_selector.value = "team"
    assert get_replacements(cleaner) == {}
    cleaner.column_selector.value = "city"
    assert get_replacements(cleaner) == {"CHICAGO": "Chicago", "oslo": "Oslo"}
    cleaner.tolerance_selector.value = "standard"
    jobs.wait()
    send_event(cleaner, "accept", cluster=0, value=True, version=stale_version)
    assert get_replacements(cleaner) == {"oslo": "Oslo"}


def test_steps_and_code_are_shared_with_the_rule_editor(table):
    rule_step = {"checks": "Named: city <> ''", "fixes": "Named: SkipRecord()", "definitions": ""}
    cleaner = create_cleaner(table, steps=[rule_step])
    assert cleaner.undo_button.disabled
    cleaner.accept_button.click()
    cleaner.apply_button.click()
    jobs.wait()
    editor = wb.widgets.RuleEditor(table, steps=cleaner.steps)
    jobs.wait()
    for panel in cleaner, editor:
        exec(panel.code, namespace := {"table": table})
        assert namespace["fixed"].equals(panel.table)
        assert panel.table["city"].value_counts().to_dict() == {"Chicago": 33, "Oslo": 3, "NYC": 1}


def test_browser_receives_one_page_and_accept_all_covers_every_page():
    names = [f"{word} {number}" for number in range(500) for word in ("Ward", "WARD")]
    cleaner = create_cleaner(pd.DataFrame({"ward": names}))
    send_event(cleaner, "turn", by=1)
    page = cleaner.cluster_list.page
    assert (page["start"], page["total"], len(page["clusters"])) == (PAGE_SIZE, 500, PAGE_SIZE)
    cleaner.accept_button.click()
    assert len(cleaner.replacements) == 500


def test_clusters_are_edited_and_applied_in_the_browser(open_widget):
    page = open_widget(f"""
        import pandas as pd, workbench as wb
        cities = {CITIES!r} + ["<i>Rome</i>", "<i>ROME</i>"]
        widget = wb.widgets.ValueCleaner(pd.DataFrame({{"city": cities}}))
    """)
    expect(page.get_by_role("button", name="Use <i>ROME</i>", exact=True)).to_contain_text("<i>")
    page.get_by_role("checkbox", name="Accept Chicago").check()
    page.get_by_role("button", name="Leave Chicgo out").click()
    page.get_by_role("button", name="Put Chicgo back").wait_for()
    page.get_by_label("New value for Oslo").fill("Christiania")
    page.get_by_role("button", name="Apply", exact=True).click()
    page.get_by_text("Replaced 3 spellings in 5 rows of city.").wait_for()
    wait_until_idle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the table").click()
    counts = wb.read(download.value.path())["city"].value_counts()
    assert counts[["Chicago", "Chicgo", "Christiania"]].tolist() == [32, 1, 3]
