"""Regenerate the screenshots from the built-in sample: `python -m docs.images.retake`."""

import tempfile
from pathlib import Path
from typing import Any

from tests import browser

IMAGE_DIRECTORY = Path(__file__).parent


def save_screenshot(page: Any, name: str, theme: str, height: int) -> None:
    browser.wait_until_idle(page)
    page.mouse.move(0, 0)
    page.set_viewport_size({"width": 1280, "height": height})
    page.evaluate("theme => document.documentElement.dataset.wbTheme = theme", theme)
    page.wait_for_timeout(1000)
    page.screenshot(
        path=IMAGE_DIRECTORY / f"{name}.png", style="html { scrollbar-gutter: auto !important }"
    )


def main() -> None:
    command = ["-m", "workbench", "app", "--no-browser", f"--port={browser.find_free_port()}"]
    with (
        tempfile.TemporaryDirectory() as directory,
        browser.launch_chromium() as chromium,
        browser.run_server(command, Path(directory)) as url,
        browser.open_monitored_page(chromium, url) as page,
    ):
        size_four_cell = page.get_by_role("cell", name="4", exact=True)
        page.locator(".wb-cluster-list tbody tr", has=size_four_cell).first.click()
        save_screenshot(page, "match", "light", 1038)
        browser.go_to_step(page, "Review")
        save_screenshot(page, "review", "dark", 684)
        browser.go_to_step(page, "Profile")
        save_screenshot(page, "profile", "light", 730)


if __name__ == "__main__":
    main()
