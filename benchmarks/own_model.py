"""How often a user's own PyMC model holds the truth, with `cr.observe` under several priors."""

import argparse

import numpy as np
import pandas as pd
import pymc as pm
from tqdm import tqdm

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies.coverage import holds
from tests.studies.worlds import RESAMPLED, SIMULATED


def learned():
    return pm.Normal("strength", 0, pm.HalfNormal("scale", 2), dims="player")


def heavy_tailed():
    return pm.StudentT("strength", nu=4, sigma=pm.HalfNormal("scale", 2), dims="player")


PRIORS = {
    "Normal, learned scale": learned,
    "Student's t, learned scale": heavy_tailed,
    "Normal(0, 1)": lambda: pm.Normal("strength", 0, 1, dims="player"),
}
RUNS = [
    ("SWE-bench Verified, 134 x 100 x 1", "Normal, learned scale"),
    ("SWE-bench Verified, 134 x 100 x 1", "Normal(0, 1)"),
    ("Near-clones, 12 x 200 x 16", "Student's t, learned scale"),
    ("Interaction, 20 x 100 x 4", "Normal, learned scale"),
]


def own_ranking(data, prior, seed):
    with pm.Model(coords={"player": data.players}):
        cr.observe(data, prior())
        options = {"chains": 2, "tune": 300, "progressbar": False, "nuts_sampler": "nutpie"}
        idata = pm.sample(1000, random_seed=seed, compute_convergence_checks=False, **options)
    return cr.Ranking.from_idata(idata, data=data)


def coverage(world, prior, repeats):
    """Whether each interval holds its truth, as (repeats, players)."""
    held = []
    for repeat in tqdm(range(repeats), leave=False, delay=2, disable=None):
        ranking = own_ranking(world.draw(np.random.default_rng([1, repeat])), prior, repeat)
        held.append(holds(ranking.draws().to_numpy(), world.truth)[0])
    return np.array(held)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=30)
    repeats, rows, worlds = parser.parse_args().repeats, [], RESAMPLED | SIMULATED
    for name, prior in RUNS:
        held = coverage(world := worlds[name](), PRIORS[prior], repeats)
        rows.append(
            {
                "World": name,
                "Prior": prior,
                "Strengths": percent(held.mean(axis=1)),
                "Weakest player": percent(held[:, np.argmin(world.truth)]),
                "Least held player": percent(held[:, held.mean(axis=0).argmin()]),
            }
        )
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
