"""Time the first fit of a process, imports left out. `benchmarks.speed` runs this."""

import sys

import numpy as np
import nutpie  # noqa: F401
import pymc as pm

import credrank as cr
import credrank.api
import credrank.results.fit
from benchmarks.common import timed


def with_credrank(table):
    return cr.fit(table, prior_sd=1).idata


def with_pymc(table):
    wins = table.wins.to_numpy()
    a, b = np.triu_indices(len(wins), 1)
    with pm.Model():
        raw = pm.Normal("raw", 0, 1, shape=len(wins))
        pm.Deterministic("strength", raw - raw.mean())
        games = wins[a, b] + wins[b, a]
        pm.Binomial("wins", n=games, logit_p=raw[a] - raw[b], observed=wins[a, b])
        return pm.sample(1000, tune=400, chains=4, nuts_sampler="nutpie", progressbar=False)


if __name__ == "__main__":
    who, seed, path = sys.argv[1:]
    table = cr.simulate.matches(np.linspace(-1, 1, 20), games=5000, seed=int(seed)).win_table()
    took, idata = timed({"credrank": with_credrank, "pymc": with_pymc}[who], table)
    np.savez(path, seconds=took, draws=idata.posterior["strength"].values)
