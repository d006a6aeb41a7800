"""How often each answer to "who could be best?" holds the true best, and how large it is."""

import argparse

import numpy as np
import pandas as pd
from tqdm import tqdm

import credrank as cr
from benchmarks.calibration import percent, ranks_hold
from benchmarks.common import markdown
from benchmarks.worlds import RESAMPLED, SIMULATED, TIED
from credrank.uncertainty.best import unrefuted


def candidates(ranking):
    """Each candidate's members, by name."""
    names, test = np.array(ranking.players), ranking._pair_test
    likeliest = ranking.prob_top(1).sort_values(ascending=False, kind="stable")
    return {
        "First tier": ranking.summary().query("tier == 1").index,
        "P(best)": likeliest.index[: np.searchsorted(likeliest.cumsum(), 0.95 - 1e-12) + 1],
        "Hsu": names[unrefuted(test, np.arange(len(names)), 0.95)],
        "`best_set`": ranking.best_set(),
    }


def leaders(truth):
    return truth > truth.max() - 1e-9


def judge(ranking, truth):
    """Score one ranking. Any one of equal leaders could be the best, so their share counts."""
    best = np.array(ranking.players)[leaders(truth)]
    scores = {
        "ranks": ranks_hold(ranking, truth),
        "split": ranking.clearly_above().loc[best, best].any(axis=None),
    }
    for name, members in candidates(ranking).items():
        scores |= {("held", name): np.isin(best, members).mean(), ("size", name): len(members)}
    return scores


def fitted(world, repeat):
    data = world.draw(np.random.default_rng([1, repeat]))
    return cr.fit(data, seed=repeat, progress=False, **world.options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=80)
    parser.add_argument("--only", default="", help="run the worlds whose name holds this text")
    arguments = parser.parse_args()
    sets, ties = [], []
    for name, make in (RESAMPLED | SIMULATED | TIED).items():
        if arguments.only not in name:
            continue
        world = make()
        # Ties are the hardest case, and large fields the slowest.
        tied = leaders(world.truth).sum() > 1
        repeats = int(arguments.repeats * (3 if tied else 0.5 if len(world.truth) > 50 else 1))
        steps = tqdm(range(repeats), name, leave=False, disable=None)
        rows = pd.DataFrame([judge(fitted(world, repeat), world.truth) for repeat in steps])
        row = {"World": name, "Data sets": repeats}
        cells = {
            each: f"{percent(rows['held', each])} ({rows['size', each].mean():.1f})"
            for each in (key[1] for key in rows if key[0] == "held")
        }
        sets.append(row | cells | {"All ranks": percent(rows["ranks"])})
        if tied:
            ties.append({"World": name, "Equals told apart": percent(rows["split"])})
    print(markdown(pd.DataFrame(sets)), markdown(pd.DataFrame(ties)), sep="\n\n")


if __name__ == "__main__":
    main()
