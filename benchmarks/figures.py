"""Draw the images in docs/images."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import PercentFormatter
from playwright.sync_api import sync_playwright
from scipy.stats import sem

import credrank as cr
from credrank.plots.files import save
from credrank.uncertainty.intervals import describe
from tests.studies.public_data import ROOT, data_file
from tests.studies.worlds import RESAMPLED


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
    draw_coverage(folder / "coverage.png")


def photograph(fit, path) -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = cr.report(fit, Path(folder, "report.html"), title="SWE-bench Verified")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.goto(report.as_uri())
        page.screenshot(path=path)


def draw_coverage(path, repeats=40) -> None:
    world, levels = RESAMPLED["SWE-bench Verified, 134 x 100 x 1"](), np.linspace(0.05, 0.95, 10)
    figure, ax = plt.subplots(figsize=(5, 3.8), layout="constrained")
    ax.plot([0, 1], [0, 1], color="grey", linewidth=0.8)
    kinds = {"credrank": {}, "Games taken as independent": {"dependence": "independent"}}
    for label, options in kinds.items():
        held = []
        for repeat in range(repeats):
            draws = cr.fit(world.draw(np.random.default_rng([2, repeat])), **options).draws()
            ends = (describe(draws.to_numpy(), level) for level in levels)
            inside = [(e["hdi_low"] <= world.truth) & (world.truth <= e["hdi_high"]) for e in ends]
            held.append(np.mean(inside, axis=1))
        ax.errorbar(levels, np.mean(held, axis=0), 2 * sem(held), marker="o", ms=4, label=label)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="The interval says", ylabel="It holds the truth", xlim=(0, 1), ylim=(0, 1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    draw_images()
