"""How often a user's own PyMC model holds the truth, with `cr.observe` and a plain Normal prior."""

import argparse

import numpy as np
import pandas as pd
import pymc as pm
from tqdm import tqdm

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies.coverage import holds
from tests.studies.worlds import RESAMPLED

PRIORS = {"Normal(0, 1)": 1.0, "Normal(0, 2)": 2.0}


def own_ranking(data, prior_sd, seed):
    with pm.Model(coords={"player": data.players}):
        cr.observe(data, pm.Normal("strength", 0, prior_sd, dims="player"))
        options = {"chains": 2, "tune": 300, "progressbar": False, "nuts_sampler": "nutpie"}
        idata = pm.sample(500, random_seed=seed, compute_convergence_checks=False, **options)
    return cr.Ranking.from_idata(idata, data=data)


def coverage(world, prior_sd, repeats):
    """Whether each interval holds its truth, as (repeats, players)."""
    held = []
    for repeat in tqdm(range(repeats), leave=False, delay=2, disable=None):
        ranking = own_ranking(world.draw(np.random.default_rng([1, repeat])), prior_sd, repeat)
        held.append(holds(ranking.draws().to_numpy(), world.truth)[0])
    return np.array(held)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    repeats, rows = parser.parse_args().repeats, []
    world = RESAMPLED["SWE-bench Verified, 134 x 100 x 1"]()
    for name, prior_sd in PRIORS.items():
        held = coverage(world, prior_sd, repeats)
        worst = percent(held[:, held.mean(axis=0).argmin()])
        rows.append({"Prior": name, "Strengths": percent(held.mean(axis=1)), "Worst player": worst})
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
