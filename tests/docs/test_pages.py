"""The README and docs/: their code prints what they show, and their links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

from tests.docs.pages import run_page, runs

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OTHERS = [ROOT / "CHANGELOG.md", ROOT / "models" / "README.md"]


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", read(page))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(("page", "modules"), runs(PAGES))
def test_the_code_runs(page, modules, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    done = run_page(page, tmp_path, modules)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [*PAGES, *OTHERS], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_within_the_project_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\(([^\s:)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@pytest.mark.parametrize(
    ("markdown", "status"),
    [
        ("```python\nx = 2\n```\n\n```python\nprint(x)\n```\n\n```text\n2\n```\n", 0),
        ("```python\nprint(1)\n```\n\n```text\n2\n```\n", 1),
        ('```python\npass\n```\n\n```json\n{"level": "INFO"}\n```\n', 1),
        ("- item\n\n  ```python\n  assert False\n  ```\n", 1),
        ("```python\nimport asyncio\nawait asyncio.sleep(0)\nassert False\n```\n", 1),
        ("<!-- not run: needs a GPU -->\n```python\nassert False\n```\n", 0),
        ("<!-- not run: needs a GPU -->\n```python\n(\n```\n", 1),
        ("<!-- requires: absent_module -->\n```python\nassert False\n```\n", 0),
        ("<!-- requires: json -->\n```python\nassert False\n```\n", 1),
    ],
)
def test_the_runner_tells_a_wrong_page_from_a_right_one(markdown, status, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(markdown, encoding="utf-8")
    assert run_page(page, tmp_path, ["json"]).returncode == status
