"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import credrank as cr

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXTS = {page: page.read_text(encoding="utf-8") for page in PAGES}
EXAMPLES = {page: re.findall(r"```python\n(.*?)```", text, re.S) for page, text in TEXTS.items()}


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLES[page]], ids=lambda p: p.stem)
def test_examples_run(page, tmp_path, monkeypatch, request):
    if any("cr.datasets.load" in example for example in EXAMPLES[page]):
        monkeypatch.setenv("CREDRANK_DATA", str(request.getfixturevalue("shared")))
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in EXAMPLES[page]:
        exec(compile(example, page.name, "exec"), namespace)
    plt.close("all")
    assert namespace["cr"] is cr


def test_links_lead_to_files():
    links = [
        page.parent / target
        for page, text in TEXTS.items()
        for target in re.findall(r"\]\((?!http)([^)#]+)", text)
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_links_lead_to_headings():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.+)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    links = [
        (page.parent / target if target else page, anchor)
        for page, text in TEXTS.items()
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", text)
    ]
    assert links
    assert [(page.name, anchor) for page, anchor in links if anchor not in anchors(page)] == []


def test_every_public_name_is_documented():
    reference = TEXTS[ROOT / "docs" / "reference.md"]
    public = {name: getattr(cr, name) for name in cr.__all__}
    for owner in (cr.Ranking, cr.Fit, cr.Comparison):
        public |= {name: getattr(owner, name) for name in dir(owner) if not name.startswith("_")}
    public |= {name: getattr(cr.plots, name) for name in cr.plots.__all__}
    for name, value in public.items():
        assert re.search(rf"[`.]{name}\b", reference), name
        assert inspect.getdoc(value), name
