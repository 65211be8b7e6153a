"""The manual's links lead somewhere, and its pages can all be reached."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link within the project."""
    for inline, image in re.findall(r'\]\(([^)\s]+)\)|<img [^>]*src="([^"]+)"', prose(page)):
        name, _, anchor = (inline or image).partition("#")
        if "://" not in name:
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_and_anchors_resolve(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


@each_page
def test_no_page_teaches_importing_the_internal_modules(page):
    assert not re.findall(r"(?m)^\s*(?:from|import) kinetiq_\w+.*", page.read_text(encoding="utf-8"))


def test_every_page_and_picture_is_reached_from_the_readme():
    reached = [PAGES[0]]
    for page in (each for each in reached if each in PAGES):
        reached += [path for path in dict(links(page)) if path not in reached]
    assert not {path for path in (ROOT / "docs").rglob("*.*") if path not in reached}


def test_pages_that_the_code_names_exist():
    folders = ("backend", "kinetiq_blender", "operators", "panels")
    texts = (path.read_text(encoding="utf-8") for folder in folders for path in (ROOT / folder).rglob("*.py"))
    named = {name for text in texts for name in re.findall(r"\bdocs/[\w/-]+\.md", text)}
    assert named
    assert not {name for name in named if not (ROOT / name).exists()}
