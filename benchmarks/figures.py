"""Draw the images in docs/images."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import credrank as cr
from credrank.plots.files import save
from tests.studies.public_data import ROOT, data_file


def draw_images() -> None:
    fit = cr.fit(data_file("swebench-verified.jsonl"))

    def forest(ax):
        ax.figure.fixed_width = 860  # points
        title = f"SWE-bench Verified: top 20 of {len(fit.players)} agents"
        return cr.plots.forest(fit, top=20, caption=title, ax=ax)

    folder = ROOT / "docs" / "images"
    folder.mkdir(exist_ok=True)
    save(forest, folder / "swebench-forest.png", dpi=140)
    save(partial(cr.plots.comparison, fit, top=10), folder / "swebench-comparison.png", dpi=110)
    photograph(fit, folder / "swebench-report.png")


def photograph(fit, path) -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = cr.report(fit, Path(folder, "report.html"), title="SWE-bench Verified")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1000})
        page.goto(report.as_uri())
        page.screenshot(path=path)


if __name__ == "__main__":
    draw_images()
