import threading
import zipfile
from functools import partial
from io import BytesIO

import ipywidgets as w
import pandas as pd
import pytest

from tests.widgets.helpers import capture_download, download_sheets
from workbench import WorkbenchError
from workbench.io.write import write_table
from workbench.utils import progress
from workbench.widgets.components import markup
from workbench.widgets.components.controls import HtmlText, Tabs, create_button, escape_label
from workbench.widgets.components.downloads import DownloadControls
from workbench.widgets.components.panel import Panel
from workbench.widgets.components.traits import ResultTrait
from workbench.workspace import jobs


def raise_error():
    raise WorkbenchError("Try another file.")


def test_handler_error_stays_in_banner_until_next_action():
    panel, failing_button, passing_button = Panel(), create_button("Bad"), create_button("Good")
    panel.on(failing_button, raise_error)
    panel.on(passing_button, lambda: None)
    failing_button.click()
    assert panel.error == "Try another file."
    passing_button.click()
    assert panel.error == ""


@pytest.mark.parametrize("failing", ["compute_result", "handle_result"])
def test_job_error_appears_in_banner(failing):
    panel = Panel()
    panel.run_job("Dividing", lambda: 1 / (failing != "compute_result"), lambda _: 1 / 0)
    jobs.wait()
    assert "ZeroDivisionError" in panel.error
    assert panel.header.progress == {}


def test_stale_result_never_replaces_newer_one():
    panel, results, started, release = Panel(), [], threading.Event(), threading.Event()
    panel.run_job("Slow", lambda: started.set() or release.wait(), lambda _: results.append("old"))
    started.wait()
    panel.run_job("Quick", lambda: "new", lambda result: (results.append(result), release.set()))
    jobs.wait()
    assert results == ["new"]


def test_cancel_stops_job_at_next_progress_report():
    panel, results, started = Panel(), [], threading.Event()

    def run_until_cancelled():
        while True:
            progress.report_progress("Counting", 1, 4)

    panel.header.observe(lambda change: change.new.get("share") and started.set(), "progress")
    panel.run_job("Starting", run_until_cancelled, results.append)
    started.wait()
    assert panel.header.progress == {"text": "Counting", "share": 0.25, "cancellable": True}
    panel.cancel_jobs()
    jobs.wait()
    assert (results, panel.header.progress, panel.error) == ([], {}, "")


def test_delayed_job_that_is_replaced_never_starts():
    panel, executed = Panel(), []
    panel.run_job("Typing", lambda: executed.append("a"), lambda _: None, delay=60)
    panel.run_job("Typing", lambda: executed.append("ab"), lambda _: None)
    jobs.wait()
    assert executed == ["ab"]


def test_suppress_events_skips_handlers():
    panel, slider, values = Panel(), w.IntSlider(), []
    panel.on(slider, lambda: values.append(slider.value))
    with panel.suppress_events():
        slider.value = 1
    slider.value = 2
    assert values == [2]


def test_several_files_download_as_one_archive(monkeypatch):
    panel, sent = Panel(), []
    monkeypatch.setattr(panel.header, "send", lambda *message: sent.append(message))
    panel.download("out.csv", lambda p: (p.write_text("a"), p.with_stem("more").write_text("b")))
    jobs.wait()
    (_, [content]), (save_message,) = sent
    assert save_message == {"event": "save", "name": "out.zip"}
    assert sorted(zipfile.ZipFile(BytesIO(content)).namelist()) == ["more.csv", "out.csv"]


def test_user_text_is_escaped():
    markup_text = '"><script>alert(1)</script>'
    fragments = [
        markup_text,
        markup.render_tiles(markup.render_tile(markup_text, markup_text, markup_text)),
        markup.render_notes([markup_text]),
    ]
    html = HtmlText(
        *fragments,
        markup.render_tag("p", markup_text, title=markup_text),
        markup.render_empty_state(markup_text, markup_text),
    ).value
    assert "<script" not in html
    assert html.count("&lt;script") == 9
    assert "$" not in escape_label("$x^2$")


class SlowPanel(Panel):
    result = ResultTrait()

    def start_job(self, compute_result):
        self.run_job("Working", compute_result, partial(setattr, self, "result"), delay=0.05)


def test_reading_result_waits_for_pending_job_except_in_handler():
    panel, seen = SlowPanel(), []
    panel.wrap_handler(lambda: (panel.start_job(lambda: "new"), seen.append(panel.result)))()
    assert (seen, panel.result) == ([None], "new")


def test_download_waits_for_job_of_nested_panel():
    panel, nested = Panel(), SlowPanel()
    export = lambda: ("out", partial(write_table, nested.result))  # noqa: E731
    controls = DownloadControls(panel, "Download", export)
    panel.show(Tabs({"Visible": controls, "Hidden": nested}))
    nested.result = pd.DataFrame({"value": ["old"]})
    nested.start_job(lambda: pd.DataFrame({"value": ["new"]}))
    assert download_sheets(panel, controls)[1]["table"].value.tolist() == ["new"]


def test_deferred_handler_is_dropped_if_pending_job_fails():
    panel, calls = SlowPanel(), []
    with jobs.UI_LOCK:
        panel.start_job(raise_error)
        panel.run_when_idle("save", lambda: calls.append("saved"))
    jobs.wait()
    assert (calls, panel.error) == ([], "Try another file.")


def test_escaped_download_offers_both_remedies_as_buttons():
    panel, table = Panel(), pd.DataFrame({"value": ["=1+1"]})
    export = "out", partial(write_table, table)
    controls = DownloadControls(panel, "Download", lambda: export, suffix="csv")
    assert b"'=1+1" in capture_download(panel, controls.button.click)[1]
    assert "exact" not in panel.header.banner["text"]
    _, content = capture_download(panel, lambda: panel.run_banner_action("Download unescaped"))
    assert b"=1+1" in content and b"'" not in content
    capture_download(panel, controls.button.click)
    name, _ = capture_download(panel, lambda: panel.run_banner_action("Download as Excel"))
    assert name == "out.xlsx"


def test_click_on_disabled_button_is_ignored():
    panel, button, calls = Panel(), create_button("Once"), []
    panel.on(button, lambda: (calls.append(1), setattr(button, "disabled", True)))
    button.click()
    button.click()
    assert calls == [1]


def test_constructor_does_not_wait_for_its_own_job():
    class EagerPanel(SlowPanel):
        def __init__(self):
            super().__init__()
            self.start_job(lambda: "done")
            self.initial_result = self.result

    panel = EagerPanel()
    assert (panel.initial_result, panel.result) == (None, "done")


def test_progress_report_does_not_wait_for_handler():
    panel, reported = Panel(), threading.Event()
    with jobs.UI_LOCK:
        panel.run_job("Counting", lambda: (progress.report_progress("Rows"), reported.set()), len)
        assert reported.wait(60)
    jobs.wait()
