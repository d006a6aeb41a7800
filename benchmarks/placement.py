"""What `cr.plan` saves over random questions, and how often its intervals hold."""

import argparse

import numpy as np
import pandas as pd
from scipy.stats import norm

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies.placement import from_older, strangers, study, worth
from tests.studies.public_data import data_file

Z = norm.ppf(0.975)


def from_others(data):
    """Each model that has every score, with all the others as its board."""
    scores = data.mean_scores
    whole = np.flatnonzero(~np.isnan(scores).any(axis=1))
    return [(np.delete(scores, each, axis=0), scores[each]) for each in whole]


def row(label, budget, runs, *, textbook=False):
    squares, by_width = runs["error"] ** 2, (runs["width"].mean() / (2 * Z)) ** 2
    cells = {"Placed": label, "Budget": budget, "Runs": len(runs)}
    cells |= {"Score held": percent(runs["held"]), "Rank held": percent(runs["rank_held"])}
    cells |= {"Half-width": f"{50 * runs['width'].mean():.1f}"}
    cells |= {"RMSE": f"{100 * np.sqrt(squares.mean()):.2f}"}
    if not squares.mean() > 1e-20:
        return cells | {"Worth, by error": "-", "Worth, by width": "-"}
    equal = worth(runs, squares.mean())
    error = equal - worth(runs, squares.mean() + squares.sem())
    cells["Worth, by error"] = f"{equal:.0f} ± {error:.0f}"
    cells["Worth, by width"] = f"{worth(runs, by_width):.0f}"
    if textbook and equal < 0.6 * runs["size"].iloc[0]:  # past that, nobody would allow repeats
        plain = [worth(runs, each, finite=False) for each in (squares.mean(), by_width)]
        cells["With repeats"] = "{:.0f}, {:.0f}".format(*plain)
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="of most rows")
    runs = parser.parse_args().runs
    swebench = cr.read(data_file("swebench-verified.jsonl"))
    newest = from_older(swebench, slice(-40, None))
    terminal, humaneval, mmlu = (
        from_others(cr.read(data_file(name)))
        for name in ("terminal-bench.jsonl", "humaneval-plus.jsonl", "mmlu-pro.csv")
    )
    real = [
        ("SWE-bench, 40 newest", newest, 100, 4 * runs),
        *(("SWE-bench, 40 newest", newest, budget, runs) for budget in (5, 25, 50, 250, 480)),
        ("Terminal-Bench", terminal, 25, runs),
        ("HumanEval+", humaneval, 40, runs),
        ("SWE-bench, 40 before those (tuning)", from_older(swebench, slice(-80, -40)), 100, runs),
        ("MMLU-Pro (tuning)", mmlu, 500, runs // 3),
    ]
    studies = [(label, budget, study(cases, budget, count)) for label, cases, budget, count in real]
    print(
        markdown(pd.DataFrame(row(*each, textbook=True) for each in studies).fillna("-")),
        end="\n\n",
    )
    first = studies[0][2]
    print(
        f"First row: bias {100 * first['error'].mean():.2f} ± {100 * first['error'].sem():.2f} "
        f"points; worst agent held {100 * first.groupby('case')['held'].mean().min():.0f}%; "
        f"{first['places'].mean():.0f} places in a rank interval.\n"
    )

    rng, few = np.random.default_rng(0), newest[::4]
    made = [(board, strangers(board, scores, rng)) for board, scores in few]
    worlds = {name: [(board, each[name]) for board, each in made] for name in made[0][1]}
    for size in (2, 5):
        worlds[f"Real agents, on a board of {size}"] = [
            (board[rng.choice(len(board), size, replace=False)], scores) for board, scores in newest
        ]
    worlds["Real agents, half the board missing"] = [
        (np.where(rng.random(board.shape) < 0.5, np.nan, board), scores) for board, scores in newest
    ]
    table = pd.DataFrame(row(name, 100, study(cases, 100, runs)) for name, cases in worlds.items())
    print(markdown(table.drop(columns=["Budget", "Runs"])))


if __name__ == "__main__":
    main()
