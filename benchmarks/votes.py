"""Graded, soft, crossed and team results on real files, beside their published boards.

Usage: python -m benchmarks.votes
"""

import time

import pandas as pd

import credrank as cr
from benchmarks.common import markdown
from tests.studies.boards import ALPACA_BASELINE, FITS, KO_BASELINE, beside
from tests.studies.public_data import data_file

# These may compile a kernel, and so are run twice.
FIRST_OF_FAMILY = "SWE-bench Verified", "Korean Arena-Hard", "LLMFAO, joined"
BOARDS = [
    ("Korean Arena-Hard", "ko-arena-hard", "no_control", KO_BASELINE),
    ("Korean Arena-Hard, length", "ko-arena-hard", "length_control", KO_BASELINE),
    ("Korean Arena-Hard, style", "ko-arena-hard", "style_control", KO_BASELINE),
    ("AlpacaEval", "alpaca-eval", "win_rate", ALPACA_BASELINE),
    ("AlpacaEval, length", "alpaca-eval", "length_controlled_winrate", ALPACA_BASELINE),
]


def fitted(name):
    """From the file to the summary, with its processor seconds, which other jobs disturb less."""
    file, options = FITS[name]
    start = time.process_time()
    fit = cr.fit(data_file(file), progress=False, **options)
    fit.summary()
    return fit, time.process_time() - start


def agreement(fits):
    rows = []
    for name, board, column, baseline in BOARDS:
        both = beside(fits[name], board, baseline).dropna(subset=column)
        gaps = (both["own_win_rate"] - both[column]).abs()
        rows.append(
            {
                "Fit": name,
                "Published column": f"`{column}`",
                "Models": len(both),
                "Spearman": f"{both['own_win_rate'].corr(both[column], method='spearman'):.4f}",
                "Median gap, points": f"{gaps.median():.2f}",
                "Largest gap": f"{gaps.max():.2f} ({gaps.idxmax()})",
            }
        )
    return pd.DataFrame(rows)


def main():
    fits, rows = {}, []
    for name in FITS:
        runs = [fitted(name) for _ in range(2 if name in FIRST_OF_FAMILY else 1)]
        fits[name], seconds = runs[0][0], min(spent for _, spent in runs)
        rows.append((name, seconds, fits[name].summary()["sd"].median()))
        print(f"{name}: {seconds:.2f} s", *fits[name].warnings, sep="\n  ", flush=True)
    print("", markdown(agreement(fits)), sep="\n")
    both = beside(fits["AlpacaEval"], "alpaca-eval", ALPACA_BASELINE)
    ratios = (both["own_sd"] / both["standard_error"]).quantile([0, 0.5, 1])
    print("\nAlpacaEval, sd over standard error: {:.2f}, median {:.2f}, {:.2f}\n".format(*ratios))
    table = [(n, f"{s:.1f}", f"{s / rows[0][1]:.1f}", f"{sd:.2f}") for n, s, sd in rows]
    columns = ["Fit", "Processor seconds", "Ratio to SWE-bench", "Median sd"]
    print(markdown(pd.DataFrame(table, columns=columns)), end="\n\n")
    print(fits["Beach volleyball"].data.describe())
    print(fits["Beach volleyball"].among(min_games=40).summary().head(10).to_string())


if __name__ == "__main__":
    main()
