"""Whatever the manual links to, or names as a file of this project, exists."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
#: The manual gives a source path from any of these.
BASES = [ROOT, ROOT / "isac_gym", ROOT / "agents", ROOT / "baselines"]
#: Files that the reader is told to write.
READERS_OWN = {"phy/receiver/zero_forcing.py"}
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r'(?:\]\(|src=")([^)"\s]+)', prose(page))
    return [target for target in targets if "://" not in target]


def is_broken(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return not target.exists() or bool(anchor and anchor not in anchors(target))


@every_page
def test_links_anchors_and_pictures_exist(page):
    assert [link for link in links(page) if is_broken(page, link)] == []


@every_page
def test_source_paths_exist(page):
    paths = set(re.findall(r"(?<![\w/.-])[\w.]+/[\w/.-]*", page.read_text(encoding="utf-8")))
    folders = {path.name for base in BASES for path in base.iterdir() if path.is_dir()}
    folders -= {".venv", "results"}  # Only a used checkout has these.
    named = {p.rstrip(".") for p in paths if p.split("/")[0] in folders or p.endswith(".py")}
    assert [p for p in named - READERS_OWN if not any((b / p).exists() for b in BASES)] == []


def test_every_page_and_picture_is_linked():
    linked = {
        (page.parent / to.partition("#")[0]).resolve() for page in PAGES for to in links(page)
    }
    assert {path.resolve() for path in ROOT.glob("docs/**/*.*")} - linked == set()
