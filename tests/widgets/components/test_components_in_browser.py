import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

GALLERY = """
import time

import altair as alt
import ipywidgets as w
import pandas as pd
from pathlib import Path

from workbench.utils import progress
from workbench import WorkbenchError
from workbench.utils.diagnostics import Remedy
from workbench.widgets.components import cells
from workbench.widgets.components import markup
from workbench.widgets.components.chart import ChartView
from workbench.widgets.components.controls import (
    HtmlText, Tabs, create_button, create_card, create_columns, create_row,
)
from workbench.widgets.components.shortcuts import KeyboardShortcuts
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.table import PagedTable
from workbench.widgets.load.upload import ChunkedUpload

class Gallery(Panel):
    code = "print('hello')"

def raise_error():
    raise WorkbenchError("<b>Not</b> like that.", remedy=Remedy("Count", "count"))

def run_until_cancelled():
    while True:
        progress.report_progress("Counting", 1, 3)
        time.sleep(0.05)

widget, status = Gallery("Gallery", "Every part of the toolkit"), HtmlText()
names = ["<img src=x onerror=alert(1)>", *(f"Alder {n}" for n in range(39))]
frame = pd.DataFrame({"<i>name</i>": names, "n": range(40)}, index=range(100, 140))
table = PagedTable(widget, "Names", select="one", page_size=8,
              on_select=lambda: status.show(f"chose {table.selected_labels}"))
table.show(frame, lambda rows: rows.assign(
    like=[cells.render_diff(name, "Aldor 1") for name in rows.iloc[:, 0]],
    share=[cells.render_meter(n / 9, f"{n}") for n in rows.n],
    spread=[cells.render_histogram([1, n, 3]) for n in rows.n],
    box=[cells.render_box_plot([0, 1, n, 9, 12]) for n in rows.n],
    kind=[cells.render_badge("chain", "warn") for n in rows.n],
), index="Row")
chart = ChartView(widget, "Bars", on_click=lambda datum: status.show(f"bar {datum['n']}"))
chart.show(alt.Chart(pd.DataFrame({"n": [1, 2]})).mark_bar().encode(x="n:O", y="n:Q")
           .properties(height=120))
upload = ChunkedUpload(widget, Path("uploads"), lambda path: status.show(f"got {path.name}"))
fail_button, job_button = create_button("Fail"), create_button("Work", "primary")
save_button = create_button("Save", "quiet")
widget.on(fail_button, raise_error)
count_button, ask_button, clicks = create_button("Count"), create_button("Ask"), []
widget.on(count_button, lambda: clicks.append(1))
show_count = lambda _: status.show(f"clicked {len(clicks)} times")
widget.offer_remedy("count", {"Show the count": show_count})
late_keys = KeyboardShortcuts(widget, {"n": ("late shortcut", print)}, autofocus=True)
widget.on(ask_button, lambda: widget.show(*widget.children[1:], late_keys))
widget.on(job_button, lambda: widget.run_job("Starting", run_until_cancelled, status.show))
widget.on(save_button, lambda: widget.download(
    "big.bin", lambda path: path.write_bytes(b"ab" * 6_000_000)))
widget.show(
    HtmlText(markup.render_tiles(markup.render_tile("Rows", 12345, "in all"),
                                 markup.render_tile("Share", "4%"))),
    create_row(w.Text(description="Search"), w.Dropdown(description="Sort", options=["a", "b"]),
        w.Checkbox(description="Tick"), w.ToggleButtons(options=["x", "y"]),
        fail_button, job_button, save_button, count_button, ask_button),
    create_columns(create_card("Table", table),
        create_card("", Tabs({"Chart": chart, "Text": w.Textarea()}),
            w.FloatSlider(description="Slide")), widths=(2, 1)),
    upload, status, KeyboardShortcuts(widget, {"y": ("yes", lambda: status.show("pressed y"))}),
)
"""


def test_components_render_and_handle_events(open_widget, tmp_path):
    page = open_widget(GALLERY)
    rows = page.locator("tbody tr")

    expect(rows.first).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator(".wb img, .wb th i").count() == 0
    rows.nth(7).click()
    expect(page.get_by_text("chose [107]")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(page.get_by_text("chose [108]")).to_be_visible()
    expect(page.get_by_text("9–16 of 40")).to_be_visible()
    page.keyboard.press("y")
    expect(page.get_by_text("pressed y")).to_be_visible()

    page.locator(".wb-chart .role-mark path").nth(1).click()
    expect(page.get_by_text("bar 2")).to_be_visible()

    page.get_by_role("button", name="Count", exact=True).dblclick()
    page.get_by_role("button", name="Count", exact=True).click()
    page.get_by_role("button", name="Fail").click()
    page.get_by_role("alert").get_by_role("button", name="Show the count").click()
    expect(page.get_by_text("clicked 2 times")).to_be_visible()

    page.get_by_label("Search").focus()
    page.get_by_role("button", name="Ask").dispatch_event("click")
    expect(page.get_by_text("late shortcut")).to_be_visible()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    expect(page.get_by_label("Search")).to_be_focused()

    page.get_by_role("button", name="Fail").click()
    expect(page.get_by_role("alert")).to_contain_text("<b>Not</b> like that.")
    page.get_by_role("button", name="Work").click()
    expect(page.get_by_text("Counting")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()

    page.get_by_role("button", name="Copy as Python").click()
    expect(page.locator(".wb-code pre")).to_have_text("print('hello')")

    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    download.value.save_as(tmp_path / "big.csv")
    assert (tmp_path / "big.csv").read_bytes() == b"ab" * 6_000_000

    page.locator("input[type=file]").set_input_files(tmp_path / "big.csv")
    expect(page.get_by_text("got big.csv")).to_be_visible()
    [uploaded] = (tmp_path / "uploads").glob("*/big.csv")
    assert uploaded.read_bytes() == b"ab" * 6_000_000


def test_slow_call_in_a_cell_leaves_no_closed_widget(open_widget):
    page = open_widget("""
        from workbench.utils import progress
        from workbench.widgets.components.panel import Panel

        progress.PROGRESS_BAR_DELAY_SECONDS = 0
        with progress.show_progress_bar():
            progress.report_progress("Matching")
        widget = Panel("Finished")
    """)
    expect(page.get_by_text("Finished")).to_be_visible()
    expect(page.locator(".jp-OutputArea-output")).to_have_count(1)
