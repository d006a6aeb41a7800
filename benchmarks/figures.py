"""Draw the images in docs/images."""

from functools import partial

import credrank as cr
from credrank.plots.files import save
from tests.studies.public_data import ROOT, data_file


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


if __name__ == "__main__":
    draw_images()
