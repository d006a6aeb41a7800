"""How often the 95% intervals of `cr.fit` hold the truth, beside those of independent games."""

import argparse
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from tqdm import tqdm

from benchmarks.common import markdown
from tests.studies.coverage import study
from tests.studies.vote_worlds import VOTES
from tests.studies.worlds import LARGE, RESAMPLED, SIMULATED

GROUPS = {"simulated": SIMULATED, "votes": VOTES, "resampled": RESAMPLED, "large": LARGE}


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
