"""Pooling across categories: its error and coverage, beside separate fits and one fit for all."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import data_file, markdown, timed
from benchmarks.worlds import bradley_terry
from credrank.uncertainty.intervals import describe

# Fewer draws than the default, which the studies' many fits do not need.
SAMPLING = {"chains": 2, "draws": 400, "tune": 200, "progress": False}


@dataclass(frozen=True)
class World:
    """For each category, a pool of chances (players, questions) and the number to draw."""

    pools: list
    sizes: list
    marked: tuple | None = None  # a cell of special interest

    @property
    def truth(self):
        return np.array([bradley_terry(pool @ (1 - pool).T) for pool in self.pools])

    def draw(self, rng):
        picked = np.hstack(
            [
                pool[:, rng.integers(pool.shape[1], size=size)]
                for pool, size in zip(self.pools, self.sizes, strict=True)
            ]
        )
        labels = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return cr.Responses.from_array(rng.random(picked.shape) < picked, category=labels)


def mmlu_pro(size):
    """The questions that all of the models answered, but for one that lacks many."""
    data = cr.read(data_file("mmlu-pro.csv"), category="category")
    scores = data.mean_scores[data.trials.mean(axis=1) > 0.95]
    whole = ~np.isnan(scores).any(axis=0)
    pools = [scores[:, whole & (data.categories == name)] for name in data.categories.categories]
    return World(pools, [size] * len(pools))


def simulated(sizes, *, spread=0.3, specialist=0.0, solved=0.0, players=15):
    rng, pools = np.random.default_rng(0), []
    for category in range(len(sizes)):
        ability = np.linspace(-1.2, 1.2, players) + rng.normal(0, spread, players)
        if category == 0:
            ability += solved
            ability[2] += specialist
        knack = rng.normal(0, 0.7, (players, 20_000))
        pools.append(expit(ability[:, None] + knack - rng.normal(0, 1.3, 20_000)))
    return World(pools, list(sizes), (0, 2) if specialist else None)


WORLDS: dict[str, Callable] = {
    "MMLU-Pro, 20 a category": lambda: mmlu_pro(20),
    "MMLU-Pro, 100 a category": lambda: mmlu_pro(100),
    "Simulated: no real differences": lambda: simulated([60] * 8, spread=0),
    "Simulated: one specialist": lambda: simulated([60] * 8, spread=0.1, specialist=2.5),
    "Simulated: a nearly solved category": lambda: simulated([60] * 8, solved=4.5),
    "Simulated: sizes from 1 to 1,000": lambda: simulated([1, 3, 10, 30, 100, 300, 1000]),
}


def held(ranking, truth):
    found = describe(ranking.draws().to_numpy(), 0.95)
    return found["mean"], (found["hdi_low"] <= truth) & (truth <= found["hdi_high"])


def judge(world, truth, seed, peers):
    data = world.draw(np.random.default_rng([2, seed]))
    fit, names = cr.fit(data, seed=seed, **SAMPLING), list(data.categories.categories)
    means, hits = zip(
        *(held(fit.at(category=name), own) for name, own in zip(names, truth, strict=True)),
        strict=True,
    )
    row = {
        "hits": np.array(hits),
        "overall": held(fit, np.average(truth, axis=0, weights=world.sizes))[1].mean(),
        "equal": held(fit.at(weights="equal"), truth.mean(axis=0))[1].mean(),
        "pooled": np.mean((np.array(means) - truth) ** 2),
        "divergences": fit.diagnostics()["divergences"],
    }
    if peers:
        parts = [cr.Responses.from_array(data.scores[:, data.categories == name]) for name in names]
        apart = [cr.fit(part, seed=seed, **SAMPLING).draws().mean() for part in parts]
        one = cr.fit(data.scores, seed=seed, **SAMPLING).draws().mean().to_numpy()
        row |= {
            "separate": np.mean((np.array(apart) - truth) ** 2),
            "one": np.mean((one - truth) ** 2),
        }
    return row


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
