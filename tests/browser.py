"""Fixtures that drive the Chromium on PATH against servers started by the tests.

A test fails if its page requests another origin or logs an error.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack, contextmanager

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

TIMEOUT_SECONDS = int(os.environ.get("WORKBENCH_TEST_TIMEOUT", 180))
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
SERVE_SCRIPT = (
    "import pathlib, sys; from workbench.apps.launch import serve_notebook;"
    "serve_notebook(pathlib.Path(sys.argv[1]), port=int(sys.argv[2]), browser=False)"
)
# A `Box` of ipywidgets sends "resize" to its children once all have rendered, also to those that it
# has removed meanwhile. Lumino logs the resulting exception, and the page is unaffected.
RESIZE_AFTER_REMOVAL_ERROR = (
    "TypeError: Cannot read properties of null (reading 'processLuminoMessage')"
)


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def write_notebook(path, code):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [nbformat.v4.new_code_cell(textwrap.dedent(code).strip())]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@contextmanager
def run_server(arguments, directory):
    """Run Python with `arguments` in `directory`, and yield the URL that it prints."""
    log = directory / f".server-{time.monotonic_ns()}.log"
    jupyter_directories = {
        f"JUPYTER{name}_DIR": str(directory / ".jupyter" / name)
        for name in ("_CONFIG", "_RUNTIME", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    with log.open("wb") as output:
        server = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=directory,
            env=os.environ | jupyter_directories,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        url_pattern = r"http://127\.0\.0\.1:\d+/\S*token=\w+"
        while not (url_match := re.search(url_pattern, log.read_text(encoding="utf-8"))):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
            time.sleep(0.2)
        yield url_match[0]
    finally:
        server.terminate()
        server.wait(TIMEOUT_SECONDS)


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
        yield browser
        browser.close()


def find_chromium():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


@contextmanager
def open_monitored_page(browser, url, theme="light"):
    """Yield a page 1280 pixels wide, and assert no external request and no console error."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, color_scheme=theme)
    context.set_default_timeout(TIMEOUT_SECONDS * 1000)
    problems = []

    def abort_request(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    def record_console_error(message):
        if message.type == "error" and not message.text.startswith(RESIZE_AFTER_REMOVAL_ERROR):
            problems.append(f"{message.text} ({message.location['url']})")

    context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), abort_request)
    page = context.new_page()
    page.on("console", record_console_error)
    page.on("pageerror", lambda error: problems.append(str(error)))
    try:
        page.goto(url)
        yield page
        assert not problems, problems
    finally:
        context.close()


def wait_until_idle(page):
    """Wait until the panels are rendered and no background job is running."""
    failed = page.locator("[data-mime-type='application/vnd.jupyter.stderr']", has_text="Traceback")
    page.locator(".wb").or_(failed).first.wait_for()
    assert not failed.count(), failed.inner_text()
    page.wait_for_timeout(400)
    expect(page.locator(".wb-progress:not([hidden])")).to_have_count(0)


def go_to_step(page, step):
    """Open the workflow step named `step`."""
    page.get_by_role("navigation").get_by_role("button", name=step).click()
    wait_until_idle(page)


def save_screenshots(page, stem):
    """Save the whole page in both themes, as `stem`-light.png and `stem`-dark.png."""
    for theme in ("dark", "light"):
        page.evaluate("theme => document.documentElement.dataset.wbTheme = theme", theme)
        page.screenshot(path=f"{stem}-{theme}.png", full_page=True)


@pytest.fixture(scope="module")
def chromium():
    """Module-scoped, since Playwright's event loop conflicts with tests that run their own."""
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def open_command(chromium, tmp_path):
    """`open_command("app", "people.csv")` runs that command in `tmp_path` and returns its page."""
    with ExitStack() as stack:

        def start_command(*arguments):
            command = ["-m", "workbench", *arguments, "--no-browser", f"--port={find_free_port()}"]
            url = stack.enter_context(run_server(command, tmp_path))
            return stack.enter_context(open_monitored_page(chromium, url))

        yield start_command


@pytest.fixture
def open_widget(chromium, tmp_path):
    """`open_widget(code)` runs `code` in `tmp_path` and returns a page that shows its `widget`."""
    with ExitStack() as stack:

        def start_widget(code):
            # Voilà drops messages that a widget sends while the page is connecting.
            epilogue = "\nfrom workbench.widgets import jobs\njobs.wait()\nwidget"
            write_notebook(tmp_path / "widget.ipynb", textwrap.dedent(code) + epilogue)
            command = ["-c", SERVE_SCRIPT, tmp_path / "widget.ipynb", find_free_port()]
            url = stack.enter_context(run_server(command, tmp_path))
            page = stack.enter_context(open_monitored_page(chromium, url))
            wait_until_idle(page)
            return page

        yield start_widget
