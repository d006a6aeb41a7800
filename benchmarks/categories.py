"""Pooling across categories: its error and coverage, beside separate fits and one fit for all."""

import argparse

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown, timed
from tests.studies.category_worlds import SAMPLING, WORLDS, judge
from tests.studies.public_data import data_file


def false_marks(repeats):
    """How often any cell stands out where categories do not differ."""
    world = WORLDS["Simulated: no real differences"]()
    fits = (
        cr.fit(world.draw(np.random.default_rng([3, n])), seed=n, **SAMPLING)
        for n in range(repeats)
    )
    return [(fit.by_category()["stands_out"] != "").any() for fit in fits]


def speed():
    """The fit and summary of the whole file, once the sampler is loaded."""
    rows = []
    for category in (None, "category"):
        data = cr.read(data_file("mmlu-pro.csv"), category=category)
        fitting, fit = timed(cr.fit, data, progress=False, repeats=4)
        rows.append((data.describe(), f"{fitting:.2f}", f"{fitting + timed(fit.summary)[0]:.2f}"))
    return pd.DataFrame(rows, columns=["Data", "Fit, s", "With its summary, s"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=60)
    parser.add_argument("--only", default="", help="run the worlds whose name holds this text")
    parser.add_argument("--speed", action="store_true", help="time MMLU-Pro instead")
    arguments = parser.parse_args()
    if arguments.speed:
        return print(markdown(speed()))
    coverage, errors, remarks = [], [], []
    for name, make in WORLDS.items():
        if arguments.only not in name:
            continue
        world = make()
        truth, peers = world.truth, name.startswith("MMLU")
        rows = pd.DataFrame(
            judge(world, truth, seed, peers and seed % 3 == 0) for seed in range(arguments.repeats)
        )
        hits = np.stack(rows["hits"])
        worst = hits.mean(axis=(0, 2)).argmin()
        coverage.append(
            {
                "World": name,
                "All cells": percent(hits.mean(axis=(1, 2))),
                "Worst category": percent(hits[:, worst].mean(axis=1)),
                "Overall, by size": percent(rows["overall"]),
                "Overall, equal": percent(rows["equal"]),
                "Divergences": rows["divergences"].sum(),
            }
        )
        if world.marked:
            remarks.append(f"{name}: its own cell is held in {percent(hits[:, *world.marked])}%.")
        if peers:
            root = rows[["pooled", "separate", "one"]].dropna().mean() ** 0.5
            errors.append(
                {"World": name}
                | {title: f"{root[key]:.3f}" for key, title in TITLES.items()}
                | {"Pooled over separate": f"{root['pooled'] / root['separate']:.2f}"}
            )
    if arguments.only in "marks":
        remarks.append(
            f"With no real differences, some cell stands out in "
            f"{percent(false_marks(arguments.repeats))}%."
        )
    tables = [markdown(pd.DataFrame(each)) for each in (coverage, errors) if each]
    print(*tables, *remarks, sep="\n\n")


TITLES = {"separate": "Separate fits", "one": "One fit for all", "pooled": "Pooled"}

if __name__ == "__main__":
    main()
