"""The code examples of the documentation run, and its relative links resolve."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE_FENCE_PATTERN = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
# Examples are read from stdin: spawned worker processes would import and rerun a script file.
EXEC_STDIN_SCRIPT = "import sys; exec(compile(sys.stdin.buffer.read(), sys.argv[1], 'exec'))"


def extract_script(page):
    """Concatenate the Python code blocks of `page`, preserving their line numbers."""
    text, lines = page.read_text("utf-8"), []
    for block in CODE_FENCE_PATTERN.finditer(text):
        if block[2] == "python":
            lines += [""] * (text.count("\n", 0, block.start(3)) - len(lines))
            lines += [line.removeprefix(block[1]) for line in block[3].splitlines()]
    return "\n".join(lines)


def extract_prose(page):
    return CODE_FENCE_PATTERN.sub("", page.read_text("utf-8"))


def extract_anchors(page):
    headings = re.findall(r"^#+ +(.+)", extract_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_valid_link(page, link):
    target = page.parent / unquote(link.path) if link.path else page
    if target.is_file() and target.suffix == ".md" and link.fragment:
        return unquote(link.fragment) in extract_anchors(target)
    return target.exists()


@pytest.mark.parametrize("page", list(filter(extract_script, PAGES)), ids=lambda page: page.name)
def test_python_examples_run_without_error(page, tmp_path):
    process = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", EXEC_STDIN_SCRIPT, str(page)],
        input=extract_script(page),
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        timeout=900,
        check=False,
    )
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    text = re.sub(r"(`+).+?\1", "", extract_prose(page))
    links = map(urlsplit, re.findall(r"\]\(([^)\s]+)", text))
    broken_links = [
        link.geturl() for link in links if not (link.scheme or is_valid_link(page, link))
    ]
    assert not broken_links


def test_index_page_lists_every_page():
    index_page = ROOT / "docs/README.md"
    listed_pages = set(re.findall(r"\]\(([\w-]+\.md)\)", extract_prose(index_page)))
    assert listed_pages | {index_page.name} == {page.name for page in ROOT.glob("docs/*.md")}
