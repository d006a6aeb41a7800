"""How often the 95% intervals of `cr.fit` hold the truth, beside those of independent games."""

import argparse
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from tqdm import tqdm

import credrank as cr
from benchmarks.common import markdown
from benchmarks.vote_worlds import VOTES
from benchmarks.worlds import LARGE, RESAMPLED, SIMULATED
from credrank.uncertainty.intervals import describe

GROUPS = {"simulated": SIMULATED, "votes": VOTES, "resampled": RESAMPLED, "large": LARGE}
PAIRS = 200  # drawn afresh for each repeat, where the field has more


def holds(draws, truth):
    """Whether each column's HDI holds its truth, and how wide it is."""
    bounds = describe(draws, 0.95)
    low, high = bounds["hdi_low"], bounds["hdi_high"]
    return (low <= truth) & (truth <= high), high - low


def differences(values, pairs):
    return values[..., pairs[:, 0]] - values[..., pairs[:, 1]]


def ranks_hold(ranking, truth):
    """Whether the simultaneous intervals hold every true rank, and the whole range of a tie."""
    ranks = ranking.rank_intervals().loc[list(ranking.players)]
    gaps = truth[:, None] - truth
    first, last = 1 + (gaps < -1e-9).sum(axis=1), len(truth) - (gaps > 1e-9).sum(axis=1)
    return ((ranks.simultaneous_low <= first) & (last <= ranks.simultaneous_high)).all()


def judge(fit, world, rng):
    """Score one fit against the truth."""
    truth = world.truth
    draws = fit.idata.posterior["strength"].values.reshape(-1, len(truth))
    pairs = rng.permutation(np.transpose(np.triu_indices(len(truth), 1)))[:PAIRS]
    stats = fit.idata.sample_stats
    held, widths = holds(draws, truth)
    scores = {
        "players": held,
        "widths": widths,
        "pairs": holds(differences(draws, pairs), differences(truth, pairs))[0].mean(),
        "ranks": ranks_hold(fit, truth),
        # A second tier opens exactly when some player is clearly below another.
        "split": fit.clearly_above().any(axis=None),
        "divergences": int(stats["diverging"].sum()),
        "split_hmc": "sampler" in stats.attrs,
        "resampled": "sampler" not in stats.attrs and stats.attrs["target_accept"] > 0.8,
    }
    if world.win_rates is not None:
        rates = fit.win_rates(fit.players[0]).loc[list(fit.players[1:])]
        scores["rates"] = np.mean(
            (rates.hdi_low <= world.win_rates) & (world.win_rates <= rates.hdi_high)
        )
    approximation = fit._run.approximation
    if world.clones is not None and approximation.reshaping is not None:
        apart = differences(truth, world.clones)
        held, width = holds(differences(draws, world.clones), apart)
        weight_alone = approximation.unreshaped(fit._run.design.layout, draws)
        _, unshaped = holds(differences(weight_alone, world.clones), apart)
        scores |= {"clones": held.mean(), "clone_width": (width / unshaped).mean()}
    return scores


def study(world, repeats, **options):
    """One row of scores for each data set; equal `repeats` give the same data sets."""
    rows = []
    for repeat in tqdm(range(repeats), leave=False, delay=2, disable=None):
        rng = np.random.default_rng([1, repeat])
        fit = cr.fit(world.draw(rng), seed=repeat, progress=False, **world.options, **options)
        rows.append(judge(fit, world, rng))
    return pd.DataFrame(rows)


def unweighted(world):
    """The world as a tool sees it that takes no weights."""

    def draw(rng):
        data = world.draw(rng)
        return data if data.weights is None else replace(data, weights=None)

    return replace(world, draw=draw)


def percent(by_repeat):
    """The mean and its Monte Carlo error. Repeats are independent; players within one are not."""
    values = np.asarray(by_repeat, dtype=float)
    return f"{100 * values.mean():.1f} ± {100 * values.std(ddof=1) / np.sqrt(len(values)):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--only", default="", help="run the worlds whose name holds this text")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    arguments = parser.parse_args()
    table, remarks, runs = [], [], []
    for name, make in (each for group in arguments.groups for each in GROUPS[group].items()):
        if arguments.only not in name:
            continue
        world = make()
        # Two players give one interval a repeat, so they need more repeats for the same error.
        repeats = arguments.repeats * (4 if len(world.truth) == 2 else 1)
        default = study(world, repeats)
        plain = study(unweighted(world), max(repeats // 4, 2), dependence="independent")
        held, plain_held = np.stack(default.players), np.stack(plain.players)
        table.append(
            {
                "World": name,
                "Strengths": percent(held.mean(axis=1)),
                "Worst player": percent(held[:, held.mean(axis=0).argmin()]),
                "Differences": percent(default.pairs),
                "Independent: strengths": percent(plain_held.mean(axis=1)),
                "Independent: differences": percent(plain.pairs),
            }
        )
        tqdm.write(" | ".join(table[-1].values()), file=sys.stderr)
        runs += [default, plain]
        if world.clones is not None:
            remarks.append(
                f"{name}: differences between clones are held in {percent(default.clones)}%, "
                f"at {default.clone_width.mean():.2f} times the width of the weight alone."
            )
        if world.win_rates is not None:
            remarks.append(f"{name}: win rates are held in {percent(default.rates)}%.")
        if not world.truth.any():
            remarks.append(
                f"{name}: with independent games, more than one tier in {percent(plain.split)}%."
            )
    every = pd.concat(runs)
    remarks.append(
        f"{len(every):,} fits: {every.divergences.sum()} divergences; "
        f"{every.resampled.sum()} fits were sampled again with smaller steps, and "
        f"{every.split_hmc.sum()} by split HMC."
    )
    print(markdown(pd.DataFrame(table)), "", *remarks, sep="\n")


if __name__ == "__main__":
    main()
