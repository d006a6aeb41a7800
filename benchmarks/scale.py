"""Time and peak memory from a file to a summary, at a usual size and at ten times it."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import credrank as cr
from benchmarks.common import markdown, peak_memory, timed
from tests.studies.public_data import ROOT, data_file


def match_log(players, games, folder, *, reach=None):
    """Pairs at random or, with `reach`, only within so many places on a ladder."""
    rng = np.random.default_rng(0)
    strengths = np.sort(rng.normal(size=players))
    a = rng.integers(players, size=games)
    step = rng.integers(1, reach or players, size=games)
    b = np.where(a + step < players, a + step, a - step if reach else a + step - players)
    won = rng.random(games) < expit(strengths[a] - strengths[b])
    names = [f"player-{number}" for number in range(players)]
    columns = {
        "model_a": pd.Categorical.from_codes(a, names),
        "model_b": pd.Categorical.from_codes(b, names),
        "winner": pd.Categorical.from_codes(won.astype(np.int8), ["model_b", "model_a"]),
    }
    pd.DataFrame(columns).to_parquet(path := folder / "matches.parquet")
    return path


def votes_with_length(votes, folder):
    """An arena of 100 models, where the longer answer tends to win."""
    rng = np.random.default_rng(0)
    strengths, length = rng.normal(0, 0.5, 100), rng.normal(size=votes)
    a = rng.integers(100, size=votes)
    b = (a + rng.integers(1, 100, size=votes)) % 100
    won = rng.random(votes) < expit(strengths[a] - strengths[b] + 0.3 * length)
    frame = pd.DataFrame({"model_a": a, "model_b": b}).map("model-{}".format)
    frame.assign(winner=np.where(won, "model_a", "model_b"), length=length).to_parquet(
        path := folder / "votes.parquet"
    )
    return path


def tensor(questions, folder):
    abilities = np.linspace(-2, 2, 200)
    data = cr.simulate.responses(abilities, questions=questions, trials=8, interaction_sd=1, seed=0)
    np.save(path := folder / "scores.npy", data.scores)
    return path


def right_or_wrong(questions, folder, *, models=100):
    rng = np.random.default_rng(0)
    difficulty = rng.normal(size=questions)
    rows = [rng.random(questions) < expit(each - difficulty) for each in np.linspace(-2, 2, models)]
    np.save(path := folder / "scores.npy", rows)
    return path


def football(last, folder):
    frame = pd.read_csv(data_file("international-football.csv")).tail(last)
    frame.to_csv(path := folder / "football.csv", index=False)
    return path


def public(name, folder):
    return data_file(name)


def categories(players, count, folder):
    """About as many questions in each category as MMLU has."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(count), rng.lognormal(5.3, 0.7, count).clip(100, 1500).astype(int))
    abilities = rng.normal(0, 1, players) + rng.normal(0, 0.3, (count, players))
    chances = expit(abilities[labels] - rng.normal(0, 1.3, (len(labels), 1)))
    frame = pd.DataFrame(rng.random(chances.shape) < chances).add_prefix("model-")
    frame.assign(category=labels, question=frame.index).to_parquet(
        path := folder / "by-category.parquet"
    )
    return path


MMLU_PRO, TENNIS = partial(public, "mmlu-pro.csv"), partial(public, "tennis-1968-2007.csv.gz")
# For each job, what gives its file and the options of its fit.
JOBS = {
    "1 million matches, 200 players, Parquet": (partial(match_log, 200, 1_000_000), {}),
    "10 million matches, 200 players, Parquet": (partial(match_log, 200, 10_000_000), {}),
    "200 models x 1,000 questions x 8 trials": (partial(tensor, 1_000), {}),
    "200 models x 10,000 questions x 8 trials": (partial(tensor, 10_000), {}),
    "100 models x 100,000 questions, boolean": (partial(right_or_wrong, 100_000), {}),
    "100 models x 1 million questions, boolean": (partial(right_or_wrong, 1_000_000), {}),
    "MMLU-Pro, 29 x 12,032, without categories": (MMLU_PRO, {}),
    "MMLU-Pro, with its 14 categories": (MMLU_PRO, {"category": "category"}),
    "130 models x 57 categories": (partial(categories, 130, 57), {"category": "category"}),
    "500 players, 20,000 matches": (partial(match_log, 500, 20_000), {}),
    "5,000 players, 200,000 matches": (partial(match_log, 5_000, 200_000), {}),
    "5,000 players on a ladder, 200,000 matches": (
        partial(match_log, 5_000, 200_000, reach=100),
        {},
    ),
    "10,000 players, 400,000 matches": (partial(match_log, 10_000, 400_000), {}),
    "100,000 players, 4 million matches": (partial(match_log, 100_000, 4_000_000), {}),
    "Tennis, 16,506 players, 449,535 matches": (TENNIS, {}),
    "Tennis, dynamic": (TENNIS, {"dynamic": True}),
    "Football, the last 4,952 matches": (partial(football, 4_952), {}),
    "Football, all 49,520 matches": (partial(football, 49_520), {}),
}


def measure(path, options):
    """Run in a process of its own, so that the peak is this job's alone."""

    def job():
        fit = cr.fit(path, progress=False, **options)
        fit.summary()
        return {**fit.diagnostics(), "warnings": len(fit.sampler_warnings)}

    took, checks = timed(job)
    return {
        "Seconds": f"{took:.1f}",
        "CPU seconds": f"{time.process_time():.0f}",
        "Peak GB": f"{peak_memory() / 1e9:.2f}",
        "R-hat": f"{checks['r_hat']:.3f}",
        "Bulk ESS": f"{checks['ess_bulk']:,.0f}",
        "Sampler's warnings": checks["warnings"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the jobs whose name holds this text")
    parser.add_argument("--draws", type=int, help="in each chain, in place of the default")
    parser.add_argument("--measure", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return print(json.dumps(measure(*arguments.measure)))
    rows = []
    for name, (write, own) in JOBS.items():
        if arguments.only in name:
            with tempfile.TemporaryDirectory() as folder:
                options = {"dynamic": False, "draws": arguments.draws} | own
                job = json.dumps([str(write(Path(folder))), options])
                command = [sys.executable, "-m", "benchmarks.scale", "--measure", job]
                rows.append({"Job": name} | json.loads(subprocess.check_output(command, cwd=ROOT)))
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
