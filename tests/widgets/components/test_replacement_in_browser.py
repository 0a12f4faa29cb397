"""Panels whose children load or render slowly."""

from playwright.sync_api import expect

WIDGET_CODE = """
import anywidget, ipywidgets as w
from workbench.widgets.components.panel import Panel

blocked, first, last = w.HTML("blocked view"), w.HTML("first view"), w.HTML("last view")

class Blocker(anywidget.AnyWidget):
    _esm = '''export default {async render({model, el}) {
        const target = await model.widget_manager.get_model("MODEL_ID");
        target.state_change = new Promise(resolve => { window.resumeRendering = resolve; });
        el.textContent = "blocker ready";
    }}'''.replace("MODEL_ID", blocked.model_id)

widget, controls = Panel(), [Blocker(), w.Button(description="One"), w.Button(description="Two")]
controls[1].on_click(lambda _: widget.show(*controls, first, blocked))
controls[2].on_click(lambda _: widget.show(*controls, last))
widget.show(*controls)
"""


SLOW_MODULE_CODE = """
import anywidget, ipywidgets as w, traitlets as t
from workbench.widgets.components.panel import Panel

class SlowModule(anywidget.AnyWidget):
    _esm = '''await new Promise(resolve => setTimeout(resolve, 2500));
    export default {render({model, el}) {
        const draw = () => { el.textContent = model.get("text"); };
        model.on("change:text", draw);
        draw();
    }}'''
    text = t.Unicode("loaded").tag(sync=True)

widget, add, change = Panel("Slow"), w.Button(description="Add"), w.Button(description="Change")
add.on_click(lambda _: widget.show(change, SlowModule()))
change.on_click(lambda _: setattr(widget.children[-1], "text", "updated"))
widget.show(add)
"""


def test_widget_that_loads_slowly_still_receives_messages(open_widget):
    page = open_widget(SLOW_MODULE_CODE)
    expect(page.get_by_role("heading", name="Slow")).to_be_visible()
    page.get_by_role("button", name="Add").click()
    expect(page.get_by_text("loaded")).to_be_visible()
    page.get_by_role("button", name="Change").click()
    expect(page.get_by_text("updated")).to_be_visible()


def test_only_the_latest_content_remains(open_widget):
    page = open_widget(WIDGET_CODE)
    expect(page.get_by_text("blocker ready")).to_be_visible()
    page.get_by_role("button", name="One").click()
    expect(page.get_by_text("first view")).to_be_visible()
    page.get_by_role("button", name="Two").click()
    expect(page.get_by_text("last view")).to_be_visible()
    with page.expect_console_message(lambda message: "processLuminoMessage" in message.text):
        page.evaluate("resumeRendering()")
    expect(page.locator(".widget-html-content")).to_have_text(["last view"])
