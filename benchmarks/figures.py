"""Draw the images in docs/images, and measure the report on public data.

python -m benchmarks.figures            the images
python -m benchmarks.figures --reports  also the time and size of each report
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import credrank as cr
from benchmarks.common import ROOT, data_file, markdown
from credrank.plots.files import save

REPORTS = {
    "Chatbot Arena": "chatbot-arena.json",
    "SWE-bench Verified": "swebench-verified.jsonl",
    "International football": "international-football.csv",
}


def draw_images() -> None:
    fit = cr.fit(data_file("swebench-verified.jsonl"))

    def forest(ax):
        ax.figure.fixed_width = 860  # points: wide and short, for the README's first screen
        title = f"SWE-bench Verified: top 20 of {len(fit.players)} agents"
        return cr.plots.forest(fit, top=20, caption=title, ax=ax)

    folder = ROOT / "docs" / "images"
    folder.mkdir(exist_ok=True)
    save(forest, folder / "swebench-forest.png", dpi=140)
    save(partial(cr.plots.comparison, fit, top=10), folder / "swebench-comparison.png", dpi=110)
    save(partial(cr.plots.rank_probabilities, fit, top=15), folder / "swebench-ranks.png", dpi=110)


def measure_reports() -> pd.DataFrame:
    rows = []
    for title, name in REPORTS.items():
        fit = cr.fit(data_file(name))
        with TemporaryDirectory() as folder:
            start = time.process_time()
            size = (
                cr.report(fit, Path(folder, "a.html"), title=title, progress=False).stat().st_size
            )
            seconds = time.process_time() - start
        rows.append([title, len(fit.players), f"{size / 1e6:.1f}", f"{seconds:.0f}"])
    return pd.DataFrame(rows, columns=["Data", "Players", "MB", "CPU seconds"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--reports", action="store_true", help="also measure the reports")
    reports = parser.parse_args().reports
    draw_images()
    if reports:
        print(markdown(measure_reports()))
