"""Wide fields' coverage; the tennis players beside a point estimate; the command's start."""

import argparse
import os
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.common import markdown, timed
from tests.studies import drift_worlds
from tests.studies.public_data import data_file
from tests.studies.wide_worlds import wide_field, wide_league


def coverage():
    worlds = {
        "Normal strengths": {},
        "Heavy tails": {"tails": 4},
        "Clusters of 4 games": {"repeats": 4},
        "Stronger players play more": {"keen": 0.5},
    }
    for name, world in worlds.items():
        log, truth = wide_field(np.random.default_rng(1), 30_000, **world)
        fit = cr.fit(log)
        table = fit.summary().loc[list(log.players)]
        held = (table.hdi_low <= truth) & (truth <= table.hdi_high)
        busy = table.games >= table.games.quantile(0.9)
        yield {
            "World": name,
            "Median games": round(table.games.median()),
            "Held": f"{held.mean():.1%}",
            "The busiest tenth": f"{held[busy].mean():.1%}",
            "Sampler's warnings": len(fit.sampler_warnings),
        }


def changing():
    """Dynamic fits of fields that are too wide for the exact factor."""
    worlds = {
        "Form that fades": (drift_worlds.fading, 1),
        "Sudden jumps": (drift_worlds.jumps, 1),
        "A random walk, in clusters of 4 games": (drift_worlds.walk, 4),
        "Smooth careers": (drift_worlds.careers, 1),
        "No change": (drift_worlds.steady, 1),
    }
    for name, (change, repeats) in worlds.items():
        league = wide_league(change, np.random.default_rng(1), 5000, repeats=repeats)
        fit = cr.fit(league.matches, dynamic=True, progress=False)
        history = fit.history(fit.players)
        truth = league.truth(history["date"], history["player"].astype(int))
        held = (history.hdi_low <= truth) & (truth <= history.hdi_high)
        games = history.groupby("player")["games"].transform("sum")
        yield {
            "World": name,
            "All dates": f"{held.mean():.1%}",
            "The last date": f"{held[history['date'] == history['date'].max()].mean():.1%}",
            "The busiest tenth": f"{held[games >= games.quantile(0.9)].mean():.1%}",
            "Sampler's warnings": len(fit.sampler_warnings),
        }


def point():
    from sklearn.linear_model import LogisticRegression

    log = cr.read(data_file("tennis-1968-2007.csv.gz"))
    turned = np.resize([1, -1], len(log))
    sides = (log.members[log.a] - log.members[log.b]) * turned[:, None]
    model = LogisticRegression(solver="newton-cg", C=4, fit_intercept=False)
    took = timed(model.fit, sides.tocsr(), log.outcome * turned > 0, repeats=3)[0]
    ours = timed(lambda: cr.fit(log, dynamic=False, progress=False).summary())[0]
    for name, seconds in (("scikit-learn's point estimate", took), ("credrank's summary", ours)):
        yield {"Job": name, "Seconds": f"{seconds:.2f}", "Ratio": f"{seconds / took:.0f}"}


def start():
    def seconds(*words, repeats=3, **variables):
        run = partial(subprocess.run, env=os.environ | variables, check=True, capture_output=True)
        return timed(run, [sys.executable, *map(str, words)], repeats=repeats)[0]

    command, source = ("-m", "credrank"), data_file("swebench-verified.jsonl")
    with TemporaryDirectory() as folder:
        times = {
            "Importing pandas, scipy.sparse and numba": seconds(
                "-c", "import pandas, scipy.sparse, numba"
            ),
            "`credrank rank`": seconds(*command, "rank", source),
            "The same, first on a machine": seconds(
                *command, "rank", source, repeats=1, NUMBA_CACHE_DIR=folder
            ),
            "`credrank report`": seconds(*command, "report", source, "-o", f"{folder}/report.html"),
        }
    for name, took in times.items():
        yield {"Job": name, "Seconds": f"{took:.2f}", "Ratio": f"{took / min(times.values()):.1f}"}


def main():
    studies = {each.__name__: each for each in (coverage, changing, point, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=studies, default=list(studies))
    for name in parser.parse_args().only:
        print(markdown(pd.DataFrame(studies[name]())), end="\n\n")


if __name__ == "__main__":
    main()
