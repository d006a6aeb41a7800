"""Held-out scores, agreement and order sensitivity of all four methods on public data.

python -m benchmarks.holdout [NAME ...]
"""

import argparse

import pandas as pd

import credrank as cr
from benchmarks.common import markdown
from tests.studies.public_data import data_file

FOOTBALL = {
    "a": "home_team",
    "b": "away_team",
    "score_a": "home_score",
    "score_b": "away_score",
    "date": "date",
    "neutral": "neutral",
    "order_effect": True,
}
STATIC = {"dynamic": False}
SETS = {
    "swebench": ("SWE-bench Verified", "swebench-verified.jsonl", {}),
    "terminal-bench": ("Terminal-Bench", "terminal-bench.jsonl", {}),
    "arena": ("Chatbot Arena", "chatbot-arena.json", {}),
    "football": ("International football", "international-football.csv", FOOTBALL | STATIC),
}


def scores_table(scores):
    def cell(row, name):
        text = f"{row[name]:.4f}"
        gap = f" ({row[f'{name}_diff']:+.4f} ± {row[f'{name}_se']:.4f})"
        return text if row.name == "posterior" else text + gap

    titles = {"log_loss": "Log loss", "brier": "Brier", "accuracy": "Accuracy"}
    columns = {title: scores.apply(cell, axis=1, name=name) for name, title in titles.items()}
    return pd.DataFrame({"Method": scores.index, **columns, "Settings": scores["settings"]})


def stability_table(comparison):
    agreement, order = comparison.agreement(), comparison.order_sensitivity()
    columns = {
        "Tau with the posterior": agreement["kendall_tau"],
        "Slope": agreement["slope"],
        "Inside the HDI": agreement["inside_hdi"],
        "Spread (sd)": order["sd"],
        "Rank range": order["rank_range"],
        "Tau between runs": order["kendall_tau"],
    }
    table = pd.DataFrame(columns, index=order.index.rename("Method"))
    return table.map("{:.2f}".format, na_action="ignore").fillna("").reset_index()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SETS)}")
    names = parser.parse_args().names or list(SETS)
    if unknown := set(names) - set(SETS):
        parser.error(f"unknown data sets {sorted(unknown)}; choose from {list(SETS)}")
    for name in names:
        title, file, keywords = SETS[name]
        comparison = cr.compare(data_file(file), seed=0, **keywords)
        scores = comparison.holdout()
        print(f"### {title}", comparison.fit.data.describe(), sep="\n\n", end="\n\n")
        print(markdown(stability_table(comparison)), end="\n\n")
        print(*scores.attrs["notes"], end="\n\n")
        print(markdown(scores_table(scores)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
